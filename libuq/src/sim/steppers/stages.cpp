// Runge-Kutta stages as symbolic sums of rates, so that the zeros of a tableau cost nothing. At order 8, a
// state whose rate is another is stepped in Nystrom's form (Hairer, Norsett and Wanner, Solving ODEs I).

#include "sim/steppers/stages.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace uq::sim {
namespace {

/// Weights below this are what rounding leaves of a tableau's zeros.
constexpr double no_weight = 1e-11;

/// To the fourth power of the change in its argument.
Expr taylor(const Expansion& start, Expr argument, bool is_sin_or_cos) {
  const double turn = is_sin_or_cos ? -1 : 1;
  const bool adds_to_it = argument.op() == expr::Op::fma && argument.arg(2).same(start.argument);
  const Expr change = adds_to_it ? argument.arg(0) * argument.arg(1) : argument - start.argument;
  Expr sum = start.value * (1.0 / 24);
  for (const Expr term : {start.slope * (turn / 6), start.value * (turn / 2), start.slope, start.value})
    sum = fma(sum, change, term);
  return sum;
}

}  // namespace

Sum operator*(double factor, Sum sum) {
  if (factor == 0) return {};
  for (auto& [rate, weight] : sum.terms) weight *= factor;
  sum.speed *= factor;
  return sum;
}

Sum operator+(Sum sum, const Sum& more) {
  for (const auto& [rate, weight] : more.terms) sum.terms[rate] += weight;
  sum.speed += more.speed;
  return sum;
}

Stages::Stages(const VectorField& field, Step& step, bool pairs)
    : field_(field), step_(step), graph_(*field.h.graph) {
  form_groups(pairs);
  if (field.staged) prepare_evaluation();
  note_rates(zeros(), field.start_rates);
}

void Stages::form_groups(bool pairs) {
  std::vector<bool> paired(field_.states.size());
  for (std::size_t state = 0; pairs && state < paired.size(); ++state) {
    const int velocity = field_.velocities[state];
    if (velocity < 0 || std::cmp_equal(velocity, state) || paired[state] || paired[velocity]) continue;
    if (!field_.staged || groups_.empty()) groups_.resize(groups_.size() + 2, {.source = groups_.size()});
    groups_[groups_.size() - 2].members.push_back(velocity);
    groups_.back().members.push_back(state);
    paired[state] = paired[velocity] = true;
  }
  const std::size_t first_single = groups_.size();
  for (std::size_t state = 0; state < paired.size(); ++state) {
    if (paired[state]) continue;
    if (!field_.staged || groups_.size() == first_single) groups_.push_back({.source = groups_.size()});
    groups_.back().members.push_back(state);
  }
}

std::vector<Expr> Stages::array_for(const Group& group) const {
  return graph_.variables(group.members.size(), expr::Pace::continuous);
}

/// The one kernel that evaluates every stage, and the pass that gives the first its known rates.
void Stages::prepare_evaluation() {
  share_ = graph_.variable(expr::Pace::continuous);
  std::vector<Expr> states = field_.states;
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    Group& group = groups_[g];
    group.mean = array_for(group);
    group.scale = graph_.variable(expr::Pace::continuous);
    for (std::size_t i = 0; i < group.members.size(); ++i)
      states[group.members[i]] = moved(g, group.members[i], share_, group.scale, group.mean[i]);
  }
  const std::vector<Expr> rates = rates_at(states, share_);
  kernel::Source first;
  std::vector<Expr> evaluated;
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    Group& group = groups_[g];
    if (is_position(g)) continue;
    group.latest = array_for(group);
    for (std::size_t i = 0; i < group.members.size(); ++i) {
      evaluate_.stores.push_back({group.latest[i], evaluated.emplace_back(rates[group.members[i]])});
      first.stores.push_back({group.latest[i], field_.start_rates[group.members[i]]});
    }
  }
  for (Group& group : groups_) group.is_read = std::ranges::any_of(evaluated, expr::Search(group.mean));
  step_.passes.push_back(std::move(first));
}

void Stages::operator()(const Sums& mean, Sums& rates, double share) {
  last_mean_ = mean;
  if (field_.staged) {
    kernel::Source weights{.stores = {{share_, graph_.constant(share)}}};
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      Group& group = groups_[g];
      if (!group.is_read) continue;
      const auto [scale, terms] = factored(mean[g]);
      groups_[group.source].pass.push_back({group.mean[0], group.mean_is = terms});
      weights.stores.push_back({group.scale, graph_.constant(scale)});
    }
    run_passes(true);
    step_.passes.push_back(std::move(weights));
    step_.passes.push_back(evaluate_);
    note_rates(mean, {});
  } else {
    note_rates(mean, rates_at(states_after(mean), graph_.constant(share)));
  }
  rates = rates_.back();
}

/// In a staged field they are in `latest`, whatever is given.
void Stages::note_rates(const Sums& mean, const std::vector<Expr>& rates) {
  Sums& sums = rates_.emplace_back(groups_.size());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    Group& group = groups_[g];
    if (is_position(g)) {
      sums[g] = {mean[group.source].terms, 1};
    } else if (field_.staged) {
      group.unfiled = group.files.emplace_back(array_for(group))[0];
      sums[g].terms[group.unfiled.id] = 1;
    } else if (const Expr rate = rates[group.members[0]]; !rate.is(0)) {
      sums[g].terms[rate.id] = 1;
    }
  }
}

