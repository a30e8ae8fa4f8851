#include "ensemble/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "base/parallel.hpp"
#include "ensemble/cluster/spread.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/jitter.hpp"
#include "ensemble/window.hpp"
#include "measure/intersample.hpp"
#include "text/option.hpp"

namespace uq::ensemble {
namespace {

std::vector<model::Logged> logged_channels(std::span<const bench::Recording> runs, const Location& where) {
  std::vector<model::Logged> logged;
  for (const bench::Recording& run : runs) {
    for (const bench::Channel& channel : run.channels) {
      auto known = std::ranges::find(logged, channel.name, &model::Logged::name);
      if (known == logged.end()) known = logged.insert(known, {channel.name, {}});
      if (!channel.unit) continue;
      if (known->unit && !(known->unit->dimension == channel.unit->dimension)) {
        throw InputError(where,
                         fmt::format("the channel '{}' is in {} in the run '{}', but in {} in an earlier one",
                                     channel.name, channel.unit->dimension.text(), run.name,
                                     known->unit->dimension.text()),
                         "import the runs with units that agree");
      }
      if (known->unit && known->unit->cycle_power * channel.unit->angle_power +
                                 known->unit->angle_power * channel.unit->cycle_power !=
                             0) {
        throw InputError(where,
                         fmt::format("the channel '{}' is in {} in the run '{}', but in {} in an earlier one",
                                     channel.name, channel.unit->text, run.name, known->unit->text),
                         "they differ by 2 pi; import a speed that was logged in Hz as rev/s");
      }
      const bool differs = known->unit && known->offset != channel.offset;
      known->offset = differs ? std::numeric_limits<double>::quiet_NaN() : channel.offset;
      known->unit = channel.unit;
    }
  }
  return logged;
}

bench::Recording names_and_units(const std::vector<model::Logged>& logged) {
  bench::Recording empty;
  for (const auto& [name, unit, offset] : logged) empty.channels.push_back({name, {}, unit, offset});
  return empty;
}

std::vector<double> row_of(const Rows& rows, Eigen::Index row) {
  return {rows.values.row(row).begin(), rows.values.row(row).end()};
}

/// The first row at which an otherwise gentle series steps by a whole turn.
std::optional<std::size_t> first_wrap(const std::vector<double>& x) {
  std::optional<std::size_t> first;
  for (std::size_t row = 1; row < x.size(); ++row) {
    const double step = std::abs(x[row] - x[row - 1]);
    if (std::abs(step - 2 * std::numbers::pi) < 1) {
      first = first.value_or(row);
    } else if (step > 2) {
      return std::nullopt;
    }
  }
  return first;
}

}  // namespace

struct Recorded::Compiled {
  Compiled(const spec::Model& source, const Request& asked, std::span<const bench::Recording> runs)
      : model(source),
        request(asked),
        logged(logged_channels(runs, model.where)),
        recorded(lower()),
        periods(request.replay.empty() && request.probes.empty() ? std::vector<double>()
                                                                 : tick_periods(model)),
        engine([this] { return std::move(lower().system); }, {sim::Method::rk4}, 0) {
    for (const std::string& name : recorded.taken_for_si) {
      notes.push_back(
          fmt::format("The channel '{}' has no unit in the bench file, and was taken to be in SI.", name));
    }
    note_wraps(runs);
  }

  [[nodiscard]] model::RecordedSystem lower() const {
    return model::lower_recorded(model, {request.inputs, request.probes, request.replay}, logged);
  }

  void note_wraps(std::span<const bench::Recording> runs) {
    const std::vector<double> nominal = row_of(nominal_row(model, request), 0);
    std::vector<model::Channel> angles = recorded.channels;
    std::erase_if(angles, [&](const model::Channel& channel) {
      return !channel.is_plain || !has_named(model.states, channel.name);
    });
    for (const bench::Recording& run : runs) {
      if (angles.empty() || run.time.empty()) break;
      const measure::Columns columns(recorded, run, nominal, Window(run, {}).times);
      std::erase_if(angles, [&](const model::Channel& angle) {
        const auto row = first_wrap(columns.evaluate(angle.is));
        if (!row) return false;
        notes.push_back(fmt::format(
            "What the bench gives for '{}' jumps by a whole turn, {:.4g} s into the run '{}'. If it "
            "was logged wrapped, pass it through unwrap() in [bench.channels].",
            angle.name, columns[0][*row], run.name));
        return true;
      });
    }
  }

