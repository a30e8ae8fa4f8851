#include "model/linearity.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

#include "expr/fold.hpp"

namespace uq::model {
namespace {

enum class Degree : std::uint8_t { constant, linear, higher };

Degree degree_of(Expr node, const expr::Fold<Degree>::Args& args) {
  using enum expr::Op;
  const auto product = [](Degree a, Degree b) {
    return std::min(a, b) == Degree::constant ? std::max(a, b) : Degree::higher;
  };
  const Degree highest = std::ranges::max(args);
  const expr::Op op = node.op();
  if (op == add || op == sub || op == neg || op == copy) return highest;
  if (op == mul) return product(args[0], args[1]);
  if (op == fma) return std::max(product(args[0], args[1]), args[2]);
  if (op == expr::Op::div && args[1] == Degree::constant) return highest;
  if (op == select && args[0] == Degree::constant) return highest;
  if (op == peek) return Degree::linear;  // A value of the past.
  return highest == Degree::constant ? highest : Degree::higher;
}

}  // namespace

bool is_linear(const System& system) {
  std::set<int> following;  // The states, and the held values that events work out from them.
  for (const State& state : system.states) following.insert(state.variable.id);
  for (std::size_t known = 0; known < following.size();) {
    known = following.size();
    expr::Fold<Degree> degree(degree_of);
    for (const int id : following) degree.set({system.graph.get(), id}, Degree::linear);
    for (const State& state : system.states) {
      if (degree(state.rate) == Degree::higher) return false;
    }
    for (const Event& event : system.events) {
      if (!event.condition.empty() && !event.updates.empty() && degree(event.condition) != Degree::constant)
        return false;
      for (const Update& update : event.updates) {
        const Degree found = degree(update.value);
        if (found == Degree::higher) return false;
        if (found == Degree::linear && !update.to_memory) following.insert(update.target.id);
      }
    }
  }
  return true;
}

}  // namespace uq::model