std::vector<Expr> Stages::rates_at(const std::vector<Expr>& states, Expr share) const {
  expr::Rewriter stage([&](Expr node, const expr::Rewriter::Args& args) {
    const auto found = field_.approximable.find(node.id);
    if (found == field_.approximable.end()) return node.with(args);
    if (found->second) return taylor(*found->second, args[0], is_sin_or_cos(node));
    return is_sin_or_cos(node) ? graph_.make(expr::Op::fast_sin_or_cos, args, node.value()) : node.with(args);
  });
  stage.set(field_.time, fma(field_.h, share, field_.time));
  for (std::size_t i = 0; i < states.size(); ++i) stage.set(field_.states[i], states[i]);
  return stage(field_.rates);
}

Sums Stages::mix(Sums sums, std::initializer_list<std::pair<double, std::size_t>> terms) const {
  for (std::size_t g = 0; g < sums.size(); ++g) {
    for (const auto& [weight, stage] : terms) sums[g] = sums[g] + weight * rates_[stage][g];
  }
  return sums;
}

/// The terms over the first one's weight, which every state can then share with the step. Rates of equal
/// weight are added first.
std::pair<double, Expr> Stages::factored(const Sum& sum) const {
  std::vector<std::pair<double, Expr>> parts;
  for (const auto& [id, weight] : sum.terms) {
    if (std::abs(weight) < no_weight) continue;
    const Expr rate{&graph_, id};
    const auto alike = std::ranges::find(parts, weight, &std::pair<double, Expr>::first);
    if (alike == parts.end()) {
      parts.emplace_back(weight, rate);
    } else {
      alike->second = alike->second + rate;
    }
  }
  Expr total = graph_.constant(0);
  for (const auto& [weight, rates] : parts) total = fma(weight / parts[0].first, rates, total);
  return {parts.empty() ? 0 : parts[0].first, total};
}

/// Where a state gets to with a sum whose terms come to `scale` times `terms`.
Expr Stages::moved(std::size_t group, std::size_t state, expr::Term speed, expr::Term scale,
                   Expr terms) const {
  const Expr h = field_.h;
  if (!is_position(group)) return add_product(times(h, scale), terms, field_.states[state]);
  return add_product(times(h * h, scale), terms,
                     add_product(times(h, speed), velocity(state), field_.states[state]));
}

/// For each member of the group, given them for the first.
std::vector<Expr> Stages::spread(std::size_t group, Expr terms, Use use) {
  Group& source = groups_[groups_[group].source];
  if (!field_.staged || terms.is(0)) return std::vector(source.members.size(), terms);
  if (terms.same(source.unfiled)) return source.latest;
  for (const Group& known : groups_) {
    if (terms.same(known.mean_is)) return known.mean;
  }
  std::vector<Expr> each;
  if (use == Use::every_step) {
    each = array_for(source);
    source.pass.push_back({each[0], terms});
  }
  for (std::size_t i = each.size(); i < source.members.size(); ++i) {
    expr::Substitution own;
    for (const std::vector<Expr>& file : source.files) own.set(file[0], file[i]);
    own.set(source.unfiled, source.latest[i]);
    each.push_back(own(terms));
  }
  return each;
}

std::vector<Expr> Stages::result(const Sums& sums, Use use) {
  std::vector<Expr> values(field_.states.size());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const auto [scale, first] = factored(sums[g]);
    const std::vector<Expr> terms = spread(g, first, use);
    const Expr factor = is_position(g) ? times(field_.h, scale) : graph_.constant(scale);
    const double speed = std::abs(sums[g].speed) < no_weight ? 0 : sums[g].speed;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const std::size_t state = groups_[g].members[i];
      values[state] = add_product(factor, terms[i], times(speed, velocity(state)));
    }
  }
  return values;
}

std::vector<Expr> Stages::states_after(const Sums& mean, Use use) {
  std::vector<Expr> states(field_.states.size());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const auto [scale, first] = factored(mean[g]);
    const std::vector<Expr> terms = spread(g, first, use);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const std::size_t state = groups_[g].members[i];
      states[state] = moved(g, state, mean[g].speed, scale, terms[i]);
    }
  }
  return states;
}

void Stages::finish() {
  if (field_.staged) run_passes(false);
}

/// With `files`, each pass also files away the rates that were evaluated last.
void Stages::run_passes(bool files) {
  for (Group& group : groups_) {
    if (group.latest.empty()) continue;
    std::vector<kernel::Store> stores = std::exchange(group.pass, {});
    expr::Substitution latest(std::span(&group.unfiled, 1), group.latest);
    for (kernel::Store& store : stores) store.value = latest(store.value);
    if (files) stores.push_back({group.unfiled, group.latest[0]});
    step_.passes.push_back({.stores = std::move(stores), .repeats = static_cast<int>(group.members.size())});
  }
}

}  // namespace uq::sim
