#include "study/calibrate/multiple_shooting.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "fit/linear.hpp"
#include "model/derived.hpp"

namespace uq::study {
namespace {

/// The model of one piece. Its inputs are the setup's, each state's start, and the time at which it begins.
ensemble::Simulator piece_simulator(const Prepared& prepared, const spec::Calibrate& calibrate) {
  const model::Derived piece = model::restartable(prepared.model(), prepared.simulator().checked().has_units);
  ensemble::Request request{
      prepared.inputs(), {}, prepared.setup().replay, prepared.ensemble().stepper, prepared.ensemble().step};
  std::ranges::copy(piece.inputs, std::back_inserter(request.inputs));
  for (const std::string& match : calibrate.match) request.probes.push_back({match, calibrate.where});
  std::ranges::copy(piece.model.state_probes(), std::back_inserter(request.probes));
  return {piece.model, request};
}

double spread_of_finite(const Eigen::Ref<const Eigen::VectorXd>& values) {
  const Eigen::ArrayX<bool> known = values.array().isFinite();
  if (!known.any()) return 1;
  const double range =
      known.select(values, -fit::infinity).maxCoeff() - known.select(values, fit::infinity).minCoeff();
  return range > 0 ? range : std::max(known.select(values, 0).cwiseAbs().maxCoeff(), 1e-3);
}

}  // namespace

bool MultipleShooting::possible(const Matcher& matcher, const spec::Calibrate& calibrate) {
  const spec::Model& model = matcher.prepared().model();
  const auto is_channel = [&](const std::string& name) { return has_named(model.channels, name); };
  if (!ensemble::capabilities(model).has_rates || !std::ranges::all_of(calibrate.match, is_channel) ||
      !std::ranges::any_of(model.states, is_channel, &spec::State::name))
    return false;

  // The matcher has dropped the events that do not matter.
  const auto only_sets_states = [&](const spec::Event& event) {
    return event.when && !event.stop && std::ranges::all_of(event.set, [&](const spec::Expression& line) {
             return has_named(model.states, line.assignment().target);
           });
  };
  return std::ranges::all_of(model.events, only_sets_states);
}

MultipleShooting::MultipleShooting(const Matcher& matcher, const spec::Calibrate& calibrate, int threads)
    : matcher_(matcher),
      threads_(threads),
      matches_(calibrate.match.size()),
      simulator_(piece_simulator(matcher.prepared(), calibrate)),
      states_(matcher.prepared().model(),
              {matcher.prepared().inputs(), matcher.prepared().model().state_probes()},
              matcher.prepared().bench_runs()) {}

/// Its last sample is the first of the next piece, if there is one.
ensemble::Outputs MultipleShooting::simulate(const Matcher::Part& part, const Piece& piece,
                                             const Eigen::MatrixXd& parameters, const Eigen::MatrixXd& starts,
                                             const ensemble::Replay* replay, std::uint32_t draw) const {
  const Eigen::Index count = std::max(parameters.rows(), starts.rows());
  const double begins = piece.first == 0 ? 0 : part.times[piece.first];
  const ensemble::RunId noise{draw,
                              static_cast<std::uint32_t>(piece.first * matcher_.parts().size() + part.run)};
  ensemble::Rows rows{Eigen::MatrixXd(count, parameters.cols() + starts.cols() + 1),
                      std::vector<ensemble::RunId>(count, noise)};
  rows.values.leftCols(parameters.cols()) = parameters.replicate(count / parameters.rows(), 1);
  rows.values.middleCols(parameters.cols(), starts.cols()) = starts.replicate(count / starts.rows(), 1);
  rows.values.rightCols(1).setConstant(begins);

  ensemble::RunOptions options{.tolerance = matcher_.tolerance(), .threads = 1, .impatient = true};
  const Eigen::Index end = std::min(piece.first + piece.size + 1, part.block.samples);
  for (Eigen::Index i = piece.first; i < end; ++i) options.sample_times.push_back(part.times[i] - begins);
  options.duration = options.sample_times.back();
  ensemble::Replay own;
  if (replay != nullptr) {
    own = replay->between(begins, part.times[end - 1]);
    options.replay = &own;
  }
  return simulator_.run(rows, options);
}

/// Model less bench, channel by channel. Column i of the model goes with column `rows[i]` of the bench.
Eigen::MatrixXd MultipleShooting::misses(const Matcher::Part& part, const Piece& piece,
                                         const ensemble::Outputs& model,
                                         const std::vector<Eigen::MatrixXd>& bench,
                                         std::span<const Eigen::Index> rows) const {
  Eigen::MatrixXd result(piece.size * std::ssize(bench), std::ssize(rows));
  for (Eigen::Index c = 0; c < std::ssize(bench); ++c) {
    const Eigen::ArrayX<bool> known = part.bench.col(c).segment(piece.first, piece.size).array().isFinite();
    for (Eigen::Index i = 0; i < result.cols(); ++i) {
      const auto logged =
          bench[c].col(std::min(rows[i], bench[c].cols() - 1)).segment(piece.first, piece.size);
      result.col(i).segment(c * piece.size, piece.size) =
          known.select(model.samples[part.block.channels[c]].col(i).head(piece.size) - logged, 0);
    }
  }
  return result;
}

/// Samples by states. A state that is the rate of a logged one is that one's slope; the rest are NaN.
Eigen::MatrixXd MultipleShooting::logged_states(const Matcher::Part& part, const ensemble::Rows& rows) const {
  const Prepared& prepared = matcher_.prepared();
  const std::vector<spec::State>& states = prepared.model().states;
  const std::vector<ensemble::Outputs> logs =
      states_.measure({&prepared.bench_runs()[part.run], 1}, rows,
                      prepared.recorded_options({.sample_times = part.times, .threads = 1}));
  const Eigen::Index samples = part.block.samples;
  Eigen::MatrixXd logged = Eigen::MatrixXd::Constant(samples, std::ssize(states), results::undefined);
  for (Eigen::Index s = 0; s < logged.cols(); ++s) {
    if (states_.has_probe(s)) logged.col(s) = logs[0].samples[s];
  }
  for (Eigen::Index s = 0; s < logged.cols(); ++s) {
    const expr::Syntax is = states[s].rate.syntax();
    const auto rate = std::ranges::find(states, is.name, &spec::State::name) - states.begin();
    if (is.kind != expr::Syntax::Kind::name || rate == logged.cols() ||
        logged.col(rate).array().isFinite().any())
      continue;
    for (Eigen::Index i = 0; i < samples; ++i) {
      const Eigen::Index before = std::max<Eigen::Index>(i - 2, 0);
      const Eigen::Index after = std::min(i + 2, samples - 1);
      logged(i, rate) = (logged(after, s) - logged(before, s)) / (part.times[after] - part.times[before]);
    }
  }
  return logged;
}

void MultipleShooting::cut(double seconds, const Trial& trial) {
  runs_.assign(matcher_.parts().size(), {});
  parallel_for(runs_.size(), threads_, [&](std::size_t index) {
    const Matcher::Part& part = matcher_.parts()[index];
    const ensemble::Rows rows = matcher_.rows_for(trial, part.run);
    Eigen::MatrixXd states = logged_states(part, rows);
    const Eigen::Index samples = part.block.samples;
    const auto count =
        std::clamp<Eigen::Index>(std::lround((part.times.back() - part.times.front()) / seconds), 1,
                                 std::max<Eigen::Index>(samples / 4, 1));
    Run& run = runs_[index];
    matcher_.prepared().replays().for_each(
        part.run, rows, [&](const auto& /*rows*/, const ensemble::Replay* replay) {
          for (Eigen::Index k = 0; k < count; ++k) {
            const Eigen::Index first = k * samples / count;
            Piece piece{first, (k + 1) * samples / count - first,
                        states.row(first).array().isFinite().select(states.row(first), 0)};
            run.pieces.push_back(piece);
            if (k + 1 == count || states.row(first + piece.size).allFinite()) continue;
            // What the log lacks comes from the end of the piece before.
            const ensemble::Outputs model = simulate(part, piece, rows.values, piece.start, replay);
            for (Eigen::Index s = 0; s < states.cols(); ++s) {
              double& next = states(first + piece.size, s);
              if (!std::isfinite(next)) next = model.samples[matches_ + s](piece.size, 0);
            }
          }
        });
    run.spread.resize(states.cols());
    for (Eigen::Index s = 0; s < states.cols(); ++s) run.spread(s) = spread_of_finite(states.col(s));
  });
}

/// Gauss-Newton steps on one piece's start. A step that makes things worse is taken back by halves.
void MultipleShooting::refit_start(const Matcher::Part& part, const Run& run, Piece& piece,
                                   const ensemble::Rows& rows, const std::vector<Eigen::MatrixXd>& bench,
                                   const ensemble::Replay* replay, const Eigen::VectorXd& noise) const {
  const Eigen::Index states = piece.start.size();
  const Eigen::RowVectorXd steps = 1e-5 * run.spread;
  Eigen::VectorXd weights(piece.size * std::ssize(bench));
  for (Eigen::Index c = 0; c < std::ssize(bench); ++c)
    weights.segment(c * piece.size, piece.size).setConstant(1 / noise(part.block.channels[c]));

  Eigen::RowVectorXd start = piece.start;
  double best = fit::infinity;
  for (int attempt = 0; attempt < 8; ++attempt) {
    Eigen::MatrixXd starts = start.replicate(states + 1, 1);
    starts.bottomRows(states).diagonal() += steps;
    const Eigen::MatrixXd left = misses(part, piece, simulate(part, piece, rows.values, starts, replay),
                                        bench, std::vector<Eigen::Index>(states + 1, 0));
    const double cost = left.col(0).cwiseProduct(weights).squaredNorm();
    if (!(cost < best) || !left.allFinite()) {
      start = (start + piece.start) / 2;
      continue;
    }
    best = cost;
    piece.start = start;
    piece.moves = (left.rightCols(states).colwise() - left.col(0)) * steps.cwiseInverse().asDiagonal();
    const Eigen::MatrixXd weighted = weights.asDiagonal() * piece.moves;
    // No state is free to move by much more than its whole range.
    Eigen::MatrixXd curvature = fit::inner(weighted, weighted);
    curvature.diagonal() += run.spread.array().square().inverse().matrix();
    piece.gain =
        fit::product(fit::generalised_inverse(curvature), weighted.transpose()) * weights.asDiagonal();
    const Eigen::VectorXd change = fit::product(piece.gain, left.col(0));
    if (fit::product(weighted, change).squaredNorm() < 0.01 * cost) return;
    start -= change;
  }
}

void MultipleShooting::refit_starts(const Trial& trial, const Eigen::VectorXd& noise) {
  parallel_for(runs_.size(), threads_, [&](std::size_t index) {
    const Matcher::Part& part = matcher_.parts()[index];
    const ensemble::Rows rows = matcher_.rows_for(trial, part.run);
    const std::vector<Eigen::MatrixXd> bench = matcher_.bench_traces(part, rows, part.block.samples);
    matcher_.prepared().replays().for_each(
        part.run, rows, [&](const auto& /*rows*/, const ensemble::Replay* replay) {
          for (Piece& piece : std::span{runs_[index].pieces}.subspan(1))
            refit_start(part, runs_[index], piece, rows, bench, replay, noise);
        });
  });
}

void MultipleShooting::residuals(const Trial& trial, Eigen::Ref<Eigen::MatrixXd> out) const {
  std::vector<Eigen::Index> firsts{0};
  for (const Matcher::Part& part : matcher_.parts()) firsts.push_back(firsts.back() + part.bench.size());
  parallel_for(runs_.size(), threads_, [&](std::size_t index) {
    const Matcher::Part& part = matcher_.parts()[index];
    const ensemble::Rows rows = matcher_.rows_for(trial, part.run);
    const std::vector<Eigen::MatrixXd> bench = matcher_.bench_traces(part, rows, part.block.samples);
    matcher_.prepared().replays().for_each(
        part.run, rows, [&](const std::vector<Eigen::Index>& set, const ensemble::Replay* replay) {
          const Eigen::MatrixXd parameters = pick_rows(rows, set).values;
          for (const Piece& piece : runs_[index].pieces) {
            Eigen::MatrixXd left = misses(
                part, piece, simulate(part, piece, parameters, piece.start, replay, trial.draw), bench, set);
            if (piece.gain.size() > 0) left -= fit::product(piece.moves, fit::product(piece.gain, left));
            for (Eigen::Index c = 0; c < std::ssize(bench); ++c) {
              for (Eigen::Index i = 0; i < left.cols(); ++i) {
                out.col(set[i]).segment(firsts[index] + c * part.block.samples + piece.first, piece.size) =
                    left.col(i).segment(c * piece.size, piece.size);
              }
            }
          }
        });
  });
}

Eigen::Index MultipleShooting::starts_in(std::size_t part) const {
  return (std::ssize(runs_[part].pieces) - 1) * runs_[part].spread.size();
}

}  // namespace uq::study
