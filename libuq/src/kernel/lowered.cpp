#include "kernel/lowered.hpp"

#include <algorithm>
#include <functional>

#include "kernel/reroll.hpp"

namespace uq::kernel {
namespace {

/// Spells out every function, and drops stores that change nothing, or masks them where the processor can.
void prepare(Source& source, expr::Rewriter& inlined, const Target& target) {
  // A variable that is stored or scattered as it is must be read before something else overwrites it.
  const auto lower = [&](expr::Expr& x) {
    x = inlined(x);
    if (x.op() == expr::Op::variable) x = x.graph->make(expr::Op::copy, {x});
  };
  std::erase_if(source.stores, [](const Store& store) { return store.variable.same(store.value); });
  for (Store& store : source.stores) {
    const expr::Expr x = store.value;
    if (target.level == Target::Level::avx512 && x.op() == expr::Op::select &&
        x.arg(2).same(store.variable)) {
      store = {store.variable, x.arg(1), x.arg(0)};
    }
  }
  source.for_each_value(lower);
}

bool alike(const Source& a, const Source& b) {
  const auto same_store = [](const Store& x, const Store& y) {
    return x.variable.same(y.variable) && x.value.same(y.value) && x.when.same(y.when);
  };
  return a.scatters.empty() && b.scatters.empty() && a.signal.same(b.signal) && a.repeats == b.repeats &&
         a.routine == b.routine && std::ranges::equal(a.stores, b.stores, same_store);
}

std::size_t tasks_in(const Schedule& schedule) {
  std::size_t count = 0;
  for (const Schedule::Loop& loop : schedule.loops) count += loop.size();
  return count;
}

}  // namespace

Lowered::Lowered(expr::Graph& graph, const Sequence& sequence, expr::Rewriter& inlined,
                 const Target& target) {
  std::vector<std::vector<std::size_t>> parts_of;  // Each source.
  for (const Source& source : sequence) {
    const std::size_t first_alike =
        std::find_if(sequence.data(), &source, std::bind_front(alike, std::cref(source))) - sequence.data();
    std::vector<std::size_t>& own = parts_of.emplace_back();
    if (&sequence[first_alike] == &source) {
      Rerolled rerolled = reroll(graph, source);
      for (Source& piece : rerolled.sources) {
        prepare(piece, inlined, target);
        own.push_back(parts.size());
        const Part& part = parts.emplace_back(Part{piece, schedule(piece, rerolled.slots)});
        slots = std::max(slots, part.schedule.slots);
        tasks += tasks_in(part.schedule);
      }
    }
    order.insert(order.end(), parts_of[first_alike].begin(), parts_of[first_alike].end());
  }
  for (const std::size_t part : order)
    tasks_run += tasks_in(parts[part].schedule) * parts[part].source.repeats;
}

}  // namespace uq::kernel