  /// The rows of `model::TableClock`. There is a gap before the log begins, and past its end unless that is
  /// just short of the run's.
  [[nodiscard]] std::vector<double> table(const bench::Recording& log, const Window& window,
                                          std::span<const double> inputs) const {
    const measure::Columns columns(recorded, log, inputs, window.times);
    std::vector<double> table;
    table.reserve((window.end - window.first + model::table_padding + 2) * (recorded.tabled.size() + 1));
    const auto add_row = [&](double time, std::optional<std::size_t> row) {
      table.push_back(time);
      for (const int column : recorded.tabled)
        table.push_back(row ? columns[column][*row] : expr::not_a_number);
    };
    if (recorded.system.is_static) {
      for (std::size_t row = 0; row < columns.rows(); ++row) add_row(columns[0][row], row);
      return table;
    }
    if (window.has_lead_in()) add_row(0, std::nullopt);
    for (std::size_t row = window.first; row < window.end; ++row) add_row(window.t(row), row);
    const std::size_t last = window.end - 1;
    const double ends_at = window.t(last);
    const double interval = last == 0 ? 0
                                      : std::max(log.time[last] - log.time[last - 1],
                                                 (log.time[last] - log.time[0]) / static_cast<double>(last));
    if (ends_at < window.duration && window.duration - ends_at <= 1.5 * interval) {
      add_row(window.duration, last);
    } else if (ends_at < window.duration) {
      add_row(std::max(ends_at + 1e-6 * interval, 0.0), std::nullopt);
    }
    for (int i = 0; i < model::table_padding; ++i) add_row(expr::infinity, std::nullopt);
    return table;
  }

  /// A replayed value at every row of a log.
  [[nodiscard]] std::vector<double> logged_values(const std::string& name,
                                                  const measure::Columns& columns) const {
    if (const model::Channel* channel = find_named(recorded.channels, name))
      return columns.evaluate(channel->is);
    throw InputError(model.where, fmt::format("'{}' is to be replayed, but no channel stands for it", name),
                     "add it to [bench.channels]");
  }

  void measure_logs(std::span<const bench::Recording> runs, const RecordedOptions& options, Job job,
                    std::vector<Outputs>& outputs) const;
  void measure_table(const bench::Recording& run, Job job, Outputs& outputs) const;

  const spec::Model model;
  const Request request;
  const std::vector<model::Logged> logged;
  const model::RecordedSystem recorded;
  /// Of the ticks that samples are put on, where they are replayed or matched. Measures alone keep the
  /// stamps.
  const std::vector<double> periods;
  const Engine engine;
  std::vector<std::string> notes;
};

void Recorded::Compiled::measure_logs(std::span<const bench::Recording> runs, const RecordedOptions& options,
                                      Job job, std::vector<Outputs>& outputs) const {
  constexpr std::size_t most_held = 1U << 22U;  // Numbers in the tables of one job.
  const Eigen::Index rows = job.rows->values.rows();
  job.rows_each = recorded.columns_vary ? 1 : rows;
  job.sample_times = options.sample_times;
  std::vector<std::vector<double>> tables;
  std::size_t held = 0;
  double done = 0;
  const auto flush = [&] {
    const double share = static_cast<double>(job.runs()) / static_cast<double>(rows * std::ssize(runs));
    job.progress = options.progress.part("measuring the bench", done, done + share);
    engine.run(job);
    done += share;
    job.batches.clear();
    tables.clear();
    held = 0;
  };
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].time.empty()) {
      throw InputError(model.where, fmt::format("the bench run '{}' has no time", runs[i].name),
                       "import it with " + text::option("time") + " or " + text::option("rate"));
    }
    engine.shape(outputs[i], rows, job);
    const Window window(runs[i], options, periods);
    for (Eigen::Index row = 0; row < rows; row += job.rows_each) {
      held += tables.emplace_back(table(runs[i], window, row_of(*job.rows, row))).size();
      job.batches.push_back({&outputs[i], row, window.duration, tables.back().data()});
      if (held > most_held) flush();
    }
  }
  if (!job.batches.empty()) flush();
}

