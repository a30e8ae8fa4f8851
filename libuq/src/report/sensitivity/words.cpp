#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/figures/shares.hpp"
#include "report/sensitivity/sensitivity.hpp"

namespace uq::report {
namespace {

using Kind = results::MeasureSensitivity::Kind;
using results::MeasureSensitivity;

constexpr double rough_width = 0.15;  // A wider interval is worth a remark.

double width(const Estimate& share) { return share.high - share.low; }

/// In per cent, to the digit that the interval allows.
std::string points(double share, double width) {
  const int decimals = width < 0.01 && share != 0 && share != 1 ? 1 : 0;
  const double steps = decimals == 1 ? 10 : 1;
  return fmt::format("{:.{}f}", std::round(100 * share * steps) / steps + 0.0, decimals);
}

std::string in_percent(const Estimate& share) { return points(share.value, width(share)) + " %"; }

std::string with_range(const Estimate& share) {
  if (std::isnan(share.value)) return "";
  if (width(share) < 5e-4) return in_percent(share);
  return fmt::format("{} ({} to {})", in_percent(share), points(share.low, width(share)),
                     points(share.high, width(share)));
}

/// "`y`", or "the absence of `y`".
std::string subject(const MeasureSensitivity& measure) {
  return (measure.kind == Kind::sometimes_absent ? "the absence of " : "") + code(measure.name);
}

/// The fewest sources that hold four fifths of the variance, three at most.
std::vector<std::size_t> leaders(const MeasureSensitivity& measure) {
  std::vector<std::size_t> order = by_size(measure.indices.shapley);
  double held = 0;
  std::size_t count = 0;
  while (count < std::min<std::size_t>(order.size(), 3) && held < 0.8)
    held += measure.indices.shapley[order[count++]].value;
  order.resize(count);
  return order;
}

/// What a measure with no indices does, after its name.
std::string plain_fact(const MeasureSensitivity& measure) {
  if (measure.kind == Kind::always_absent) return "is absent in every run";
  if (measure.kind == Kind::solver_error) return "varies by little more than the solver's error";
  if (measure.kind == Kind::constant) return "is the same in every run";
  return "varies too rarely to share out; use more machines";
}

/// The parameter whose halving helps most, if any surely helps.
std::optional<std::size_t> best_to_measure(const MeasureSensitivity& measure) {
  const std::vector<std::size_t> order = by_size(measure.narrowing);
  if (order.empty() || !(measure.narrowing[order.front()].low > 0)) return std::nullopt;
  return order.front();
}

std::string headline(const results::Sensitivity& sensitivity,
                     const std::vector<const MeasureSensitivity*>& shared) {
  std::vector<std::size_t> leads(sensitivity.sources.size());
  for (const MeasureSensitivity* measure : shared) ++leads[leaders(*measure).front()];
  const auto most = std::ranges::max_element(leads);
  return fmt::format("**{}** matters most: it is the largest source of variance in {} {} measures that vary.",
                     sensitivity.sources[most - leads.begin()],
                     *most == shared.size() ? "all" : fmt::format("{} of the", *most), shared.size());
}

std::vector<std::string> idle_sources(const results::Sensitivity& sensitivity,
                                      const std::vector<const MeasureSensitivity*>& shared) {
  std::vector<std::string> idle;
  for (std::size_t source = 0; source < sensitivity.sources.size(); ++source) {
    const auto small = [&](const MeasureSensitivity* m) {
      return m->indices.shapley[source].high < idle_share;
    };
    if (std::ranges::all_of(shared, small)) idle.push_back(code(sensitivity.sources[source]));
  }
  return idle;
}

std::vector<std::string> rough_measures(const std::vector<const MeasureSensitivity*>& shared) {
  std::vector<std::string> rough;
  for (const MeasureSensitivity* measure : shared) {
    if (std::ranges::any_of(measure->indices.shapley,
                            [](const Estimate& share) { return width(share) > rough_width; })) {
      rough.push_back(subject(*measure));
    }
  }
  return rough;
}

Table leaders_table(const results::Sensitivity& sensitivity) {
  Table table{.columns = {"measure", "sd", "variance from", "halve the spread of", "narrower by"}};
  for (const MeasureSensitivity& measure : sensitivity.measures) {
    if (measure.indices.shapley.empty()) continue;
    std::vector<std::string> parts;
    for (const std::size_t source : leaders(measure)) {
      parts.push_back(sensitivity.sources[source] + " " + in_percent(measure.indices.shapley[source]));
    }
    const std::optional<std::size_t> best = best_to_measure(measure);
    const bool absent = measure.kind == Kind::sometimes_absent;
    table.rows.push_back(
        {measure.name + (absent ? " (absent)" : ""),
         absent || measure.yes_or_no ? "" : spoken(measure.sd, results::undefined, measure.display),
         fmt::format("{}", fmt::join(parts, ", ")), best ? sensitivity.parameters[*best].name : "",
         best ? in_percent(measure.narrowing[*best]) : ""});
  }
  return table;
}

}  // namespace

std::vector<std::size_t> by_size(const std::vector<Estimate>& estimates) {
  return largest(Eigen::VectorXd::NullaryExpr(std::ssize(estimates),
                                              [&](Eigen::Index i) { return estimates[i].value; }));
}

std::string subtitle(const results::Sensitivity& sensitivity) {
  return fmt::format("{} of variance, a base sample of {}, {} in all{}",
                     counted(sensitivity.sources.size(), "source"), counted(sensitivity.machines, "machine"),
                     counted(sensitivity.evaluations, "run"),
                     sensitivity.setup.empty() ? "" : ", in the setup " + sensitivity.setup);
}

std::string measure_sentence(const results::Sensitivity& sensitivity, const MeasureSensitivity& measure) {
  if (measure.indices.shapley.empty()) return fmt::format("{} {}.", code(measure.name), plain_fact(measure));
  std::vector<std::string> parts;
  for (const std::size_t source : leaders(measure)) {
    parts.push_back(fmt::format("{} ({})", code(sensitivity.sources[source]),
                                in_percent(measure.indices.shapley[source])));
  }
  std::string text = fmt::format("The variance of {} comes {}from {}.", subject(measure),
                                 parts.size() < sensitivity.sources.size() ? "mainly " : "", listed(parts));
  if (measure.kind == Kind::sometimes_absent)
    text += fmt::format(" It is absent in {} of runs.", percent(measure.absent));
  if (const std::optional<std::size_t> best = best_to_measure(measure)) {
    text += fmt::format(" Knowing {} twice as well would make the prediction {} narrower.",
                        code(sensitivity.parameters[*best].name), in_percent(measure.narrowing[*best]));
  }
  return text;
}

std::vector<Finding> findings(const results::Sensitivity& sensitivity) {
  constexpr std::size_t most_sentences = 3;
  std::vector<const MeasureSensitivity*> shared;
  for (const MeasureSensitivity& measure : sensitivity.measures) {
    if (!measure.indices.shapley.empty()) shared.push_back(&measure);
  }
  std::vector<Finding> found;
  if (shared.size() > 1) found.push_back({headline(sensitivity, shared)});
  for (std::size_t i = 0; i < std::min(shared.size(), most_sentences); ++i)
    found.push_back({measure_sentence(sensitivity, *shared[i])});
  if (const auto idle = idle_sources(sensitivity, shared); !shared.empty() && !idle.empty()) {
    const bool everywhere = sensitivity.place.empty();
    found.push_back({fmt::format("{} hardly matter{}{}: under {} of any measure's variance.",
                                 listed(idle, short_list), idle.size() == 1 ? "s" : "",
                                 everywhere ? "" : " " + sensitivity.place, percent(idle_share)),
                     everywhere ? Tone::good : Tone::plain});
  }
  for (const MeasureSensitivity& measure : sensitivity.measures) {
    if (measure.indices.shapley.empty()) found.push_back({measure_sentence(sensitivity, measure)});
  }
  if (const auto rough = rough_measures(shared); !rough.empty()) {
    found.push_back(
        caveat(FindingCode::rough,
               fmt::format("The shares of {} are rough. {} machines would about halve their intervals.",
                           listed(rough, short_list), 4 * sensitivity.machines)));
  }
  for (const std::string& warning : sensitivity.warnings)
    found.push_back(caveat(FindingCode::warning, warning));
  return found;
}

Table indices_table(const results::Sensitivity& sensitivity, const MeasureSensitivity& measure) {
  Table table{
      .title = "Every index of " + measure.name,
      .columns = {"source", "Shapley effect", "first order", "total", "narrower if halved"},
      .caption =
          "Shares of the variance, with 95 % intervals. Correlated parameters have Sobol indices as one."};
  const auto estimate = [](const std::vector<Estimate>& estimates, std::size_t place) {
    return place < estimates.size() ? with_range(estimates[place]) : "";
  };
  const auto add_row = [&](const std::string& name) {
    const std::size_t source = std::ranges::find(sensitivity.sources, name) - sensitivity.sources.begin();
    const std::size_t group = std::ranges::find(sensitivity.groups, name) - sensitivity.groups.begin();
    const std::size_t parameter = std::ranges::find(sensitivity.parameters, name, &results::Named::name) -
                                  sensitivity.parameters.begin();
    table.rows.push_back({name, estimate(measure.indices.shapley, source),
                          estimate(measure.indices.first, group), estimate(measure.indices.total, group),
                          estimate(measure.narrowing, parameter)});
  };
  for (const std::size_t source : by_size(measure.indices.shapley)) add_row(sensitivity.sources[source]);
  for (const std::string& group : sensitivity.groups) {
    if (std::ranges::count(sensitivity.sources, group) == 0) add_row(group);
  }
  return table;
}

std::string terminal_text(const results::Sensitivity& sensitivity, const Terminal& terminal) {
  const auto has_indices = [](const results::MeasureSensitivity& measure) {
    return !measure.indices.shapley.empty();
  };
  const auto count = std::ranges::count_if(sensitivity.measures, has_indices);
  std::string text = terminal.heading(sensitivity.title, subtitle(sensitivity)) + "\n";
  if (count == 1) {
    text +=
        terminal.table(indices_table(sensitivity, *std::ranges::find_if(sensitivity.measures, has_indices))) +
        "\n";
  } else if (count > 1) {
    text += terminal.table(leaders_table(sensitivity)) + "\n";
  }
  return text + terminal.findings(findings(sensitivity));
}

}  // namespace uq::report
