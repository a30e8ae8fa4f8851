#include "study/match/response_fit.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "fit/least_squares.hpp"

namespace uq::study {
namespace {

/// The matcher's channels and blocks, without the matches that its logs lack.
fit::Problem problem_of_traces(const Matcher& matcher) {
  fit::Problem problem{.accuracy = matcher.tolerance()};
  std::map<std::size_t, std::size_t> places;
  for (const Matcher::Part& part : matcher.parts()) {
    fit::Block& block = problem.blocks.emplace_back(part.block);
    for (Eigen::Index c = 0; c < part.bench.cols(); ++c) {
      const auto [place, is_new] = places.try_emplace(block.channels[c], places.size());
      block.channels[c] = place->second;
      const auto values = part.bench.col(c);
      const double range =
          values.maxCoeff<Eigen::PropagateNumbers>() - values.minCoeff<Eigen::PropagateNumbers>();
      if (is_new) problem.channels.push_back({range > 0 ? range / 2 : 1});
    }
  }
  return problem;
}

}  // namespace

spec::Experiment matching_responses(spec::Experiment experiment, const spec::Setup& setup) {
  constexpr std::size_t most_freed = 64;
  spec::Calibrate calibrate{.where = setup.where};
  for (const spec::Parameter& parameter : experiment.parameters) {
    const bool fitted =
        experiment.calibrate && std::ranges::count(experiment.calibrate->fit, parameter.name) > 0;
    const bool uncertain = fitted || parameter.distribution || !parameter.sweep.empty();
    if (uncertain && !has_named(setup.parameters, parameter.name) && calibrate.fit.size() < most_freed)
      calibrate.fit.push_back(parameter.name);
  }
  for (const spec::Signal& channel : experiment.model.channels) {
    if (!has_named(setup.replay, channel.name) && !has_named(experiment.model.parameters, channel.name))
      calibrate.match.push_back(channel.name);
  }
  experiment.calibrate = std::move(calibrate);
  return experiment;
}

IntersampleCandidate fit_responses(const spec::Experiment& experiment, const spec::Setup& setup,
                                   const Options& options) {
  if (experiment.calibrate->match.empty()) return {};
  const Matcher matcher(experiment, setup, options, true);
  fit::Problem problem = problem_of_traces(matcher);
  if (problem.blocks.empty()) return {};
  std::vector<Unknown> unknowns;
  Eigen::VectorXd at(std::ssize(experiment.calibrate->fit));
  for (const std::string& name : experiment.calibrate->fit) {
    const spec::Parameter& parameter = experiment.parameters[*experiment.find_parameter(name)];
    const double start = at(std::ssize(unknowns)) = experiment.model.nominal(name).value;
    problem.variables.push_back({start, std::min(parameter.min, start), std::max(parameter.max, start)});
    unknowns.push_back({name});
  }
  problem.residuals = [&](const Eigen::MatrixXd& points, double span) {
    if (options.progress.cancelled()) throw Cancelled();
    Eigen::MatrixXd residuals(matcher.size(span), points.cols());
    matcher.residuals({unknowns, points}, span, residuals);
    return residuals;
  };
  Eigen::VectorXd sds = Eigen::VectorXd::Zero(at.size());
  if (!unknowns.empty()) {
    using enum fit::Estimate::Outcome;
    const fit::Estimate estimate = fit::least_squares(problem, {.reach = fit::Reach::nearest});
    if (estimate.outcome == converged || estimate.outcome == stopped) {
      at = estimate.at;
      sds = estimate.covariance.diagonal().cwiseSqrt();
    }
  }
  return {channel_misfits(std::array{&matcher}, problem.residuals(at, 1), at.size()), at, sds};
}

}  // namespace uq::study