/// Each row of a static model's table is a run. Its probes are a sample, and the measures are means over the
/// table.
void Recorded::Compiled::measure_table(const bench::Recording& run, Job job, Outputs& outputs) const {
  static constexpr double once[] = {0};
  const Eigen::Index rows = job.rows->values.rows();
  const std::size_t width = recorded.tabled.size() + 1;
  const Window window(run, {});
  job.rows_each = recorded.columns_vary ? 1 : rows;
  job.sample_times = once;
  std::vector<std::vector<double>> tables;
  for (Eigen::Index row = 0; row < rows; row += job.rows_each)
    tables.push_back(table(run, window, row_of(*job.rows, row)));
  std::vector<Outputs> each(tables.empty() ? 0 : tables[0].size() / width);
  for (std::size_t i = 0; i < each.size(); ++i) {
    engine.shape(each[i], rows, job);
    for (Eigen::Index k = 0; k < std::ssize(tables); ++k)
      job.batches.push_back({&each[i], k, 0, &tables[k][i * width]});
  }
  engine.run(job);

  engine.shape(outputs, rows, job);
  outputs.status.assign(rows, Status::finished);
  outputs.measures.setZero();
  for (Eigen::MatrixXd& samples : outputs.samples) samples.resize(std::ssize(each), rows);
  for (Eigen::Index i = 0; i < std::ssize(each); ++i) {
    outputs.measures += each[i].measures;
    for (std::size_t probe = 0; probe < outputs.samples.size(); ++probe)
      outputs.samples[probe].row(i) = each[i].samples[probe];
  }
  outputs.measures /= static_cast<double>(each.size());
  outputs.unrecorded = outputs.measures.array().isNaN();
}

Recorded::Recorded(const spec::Model& model, const Request& request, std::span<const bench::Recording> runs)
    : compiled_(std::make_shared<const Compiled>(model, request, runs)) {}

bool Recorded::has_measure(std::size_t measure) const { return compiled_->recorded.has_measure[measure]; }
bool Recorded::observes(std::size_t measure) const {
  return has_measure(measure) && compiled_->recorded.measure_observed[measure];
}
bool Recorded::has_probe(std::size_t probe) const { return compiled_->recorded.has_probe[probe]; }
bool Recorded::depends_on_inputs(std::size_t measure) const {
  return compiled_->recorded.measure_varies[measure];
}
const std::vector<std::string>& Recorded::notes() const { return compiled_->notes; }

std::vector<Outputs> Recorded::measure(std::span<const bench::Recording> runs, const Rows& rows,
                                       const RecordedOptions& options) const {
  if (capabilities(compiled_->model).distributable && !runs.empty() && worth_spreading(rows)) {
    const Order order{.model = compiled_->model,
                      .request = compiled_->request,
                      .channels = {names_and_units(compiled_->logged)},
                      .logs = {runs.begin(), runs.end()},
                      .clock = options.clock,
                      .from = options.from,
                      .duration = options.duration,
                      .threads = options.threads,
                      .sample_times = options.sample_times,
                      .mark_probes = options.mark_probes};
    return spread(order, rows, [&](const Rows& share) { return measure(runs, share, options); });
  }
  std::vector<Outputs> outputs(runs.size());
  const Job job{.rows = &rows,
                .threads = options.threads,
                .mark_probes = options.mark_probes,
                .progress = options.progress};
  if (compiled_->recorded.system.is_static) {
    for (std::size_t i = 0; i < runs.size(); ++i) compiled_->measure_table(runs[i], job, outputs[i]);
  } else {
    compiled_->measure_logs(runs, options, job, outputs);
  }
  return outputs;
}

Outputs Recorded::measure_each(std::span<const bench::Recording> logs, const Rows& rows,
                               const RunOptions& options, Eigen::MatrixXd* scales) const {
  Job job{.rows = &rows,
          .rows_each = 1,
          .threads = options.threads,
          .sample_times = options.sample_times,
          .mark_probes = options.mark_probes,
          .progress = {.cancel = options.progress.cancel},
          .scales = scales,
          .moments = options.instants};
  Outputs outputs;
  compiled_->engine.shape(outputs, std::ssize(logs), job);
  std::vector<std::vector<double>> tables(logs.size());
  job.batches.resize(logs.size());
  parallel_for(logs.size(), options.threads, [&](std::size_t i) {
    const auto row = static_cast<Eigen::Index>(i);
    tables[i] = compiled_->table(
        logs[i], {logs[i], {.clock = spec::Clock::log, .duration = options.duration}}, row_of(rows, row));
    job.batches[i] = {&outputs, row, options.duration, tables[i].data()};
  });
  compiled_->engine.run(job);
  return outputs;
}

