#include "kernel/lowered.hpp"

#include <algorithm>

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

}  // namespace

Lowered::Lowered(const expr::Graph& graph, Sequence sequence, expr::Rewriter& inlined, const Target& target) {
  for (Source& source : sequence) {
    prepare(source, inlined, target);
    const auto known =
        std::ranges::find_if(parts, [&](const Part& part) { return alike(part.source, source); });
    order.push_back(known - parts.begin());
    const bool is_new = known == parts.end();
    if (is_new) parts.push_back({source, schedule(graph, source)});
    const Schedule& loops = parts[order.back()].schedule;
    slots = std::max(slots, loops.slots);
    for (const Schedule::Loop& loop : loops.loops) {
      tasks += is_new ? loop.size() : 0;
      tasks_run += loop.size() * source.repeats;
    }
  }
}

}  // namespace uq::kernel
