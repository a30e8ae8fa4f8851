#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/recording.hpp"
#include "ensemble/simulator.hpp"
#include "measure/columns.hpp"

namespace uq::ensemble {

struct RecordedOptions {
  spec::Clock clock = spec::Clock::first_sample;
  double from = 0;                   // The time on that clock at which `t` is 0.
  std::optional<double> duration;    // Default: to the end of the log.
  std::vector<double> sample_times;  // Where probes are read, as `t`. For a static model, every row is.
  bool mark_probes = false;
  int threads = 0;
  Progress progress;
};

/// The rows of a bench run that count, as [bench.channels] makes them. A response lacks the means among its
/// `blurs`, so that its noise is still the sensor's.
struct ChannelLog {
  bench::Recording log;          // Its time is `t`, and it has each of the model's channels, by that name.
  std::vector<double> instants;  // When the rows were taken, if the stamps jitter about the model's ticks.
  std::vector<std::vector<measure::Blur>> blurs;  // For each channel.
};

/// A model's marks, measures and probes on bench runs, with `model.channels` standing in for its variables.
/// Immutable, cheap to copy and safe to share.
class Recorded {
 public:
  /// `runs` give the names and units of the file's channels. Throws `InputError`, also for a unit that does
  /// not fit.
  Recorded(const spec::Model& model, const Request& request, std::span<const bench::Recording> runs);

  /// Whether the channels can give this measure or probe at all. If not, it is for the model alone.
  [[nodiscard]] bool has_measure(std::size_t measure) const;
  [[nodiscard]] bool has_probe(std::size_t probe) const;

  /// Whether they give it, and it reads one of the rig's responses.
  [[nodiscard]] bool observes(std::size_t measure) const;

  /// Whether the bench's value of a measure depends on any of `Request::inputs`. If none does, one row
  /// serves.
  [[nodiscard]] bool depends_on_inputs(std::size_t measure) const;

  /// What the user should know about the data: channels taken for SI, angles that jump by a turn.
  [[nodiscard]] const std::vector<std::string>& notes() const;

  /// One `Outputs` for each of `runs`, with every row evaluated on it. Hand over many runs at once: they run
  /// in parallel.
  [[nodiscard]] std::vector<Outputs> measure(std::span<const bench::Recording> runs, const Rows& rows,
                                             const RecordedOptions& options) const;

  /// Row i on log i alone, whose time is `t`, as the outputs of a simulation. `scales` is as in `Job`.
  [[nodiscard]] Outputs measure_each(std::span<const bench::Recording> logs, const Rows& rows,
                                     const RunOptions& options, Eigen::MatrixXd* scales) const;

  /// With the parameters of the first row.
  [[nodiscard]] ChannelLog channel_log(const bench::Recording& run, const Rows& rows,
                                       const RecordedOptions& options) const;

  /// The values of `Request::replay` along a run, with the parameters of the first row. Until the log begins,
  /// each has its start.
  [[nodiscard]] Replay replay(const bench::Recording& run, const Rows& rows,
                              const RecordedOptions& options) const;

  /// The samples that one of those is made from, without the gaps.
  [[nodiscard]] std::vector<double> replayed_samples(const std::string& name, const bench::Recording& run,
                                                     const Rows& rows, const RecordedOptions& options) const;

  /// The times, as `t`, of the samples of a run that count.
  [[nodiscard]] std::vector<double> sample_times(const bench::Recording& run,
                                                 const RecordedOptions& options) const;
  /// That of the options, or else the `t` at which the log ends.
  [[nodiscard]] double duration(const bench::Recording& run, const RecordedOptions& options) const;
  /// Whether the log begins after `t` is 0.
  [[nodiscard]] bool has_lead_in(const bench::Recording& run, const RecordedOptions& options) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// The log's own time at which `t` is 0.
double origin_of(const bench::Recording& log, const RecordedOptions& options);

}  // namespace uq::ensemble