ChannelLog Recorded::channel_log(const bench::Recording& run, const Rows& rows,
                                 const RecordedOptions& options) const {
  const Compiled& own = *compiled_;
  const Window window(run, options, own.periods);
  const Window on_ticks(run, options, tick_periods(own.model));
  const std::vector<double> inputs = row_of(rows, 0);
  const measure::Columns columns(own.recorded, run, inputs, window.times);
  ChannelLog made{.log = {.name = run.name, .sampled = bench::Sampled::at_stamps}};
  for (std::size_t row = window.first; row < window.end; ++row) {
    made.log.time.push_back(window.t(row));
    made.instants.push_back(on_ticks.t(row));
  }
  for (const model::Channel& channel : own.recorded.channels) {
    std::vector<double> values = columns.evaluate(channel.is);
    std::vector<measure::Blur>& blurs = made.blurs.emplace_back();
    if (!has_named(own.request.replay, channel.name)) blurs = columns.blurs(channel.is);
    if (std::ranges::any_of(blurs, &measure::Blur::is_mean)) {
      std::vector<double> sharp =
          measure::Columns(own.recorded, run, inputs, window.times, true).evaluate(channel.is);
      if (blurs_into(sharp, blurs, window.times, values)) {
        values = std::move(sharp);
      } else {
        std::erase_if(blurs, std::mem_fn(&measure::Blur::is_mean));
      }
    }
    if (!run.time.empty()) {
      values.resize(window.end);
      values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(window.first));
    }
    made.log.channels.push_back({channel.name, std::move(values)});
  }
  return made;
}

Replay Recorded::replay(const bench::Recording& run, const Rows& rows, const RecordedOptions& options) const {
  const Compiled& own = *compiled_;
  const Window window(run, options, own.periods);
  const std::vector<double> inputs = row_of(rows, 0);
  const measure::Columns columns(own.recorded, run, inputs, window.times);
  std::vector<double> times;
  if (window.has_lead_in()) times.push_back(0);
  const std::size_t lead = times.size();
  for (std::size_t row = window.first; row < window.end; ++row) times.push_back(std::max(window.t(row), 0.0));
  std::vector<Intersample> ways(own.request.replay.size());
  std::ranges::transform(own.request.replay, ways.begin(), &Replayed::way);
  Replay replay = Replay::at_times(std::move(times), ways);
  for (std::size_t i = 0; i < ways.size(); ++i) {
    const std::string& name = own.request.replay[i].name;
    const std::vector<double> values = own.logged_values(name, columns);
    if (std::ranges::none_of(std::span(values).subspan(window.first),
                             [](double value) { return std::isfinite(value); })) {
      throw InputError(own.model.where,
                       fmt::format("the bench run '{}' has nothing to replay as '{}'", run.name, name),
                       "leave that run out of the setup");
    }
    if (lead > 0) replay.set(0, i, {{find_named(own.model.held, name)->quantity.value}});
    const std::vector<measure::RowPolynomial> curve = measure::between_samples(columns[0], values, ways[i]);
    for (std::size_t row = window.first; row < window.end; ++row)
      replay.set(lead + row - window.first, i, curve[row].from(std::max(-columns[0][row], 0.0)));
  }
  return replay;
}

std::vector<double> Recorded::replayed_samples(const std::string& name, const bench::Recording& run,
                                               const Rows& rows, const RecordedOptions& options) const {
  const Window window(run, options, compiled_->periods);
  const std::vector<double> inputs = row_of(rows, 0);
  const std::vector<double> values =
      compiled_->logged_values(name, {compiled_->recorded, run, inputs, window.times});
  std::vector<double> samples;
  std::ranges::copy_if(std::span(values).subspan(window.first, window.end - window.first),
                       std::back_inserter(samples), [](double value) { return std::isfinite(value); });
  return samples;
}

double Recorded::duration(const bench::Recording& run, const RecordedOptions& options) const {
  // Probes must not change how long a run is.
  if (compiled_->request.replay.empty()) return Window(run, options).duration;
  return Window(run, options, compiled_->periods).duration;
}

bool Recorded::has_lead_in(const bench::Recording& run, const RecordedOptions& options) const {
  return Window(run, options, compiled_->periods).has_lead_in();
}

std::vector<double> Recorded::sample_times(const bench::Recording& run,
                                           const RecordedOptions& options) const {
  const Window window(run, options, compiled_->periods);
  std::vector<double> times;
  for (std::size_t row = window.first; row < window.end; ++row) {
    const double time = window.t(row);
    if (time >= 0 && time <= window.duration) times.push_back(time);
  }
  return times;
}

}  // namespace uq::ensemble
