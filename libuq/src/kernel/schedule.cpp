// Loop fission: operations are ordered depth first, then cut greedily into loops with short chains of
// dependence, where few values are live. Values that cross a cut are spilled to slots that are reused.

#include "kernel/schedule.hpp"

#include <algorithm>

#include "expr/fold.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;

/// What the last loop needs besides the stores.
std::vector<Expr> closing_values(const Source& source) {
  std::vector<Expr> values;
  for (const Scatter& write : source.scatters)
    values.insert(values.end(), {write.when, write.address, write.value});
  if (!source.signal.empty()) values.push_back(source.signal);
  return values;
}

/// Operations depth first, with each store as early as its value is ready and its variable no longer read.
std::vector<Schedule::Task> order_tasks(const Source& source) {
  std::vector<Expr> roots;
  roots.reserve(source.stores.size());
  for (const Store& store : source.stores) {
    roots.push_back(store.value);
    if (!store.when.empty()) roots.push_back(store.when);
  }
  for (const Expr value : closing_values(source)) roots.push_back(value);
  std::vector<Expr> operations = nodes_under(roots);
  std::erase_if(operations, [](Expr node) { return node.is_leaf(); });

  std::unordered_map<int, std::size_t>
      done;  // After how many operations a value is ready, or a variable free.
  for (std::size_t i = 0; i < operations.size(); ++i) {
    done[operations[i].id] = i + 1;
    for (const int arg : operations[i].node().args) {
      if (arg >= 0 && operations[i].graph->node(arg).op == expr::Op::variable) done[arg] = i + 1;
    }
  }
  std::vector<std::vector<Schedule::Task>> stores_after(operations.size() + 1);
  for (const Store& store : source.stores) {
    stores_after[std::max({done[store.value.id], done[store.variable.id], done[store.when.id]})].push_back(
        {store.value, store.variable.index(), store.when});
  }
  std::vector<Schedule::Task> tasks = stores_after[0];
  for (std::size_t i = 0; i < operations.size(); ++i) {
    tasks.push_back({operations[i]});
    tasks.insert(tasks.end(), stores_after[i + 1].begin(), stores_after[i + 1].end());
  }
  return tasks;
}

/// For each value, the last task that reads it.
std::unordered_map<int, std::size_t> last_readers(const std::vector<Schedule::Task>& tasks,
                                                  const Source& source) {
  std::unordered_map<int, std::size_t> last;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].slot >= 0) {
      last[tasks[i].value.id] = last[tasks[i].when.id] = i;
    } else {
      for (const int arg : tasks[i].value.node().args) last[arg] = i;
    }
  }
  for (const Expr value : closing_values(source)) last[value.id] = tasks.size() - 1;
  return last;
}

/// About how many cycles a result takes.
int latency(expr::Op op) {
  using enum expr::Op;
  if (op == div || op == sqrt || op == call) return 14;
  return op == mul || op == fma ? 4 : op == outside ? 0 : 2;
}

/// How many tasks from `begin` on make a loop whose longest chain of dependent operations is short enough.
std::size_t longest_loop(std::span<const Schedule::Task> tasks, const Source& source) {
  if (source.table) return tasks.size();
  const std::size_t most_tasks = source.overlaps ? 160 : 300;
  constexpr int most_cycles = 70;  // About one sine.
  std::unordered_map<int, int> ready;
  std::size_t count = 0;
  for (; count < std::min(tasks.size(), most_tasks); ++count) {
    if (tasks[count].slot >= 0) continue;
    const expr::Node node = tasks[count].value.node();
    const int time =
        std::max({ready[node.args[0]], ready[node.args[1]], ready[node.args[2]]}) + latency(node.op);
    if (source.overlaps && time > most_cycles) break;
    ready[tasks[count].value.id] = time;
  }
  return count;
}

/// Where loops end: near the longest that they may be, at the places that the fewest values outlive.
std::vector<std::size_t> loop_ends(const std::vector<Schedule::Task>& tasks,
                                   const std::unordered_map<int, std::size_t>& last, const Source& source) {
  std::vector<std::size_t> ends;
  for (std::size_t begin = 0;; begin = ends.back()) {
    const std::size_t length = longest_loop(std::span(tasks).subspan(begin), source);
    if (begin + length == tasks.size()) break;
    std::vector<int> dying(length + 1);
    int alive = 0;
    std::pair<double, std::size_t> best{1e9, 0};
    for (std::size_t i = 0; i < length; ++i) {
      const Schedule::Task& task = tasks[begin + i];
      if (task.slot < 0) {
        ++alive;
        ++dying[std::min(last.at(task.value.id) - begin, length)];
      }
      alive -= dying[i];
      if (2 * i + 2 >= length) best = std::min(best, {(alive + 2.0) / double(i + 1), begin + i + 1});
    }
    ends.push_back(best.second);
  }
  ends.push_back(tasks.size());
  return ends;
}

}  // namespace

Schedule schedule(const Source& source, int variables) {
  const std::vector<Schedule::Task> tasks = order_tasks(source);
  const auto last = last_readers(tasks, source);
  Schedule result{.slots = variables};
  std::vector<int> free_slots;
  std::vector<Expr> waiting;
  std::size_t begin = 0;
  for (const std::size_t end : loop_ends(tasks, last, source)) {
    Schedule::Loop& loop = result.loops.emplace_back();
    for (std::size_t i = begin; i < end; ++i) {
      const Expr value = tasks[i].value;
      loop.push_back(tasks[i]);
      if (tasks[i].slot >= 0 || last.at(value.id) < end) continue;
      if (i + 1 < end && tasks[i + 1].slot >= 0 && tasks[i + 1].value.same(value) &&
          tasks[i + 1].when.empty()) {
        result.spilled[value.id] = tasks[i + 1].slot;  // It is stored anyway.
        continue;
      }
      if (free_slots.empty()) free_slots.push_back(result.slots++);
      result.spilled[value.id] = free_slots.back();
      loop.push_back({value, free_slots.back()});
      free_slots.pop_back();
      waiting.push_back(value);
    }
    std::erase_if(waiting, [&](Expr value) {
      if (last.at(value.id) < end) free_slots.push_back(result.spilled.at(value.id));
      return last.at(value.id) < end;
    });
    begin = end;
  }
  return result;
}

}  // namespace uq::kernel
