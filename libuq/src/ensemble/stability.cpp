#include "ensemble/stability.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace uq::ensemble {
namespace {

constexpr double most_looks = 32;  // Evenly over a run; early on there is also one each time `t` trebles.

/// Without the states that have always been 0 and stay so, whose modes nothing excites.
Eigen::MatrixXd jacobian_at(const sim::Program& program, sim::Lane lane) {
  expr::Evaluation value([&](int variable) { return lane.at(variable); });
  std::vector<Eigen::Index> live;
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(std::ssize(program.jacobian), std::ssize(program.jacobian));
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    const sim::Tracked& state = program.plan.tracked[row];
    const bool has_not_grown =
        lane[state.size] == lane[state.assumed_size] || lane[state.size] <= sim::no_size;
    if (has_not_grown && lane[state.variable] == 0 && value(state.rate) == 0) continue;
    live.push_back(row);
    for (const auto& [column, slope] : program.jacobian[row]) matrix(row, column) = value(slope);
  }
  return matrix(live, live);
}

}  // namespace

void StabilityAudit::follow(const sim::Program& program, sim::Lane lane) {
  const sim::Frame& frame = program.plan.frame;
  const double time = lane[program.plan.system.time];
  double longest = program.jacobian.empty() ? expr::infinity : lane[frame.duration] / most_looks;
  for (const Stretch& stretch : stretches_) {
    if (time < stretch.end) longest = std::min(longest, std::max(stretch.longest_step, stretch.begin - time));
  }
  for (const expr::Expr step : {frame.h, frame.natural}) lane[step] = std::min(lane[step], longest);
  if (!program.jacobian.empty() && time >= due_) examine(program, lane);
}

void StabilityAudit::examine(const sim::Program& program, sim::Lane lane) {
  constexpr double budget = 1e6;  // Of cubes of the states, for one run: a few milliseconds.
  const double time = lane[program.plan.system.time];
  const double duration = lane[program.plan.frame.duration];
  const double step = std::min(lane[program.plan.frame.natural], duration);
  findings_.push_back({time, hidden_growth(jacobian_at(program, lane), step, 1 / duration)});
  const double share = std::pow(program.jacobian.size(), 3) / budget;
  due_ = share * most_looks > 1 ? time + share * duration
                                : std::min(time + 0.99 * duration / most_looks, 3 * time + 1e-12 * duration);
}

bool StabilityAudit::fails(const sim::Program& program, sim::Lane lane) {
  constexpr double harmless = 3;  // Growth by so many factors of e.
  constexpr int most_failures = 6;
  if (program.jacobian.empty() || failures_ == most_failures) return false;
  const bool was_followed = !findings_.empty();
  examine(program, lane);
  const std::vector<Finding> findings = std::exchange(findings_, {});
  due_ = 0;
  std::vector<Stretch> found;
  double growth = was_followed ? 0 : findings[0].growth.rate * findings[0].time;
  for (std::size_t i = 0; was_followed && i < findings.size(); ++i) {
    if (findings[i].growth.rate == 0) continue;
    found.push_back({findings[std::max<std::size_t>(i, 1) - 1].time,
                     findings[std::min(i + 1, findings.size() - 1)].time, findings[i].growth.longest_step});
    growth += findings[i].growth.rate * (found.back().end - found.back().begin) / 2;
  }
  if (growth <= harmless) return false;
  stretches_.insert(stretches_.end(), found.begin(), found.end());
  ++failures_;
  return true;
}

StabilityAudit StabilityAudit::again() const {
  StabilityAudit next;
  next.stretches_ = stretches_;
  next.failures_ = failures_;
  return next;
}

void Dither::follow(const sim::Plan& plan, sim::Lane lane) {
  constexpr double creeping = 1e-6;  // One that came from further was put there, as at an end stop.
  constexpr double few_ulp = 4 * expr::epsilon;
  if (std::exchange(time_, lane[plan.system.time]) == lane[plan.system.time]) return;
  states_.resize(plan.system.states.size());
  for (std::size_t i = 0; i < states_.size(); ++i) {
    State& state = states_[i];
    double& value = lane[plan.tracked[i].variable];
    if (value != state.value) {
      state = {value, state.value};
    } else if (std::abs(state.before - value) < creeping * std::abs(value)) {
      value += std::copysign(few_ulp * value, state.before - value);
      state = {.value = value};
    }
  }
}

}  // namespace uq::ensemble
