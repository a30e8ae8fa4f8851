// Single shooting over whole runs, unless the model loses the log. Multiple shooting then finds a start from
// which whole runs may fit; if they still do not, its fit stands.

#include "study/calibrate/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fit/weighted.hpp"
#include "study/common/bench_runs.hpp"
#include "study/common/fittable.hpp"

namespace uq::study {
namespace {

constexpr Eigen::Index fewest_to_cut = 64;  // Samples
constexpr double lost_misfit = 0.3;         // As a share of the signal: the model has left the log.
constexpr double piece_misfit = 0.02;       // Pieces grow while the model follows them this closely.

/// The size of a channel: how a trace or a table varies, and how large a measure is.
struct ChannelSize {
  double count = 0;
  double squares = 0;
  double variation = 0;
  bool measure = false;

  void add(const Eigen::Ref<const Eigen::VectorXd>& values) {
    const Eigen::ArrayX<bool> known = values.array().isFinite();
    const double mean = known.select(values, 0).sum() / known.count();
    count += known.count();
    squares += known.select(values, 0).squaredNorm();
    variation += known.select(values.array() - mean, 0).square().sum();
  }

  [[nodiscard]] double spread() const {
    const double total = measure || variation < 1e-20 * squares ? squares : variation;
    return total > 0 ? std::sqrt(total / count) : 1;
  }
};

bool has_answer(const fit::Estimate& estimate) {
  using enum fit::Estimate::Outcome;
  return estimate.outcome != no_answer && estimate.outcome != lost && estimate.outcome != no_freedom;
}

}  // namespace

Fitting::Fitting(const spec::Experiment& experiment, const Options& options)
    : experiment_(experiment), calibrate_(*experiment.calibrate), options_(options) {
  ensemble::check(experiment.model);
  refuse_sweeps(experiment, "calibrate");
  for (const std::string& name : calibrate_.fit) require_unit(experiment, *experiment.find_parameter(name));
  for (const spec::Setup& setup : setups_of(experiment)) {
    if (!setup.runs.empty()) matchers_.emplace_back(experiment, setup, options, is_fitted(calibrate_, setup));
  }
  for (const Matcher& matcher : matchers_) {
    if (is_fitted(calibrate_, matcher.prepared().setup())) fitted_.push_back(&matcher);
  }
  if (fitted_.empty()) {
    throw InputError(calibrate_.where, "no setup that is to be fitted has bench runs",
                     "give one of them 'runs'");
  }
  unknowns_ = unknowns_of(experiment, fitted_);
  const auto noises = unknowns_.variables.begin() + static_cast<std::ptrdiff_t>(unknowns_.of_model);
  problem_.variables.assign(unknowns_.variables.begin(), noises);
  problem_.noise_variables.assign(noises, unknowns_.variables.end());
  problem_.prior_correlation = unknowns_.prior_correlation;
  // Only a formula is exact to rounding: a function may hide a solver of its own.
  if (!experiment.model.is_static() || experiment.model.external)
    problem_.accuracy = fitted_.front()->tolerance();
  problem_.residuals = [this](const Eigen::MatrixXd& points, double span) {
    if (options_.progress.cancelled()) throw Cancelled();
    evaluations_ += points.cols();
    return residuals(unknowns_.trial(points), span);
  };
  describe_data();
  describe_noise();
  // The engine compiles on first use, which is no part of the time that a fit takes.
  problem_.residuals(fit::starts_of(problem_.variables), 1);
  piece_noise_.resize(std::ssize(problem_.channels));
  std::ranges::transform(problem_.channels, piece_noise_.begin(),
                         [](const fit::Channel& channel) { return 0.01 * channel.spread; });
}

void Fitting::describe_data() {
  std::vector<ChannelSize> sizes(calibrate_.match.size());
  use_whole_runs();
  for (const Matcher* matcher : fitted_) {
    for (const Matcher::Part& part : matcher->parts()) {
      for (Eigen::Index c = 0; c < part.bench.cols(); ++c) {
        sizes[part.block.channels[c]].add(part.bench.col(c));
        sizes[part.block.channels[c]].measure = part.kind == results::Matched::Kind::measure;
      }
    }
  }
  for (std::size_t match = 0; match < sizes.size(); ++match) {
    if (sizes[match].count == 0) {
      throw InputError(
          calibrate_.where,
          fmt::format("no run that is to be fitted has a value of '{}'", calibrate_.match[match]),
          "check that the logs have the channels that it needs and that the setup lists it, or leave it out "
          "of 'match'");
    }
    problem_.channels.push_back({sizes[match].spread()});
  }
  find_least_noise({});
}

void Fitting::find_least_noise(const Trial& trial) {
  Eigen::VectorXd noise = Eigen::VectorXd::Zero(std::ssize(problem_.channels));
  for (const Matcher* matcher : fitted_) noise = noise.cwiseMax(matcher->measure_noise(trial));
  for (Eigen::Index c = 0; c < noise.size(); ++c) problem_.channels[c].least_noise = noise(c);
}

/// What the sensor does to a measure depends on the parameters, so the two are found by turns.
fit::Estimate Fitting::through_sensor(fit::Estimate estimate) {
  constexpr int most_turns = 8;
  for (int turn = 0; turn < most_turns && has_answer(estimate) && !piece_; ++turn) {
    const Trial trial = unknowns_.trial(estimate.at);
    bool moved = false;
    for (Matcher& matcher : matchers_) moved = matcher.allow_for_sensor(trial) || moved;
    if (!moved) break;
    find_least_noise(trial);
    estimate = fit_from(estimate.at, {.reach = fit::Reach::nearest});
  }
  return estimate;
}

void Fitting::describe_noise() {
  for (const spec::Calibrate::Noise& noise : calibrate_.noise) {
    fit::Channel& channel =
        problem_.channels[std::ranges::find(calibrate_.match, noise.match) - calibrate_.match.begin()];
    if (const std::vector<Eigen::Index> places = unknowns_.places(noise.parameter); !places.empty()) {
      channel.noise_variable = places.front() - unknowns_.of_model;
      continue;
    }
    channel.noise = noise.quantity ? noise.quantity->value : experiment_.model.nominal(noise.parameter).value;
    if (!(channel.noise > 0)) {
      throw InputError(calibrate_.where, fmt::format("the noise of '{}' is not above 0", noise.match),
                       "give the sd of its errors, or leave it out to have it estimated");
    }
  }
}

void Fitting::use_whole_runs() {
  piece_.reset();
  problem_.blocks.clear();
  for (const Matcher* matcher : fitted_) {
    for (const Matcher::Part& part : matcher->parts()) problem_.blocks.push_back(part.block);
  }
}

Eigen::MatrixXd Fitting::residuals(const Trial& trial, double span) const {
  Eigen::Index size = 0;
  for (const Matcher* matcher : fitted_) size += matcher->size(span);
  Eigen::MatrixXd all(size, trial.values.cols());
  Eigen::Index first = 0;
  Trial of_setup = trial;
  for (std::size_t k = 0; k < fitted_.size(); ++k) {
    auto own = all.middleRows(first, fitted_[k]->size(span));
    piece_ ? pieces_[k].residuals(of_setup, own) : fitted_[k]->residuals(of_setup, span, own);
    if (trial.draw > 0) of_setup.draw += 1U << 16;  // As on the bench, setups do not share their noise.
    first += own.rows();
  }
  return all;
}

/// The worst channel's, as a share of its signal.
double Fitting::misfit(const fit::Estimate& estimate) const {
  if (!has_answer(estimate)) return fit::infinity;
  const Eigen::VectorXd squares =
      fit::squares_by_channel(problem_, estimate.residuals).cwiseQuotient(fit::observations(problem_));
  double worst = 0;
  for (Eigen::Index c = 0; c < squares.size(); ++c) {
    worst = std::max(worst, std::sqrt(squares(c)) * estimate.weighting(c) / problem_.channels[c].spread);
  }
  return worst;
}

fit::Estimate Fitting::fit_from(const Eigen::VectorXd& start, const fit::Options& options) {
  fit::Options own = options;
  own.seed = experiment_.ensemble.seed;
  own.progress = options_.progress;
  if (start != fit::starts_of(problem_.variables)) own.from = start;
  return fit::least_squares(problem_, own);
}

/// Alternates between the starts of the pieces and the parameters until the misfit stops falling.
fit::Estimate Fitting::fit_pieces(double seconds, Eigen::VectorXd start) {
  use_whole_runs();
  piece_ = seconds;
  auto block = problem_.blocks.begin();
  for (std::size_t k = 0; k < fitted_.size(); ++k) {
    if (pieces_.size() == k) pieces_.emplace_back(*fitted_[k], calibrate_, options_.threads);
    pieces_[k].cut(seconds, unknowns_.trial(start));
    for (std::size_t part = 0; part < fitted_[k]->parts().size(); ++part, ++block) {
      // Each fitted start uses up a sample, as a gap does.
      for (Eigen::Index& gaps : block->gaps) {
        gaps = std::min(gaps + pieces_[k].starts_in(part) / std::ssize(block->gaps), block->samples - 1);
      }
    }
  }

  fit::Estimate estimate;
  for (int round = 0; round < 6; ++round) {
    for (MultipleShooting& pieces : pieces_) pieces.refit_starts(unknowns_.trial(start), piece_noise_);
    const double before = misfit(estimate);
    estimate = fit_from(start, {.reach = fit::Reach::nearest, .rough = true});
    if (!has_answer(estimate)) break;

    start = estimate.at;
    piece_noise_ = estimate.noise;
    if (misfit(estimate) > 0.98 * before) break;
  }
  return estimate;
}

/// Longer pieces say more about slow effects, so they double for as long as the model follows them.
fit::Estimate Fitting::fit_growing_pieces() {
  double interval = 0;
  double longest = 0;
  for (const Matcher* matcher : fitted_) {
    for (const Matcher::Part& part : matcher->parts()) {
      const double length = part.times.back() - part.times.front();
      interval = std::max(interval, length / static_cast<double>(part.block.samples));
      longest = std::max(longest, length);
    }
  }
  const auto states = static_cast<double>(experiment_.model.states.size());
  double seconds = std::max(std::max(8.0, 2 * states) * interval, longest / 128);
  fit::Estimate best = fit_pieces(seconds, fit::starts_of(problem_.variables));
  const double allowed = std::max(piece_misfit, 1.5 * misfit(best));
  for (; has_answer(best) && 8 * seconds < longest; seconds *= 2) {
    fit::Estimate longer = fit_pieces(2 * seconds, best.at);
    if (misfit(longer) > allowed) break;
    best = std::move(longer);
  }
  piece_ = seconds;
  return best;
}

fit::Estimate Fitting::finish_in_pieces(double seconds, const Eigen::VectorXd& start) {
  fit::Estimate rough = fit_pieces(seconds, start);
  if (!has_answer(rough)) return rough;
  for (MultipleShooting& pieces : pieces_) pieces.refit_starts(unknowns_.trial(rough.at), piece_noise_);
  return fit_from(rough.at, {.reach = fit::Reach::nearest});
}

fit::Estimate Fitting::find() {
  const Eigen::VectorXd start = fit::starts_of(problem_.variables);
  const auto restartable = [&](const Matcher* matcher) {
    return MultipleShooting::possible(*matcher, calibrate_);
  };
  const bool bayes = calibrate_.method == spec::Calibrate::Method::bayes;
  const fit::Options everywhere{.reach = bayes ? fit::Reach::thorough : fit::Reach::as_needed};
  const bool possible = std::ranges::all_of(fitted_, restartable);
  if (calibrate_.piece && !possible) {
    throw InputError(calibrate_.where, "the model cannot be restarted from the log, as 'piece' asks",
                     "write it as equations, match channels only, log a state, and replay every held value "
                     "that the rates depend on");
  }
  if (calibrate_.piece) return finish_in_pieces(*calibrate_.piece, start);
  const auto is_long = [](const fit::Block& block) { return block.samples >= fewest_to_cut; };
  if (!possible || std::ranges::none_of(problem_.blocks, is_long)) return fit_from(start, everywhere);

  fit::Options unless_lost = everywhere;
  unless_lost.give_up_above = lost_misfit;
  fit::Estimate whole = fit_from(start, unless_lost);
  if (whole.outcome != fit::Estimate::Outcome::lost) return whole;

  const fit::Estimate in_pieces = fit_growing_pieces();
  const double misfit_in_pieces = misfit(in_pieces);
  const double seconds = *piece_;
  use_whole_runs();
  if (misfit_in_pieces > lost_misfit / 3) return fit_from(start, everywhere);
  whole = fit_from(in_pieces.at, unless_lost);
  return has_answer(whole) ? whole : finish_in_pieces(seconds, in_pieces.at);
}

std::optional<fit::Estimate> Fitting::refit(const Eigen::VectorXd& start, std::optional<double> piece) {
  use_whole_runs();
  fit::Estimate estimate =
      piece ? finish_in_pieces(*piece, start) : fit_from(start, {.reach = fit::Reach::nearest});
  if (!has_answer(estimate)) return std::nullopt;
  return estimate;
}

void Fitting::replay_as(const spec::Setup& setup) {
  for (Matcher& matcher : matchers_) {
    const spec::Setup& own = matcher.prepared().setup();
    if (own.name != setup.name ||
        std::ranges::equal(own.replay, setup.replay, {}, &Replayed::way, &Replayed::way))
      continue;
    matcher = Matcher(experiment_, setup, options_, is_fitted(calibrate_, setup));
    if (!is_fitted(calibrate_, setup)) continue;
    pieces_.clear();
    use_whole_runs();
  }
}

std::optional<fit::Estimate> Fitting::try_solve() {
  use_whole_runs();
  fit::Estimate estimate = through_sensor(find());
  if (estimate.outcome == fit::Estimate::Outcome::no_freedom) {
    throw InputError(calibrate_.where,
                     "there are too few observations to show both the parameters and the size of the errors",
                     "add runs, fit fewer parameters, or state the sd of each match's errors: noise = { NAME "
                     "= \"0.1 s\" }");
  }
  if (!has_answer(estimate)) return std::nullopt;
  return estimate;
}

fit::Estimate Fitting::solve() {
  if (std::optional<fit::Estimate> estimate = try_solve()) return std::move(*estimate);
  throw InputError(calibrate_.where,
                   "the model failed, or lacked a matched measure, at the starting values and at every "
                   "other start tried",
                   "see what happens with 'uq run', and give starting values at which the model runs");
}

}  // namespace uq::study
