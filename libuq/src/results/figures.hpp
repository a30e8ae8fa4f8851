#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/figure_kinds.hpp"
#include "results/estimates.hpp"

// The numbers behind a report's pictures. Everything is SI, and NaN is a gap.
namespace uq::results {

using Series = std::vector<double>;

/// What the file says of a figure. Where it is silent, the page finds words.
struct Heading {
  std::string title;
  std::string caption;
  std::string setup;
};

struct Scale {
  std::string label;
  Display display;
  std::optional<double> min;
  std::optional<double> max;
};

/// A simulated run that a picture shows.
struct Realisation {
  struct Draw {
    std::string name;
    double value = 0;
    Display display;
  };
  std::string variant;
  std::string setup;
  std::uint64_t machine = 0;
  std::uint32_t run = 0;
  std::size_t point = 0;  // Of a sweep.
  std::vector<Draw> draws;
};

/// A part of the drawing. Each of its numbers has one value, or one for each pose.
struct Part {
  PartKind kind = PartKind::link;
  std::string label;
  std::vector<Series> numbers;
};

/// The share of each cell of an even grid in which a condition holds, row by row.
struct Region {
  Series x;
  Series y;
  Series cover;
};

/// Runs as they move: traces, bands, a phase plot, a film or one pose.
struct Motion {
  struct Run {
    std::string name;            // Of a bench run.
    int realisation = -1;        // Of a simulated one.
    std::vector<Series> values;  // One a scale, at each of `time`.
    std::vector<Series> marks;   // One a mark: its time, then each scale there.
    std::vector<Series> logged;  // If its log has few rows: their times, then each scale.
    Series shaded;               // The condition, 0 or 1, at each of `time`.
    Series slow;
    std::vector<Part> parts;
  };
  /// The runs of the base or of a variant.
  struct Ensemble {
    std::string variant;
    std::vector<Run> runs;
    std::vector<std::array<Series, 5>> bands;  // One a scale: 2.5, 25, 50, 75 and 97.5 %.
  };
  /// One point of a sweep, or the whole figure.
  struct Panel {
    std::vector<Realisation::Draw> point;
    std::vector<Ensemble> ensembles;
  };
  /// Of the runs that the figure was made from.
  struct RunCounts {
    std::size_t taken = 0;
    std::size_t failed = 0;      // Left out.
    std::size_t unmirrored = 0;  // Left out, as the mirror has no value.
    std::size_t unrecorded = 0;  // Left out, as the log has none of what is shown.
    std::size_t of = 0;          // How many there are in the study.
  };

  FigureKind kind = FigureKind::traces;
  Heading heading;
  Series time;
  Display time_display;
  std::vector<Scale> scales;          // Those against time, then the two of the plane, if there is one.
  std::vector<std::string> too_fast;  // The labels of those that swing between the times.
  std::size_t traces = 0;
  std::vector<Panel> panels;
  std::vector<Run> bench;
  RunCounts machines;
  RunCounts bench_runs;
  std::optional<Region> region;  // Where `shade` holds, if the plane is one of states.
  std::vector<std::string> marks;
  std::string mirror;
  std::string shade;
  std::string slow;
};

struct Path {
  Series x;
  Series y;
};

struct Equilibrium {
  /// By the eigenvalues of the Jacobian. `degenerate` has one at zero, which leaves the question open.
  enum class Kind : std::uint8_t { centre, stable, unstable, saddle, degenerate };
  Kind kind = Kind::degenerate;
  double x = 0;
  double y = 0;
  std::vector<std::complex<double>> eigenvalues;  // Greatest real part first.
};

/// The rates of two states at the points of a grid.
struct Field {
  Path at;
  Path rate;
};

/// The plane of two states, with the other states and all held values at their starts.
struct Plane {
  /// The base, or a variant with other dynamics.
  struct Panel {
    std::string variant;
    Field field;
    Path path;                            // From the model's own start.
    std::vector<Equilibrium> equilibria;  // Those in view.
    std::vector<Path> separatrices;       // They lead into a saddle.

    std::vector<Path> flows;               // Sampled at `flow_time` while they are in view.
    Path posed;                            // Where the machine is drawn.
    std::vector<std::vector<Part>> poses;  // There, then moments earlier.
    std::optional<Region> region;
  };

  FigureKind kind = FigureKind::field;  // Or `portrait` or `poses`.
  Heading heading;
  Scale x;  // Both have their limits.
  Scale y;
  std::vector<Panel> panels;
  Series flow_time;
  Display time_display;
  double crossing_time = 0;  // About how long a point takes to cross the view.
  std::string shade;
  bool varied = false;    // Some parameters are drawn or swept.
  bool slice = false;     // The model has other states.
  bool changing = false;  // Its rates depend on time, or events change it, so the field is that of t = 0.
};

/// Fixed steps beside the accurate path.
struct Stepping {
  struct Track {
    std::string stepper;
    double step = 0;  // 0 for the accurate one.
    Series time;
    Path path;
    Series energy;
    double error = 0;  // The greatest in the plane, as a share of each state's size.
  };
  struct Convergence {
    std::string stepper;
    Series steps;  // Falling.
    Series errors;
    double order = undefined;  // Between the last two.
  };

  Heading heading;
  Scale x;
  Scale y;
  std::optional<Scale> energy;
  Display time_display;
  Field field;
  std::vector<Track> tracks;  // The accurate one first.
  std::vector<Convergence> convergence;
};

struct Ranges {
  struct Range {
    std::string name;
    Display display;
    double centre = 0;  // The median, or the tuned value.
    double low = 0;     // One sigma: the central 68 %.
    double high = 0;
    Path density;  // Scaled to a peak of 1. Empty if it is not drawn.
    std::optional<std::string> tuned;
  };
  Heading heading;
  std::vector<Range> ranges;
};

struct Pair {
  Heading heading;
  Scale x;
  Scale y;
  Path draws;
  std::vector<int> realisations;  // One a draw.
  std::array<Path, 2> contours;   // At one and two sigma.
  double correlation = 0;         // As stated.
};

/// A measure that is a sum of others.
struct Budget {
  struct Term {
    std::string measure;
    bool subtracted = false;
  };
  Heading heading;
  std::string total;
  std::vector<Term> terms;
};

using Picture = std::variant<Motion, Plane, Stepping, Ranges, Pair, Budget>;

struct Figures {
  std::vector<Picture> pictures;
  std::vector<Realisation> realisations;
};

}  // namespace uq::results
