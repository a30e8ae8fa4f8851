#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/document/numbers.hpp"
#include "report/document/scenario_words.hpp"
#include "report/risk/risk.hpp"

namespace uq::report {
namespace {

/// Each probability and its limit on one logarithmic axis.
Figure limits_figure(const results::Risk& risk) {
  double least = 0.1;
  const std::vector<RiskRow> rows = risk_rows(risk);
  for (const RiskRow& entry : rows) {
    const results::RequirementRisk& requirement = *entry.requirement;
    for (const double p :
         {requirement.failure.at_least, requirement.failure.at_most, 1 - requirement.share}) {
      if (p > 0) least = std::min(least, p);
    }
  }
  const double left = std::pow(10.0, std::floor(std::log10(least) - 0.5));
  Chart chart{.x = {.label = "probability of failure", .log = true, .min = left, .max = 1}};
  for (const RiskRow& entry : rows) {
    const results::RequirementRisk& requirement = *entry.requirement;
    const results::Probability& failure = requirement.failure;
    const Numbers row{static_cast<double>(chart.y.categories.size())};
    const Ink ink = ink_of(tone_of(requirement.outcome));
    const std::string verdict{results::name(requirement.outcome)};
    chart.y.categories.push_back(entry.label);
    chart.layers.push_back({.mark = Mark::interval,
                            .name = verdict,
                            .ink = ink,
                            .weight = Weight::strong,
                            .x = {std::max(failure.at_least, left)},
                            .x2 = {std::max(failure.at_most, left)},
                            .y = row});
    if (failure.value > 0)
      chart.layers.push_back({.mark = Mark::points, .ink = ink, .x = {failure.value}, .y = row});
    chart.layers.push_back({.mark = Mark::points,
                            .name = "the most that may fail",
                            .ink = Ink::neutral,
                            .weight = Weight::strong,
                            .shape = Shape::tick,
                            .x = {1 - requirement.share},
                            .y = row});
  }
  return {.title = "How often each requirement fails",
          .charts = {std::move(chart)},
          .caption =
              "Strokes join the one-sided 95 % bounds, which give the verdict. One that runs off the left "
              "has no lower bound."};
}

Chart pair_chart(const results::Risk& risk, const results::RequirementRisk& requirement, Eigen::Index x,
                 Eigen::Index y) {
  constexpr Eigen::Index most_points = 500;
  const auto cloud = [&](const Eigen::MatrixXd& machines, const char* name, Ink ink) {
    const Eigen::Index shown = std::min(machines.rows(), most_points);
    return Layer{.mark = Mark::points,
                 .name = name,
                 .ink = ink,
                 .weight = Weight::faint,
                 .x = numbers_of(machines.col(x).head(shown)),
                 .y = numbers_of(machines.col(y).head(shown))};
  };
  const Eigen::RowVectorXd& likeliest = requirement.likeliest->parameters;
  return {.x = axis_of(risk.parameters[x].name, risk.parameters[x].display),
          .y = axis_of(risk.parameters[y].name, risk.parameters[y].display),
          .layers = {cloud(risk.ordinary, "all machines", Ink::model),
                     cloud(requirement.failures, "failing machines", Ink::bad),
                     {.mark = Mark::points,
                      .name = "the likeliest",
                      .ink = Ink::bench,
                      .weight = Weight::strong,
                      .shape = Shape::diamond,
                      .x = {likeliest[x]},
                      .y = {likeliest[y]}}}};
}

Chart single_chart(const results::Risk& risk, const results::RequirementRisk& requirement) {
  Layer all = histogram(numbers_of(risk.ordinary.col(0)));
  Layer failing = histogram(numbers_of(requirement.failures.col(0)));
  all.name = "all machines";
  failing.name = "failing machines";
  failing.ink = Ink::bad;
  return {.x = axis_of(risk.parameters[0].name, risk.parameters[0].display),
          .y = {.hidden = true},
          .layers = {all, failing}};
}

Figure regions_figure(const results::Risk& risk, const results::RequirementRisk& requirement) {
  Figure figure{
      .title = "Where the failing machines lie",
      .caption =
          "In the parameters that set them apart most. The failing machines are a sample of their own, "
          "so how many are shown says nothing of how common they are."};
  const auto leading = [&](std::size_t rank) {
    return static_cast<Eigen::Index>(requirement.traits[rank].parameter);
  };
  if (requirement.traits.size() == 1) figure.charts.push_back(single_chart(risk, requirement));
  for (std::size_t rank = 1; rank < std::min<std::size_t>(requirement.traits.size(), 3); ++rank) {
    figure.charts.push_back(pair_chart(risk, requirement, leading(0), leading(rank)));
  }
  return figure;
}

Table traits_table(const results::Risk& risk, const results::RequirementRisk& requirement) {
  Table table{
      .title = "The parameters of the failing machines",
      .columns = {"parameter", "median of all", "median of failing", "90 % of failing", "shift",
                  "the likeliest"},
      .caption =
          "The shift is the mean normal score of the failing machines: for a normal parameter, how many sd "
          "they lie from its mean."};
  for (const results::Trait& trait : requirement.traits) {
    const auto& [name, display] = risk.parameters[trait.parameter];
    const auto i = static_cast<Eigen::Index>(trait.parameter);
    table.rows.push_back(
        {name, amount(requirement.typical.parameters[i], display, 4), amount(trait.median, display, 4),
         significant(display.value(trait.low), 4) + " to " + significant(display.value(trait.high), 4),
         fmt::format("{:+.1f}", trait.shift), amount(requirement.likeliest->parameters[i], display, 4)});
  }
  return table;
}

Figure likeliest_figure(const results::Risk& risk, const results::RequirementRisk& requirement) {
  const results::Witness& likeliest = *requirement.likeliest;
  Figure figure{.title = "The likeliest failing machine, beside the median one",
                .caption = "The median machine has every parameter at its median."};
  for (Eigen::Index state = 0; state < std::ssize(risk.states); ++state) {
    figure.charts.push_back({.x = axis_of("time", risk.time),
                             .y = axis_of(risk.states[state].name, risk.states[state].display),
                             .layers = {{.name = "the median machine",
                                         .x = requirement.times,
                                         .y = numbers_of(requirement.typical.traces.col(state))},
                                        {.name = "the likeliest to fail",
                                         .ink = Ink::bad,
                                         .x = requirement.times,
                                         .y = numbers_of(likeliest.traces.col(state))}}});
  }
  return figure;
}

Table likeliest_table(const results::RequirementRisk& requirement) {
  const results::Witness& likeliest = *requirement.likeliest;
  Table table{.title = "Its measures", .columns = {"measure", "the median machine", "the likeliest to fail"}};
  for (Eigen::Index i = 0; i < std::ssize(requirement.measures); ++i) {
    const auto shown = [&](double value) {
      return std::isnan(value) ? "absent" : amount(value, requirement.measures[i].display, 4);
    };
    table.rows.push_back(
        {requirement.measures[i].name, shown(requirement.typical.measures[i]), shown(likeliest.measures[i])});
  }
  return table;
}

Section requirement_section(const results::Risk& risk, const results::RequirementRisk& requirement) {
  Section section{requirement.name, {Code{requirement.holds}, Paragraph{method(risk, requirement)}}};
  if (requirement.scenarios.doubts.move_figure)
    section.add(
        Paragraph{"The figure and the machines here are of the runs as simulated. The bounds allow for what "
                  "may differ from those."});
  if (requirement.scenarios.count() > 1 && requirement.likeliest) {
    section.add(
        Paragraph{fmt::format("All that follows is of the worst scenario: {}.",
                              place_of(requirement.scenarios.worst, risk.axes, risk.setups.size() > 1))});
  }
  if (!requirement.likeliest) return section;
  if (std::string common = common_traits(risk, requirement); !common.empty()) {
    section.add(Paragraph{std::move(common)});
    section.add(regions_figure(risk, requirement));
    section.add(traits_table(risk, requirement));
  }
  section.add(Paragraph{
      std::string("This runs the **likeliest** failing machine: the one found nearest to the medians, "
                  "in normal scores") +
      (risk.noise ? ", counting how unlikely its noise has to be." : ".")});
  section.add(Code{trace_command(risk.provenance, risk, requirement)});
  section.add(likeliest_figure(risk, requirement));
  section.add(likeliest_table(requirement));
  return section;
}

}  // namespace

Document page(const results::Risk& risk, const spec::Model& /*model*/) {
  Document document{.kind = "Risk",
                    .title = risk.title,
                    .subtitle = subtitle(risk),
                    .findings = findings(risk),
                    .sections = {{"The verdicts", {limits_figure(risk), verdicts_table(risk)}}},
                    .provenance = risk.provenance,
                    .facts = {{"Precision aimed at", percent(risk.precision)},
                              {"Tolerance", fmt::format("{:g}", risk.tolerance)}}};
  for (const results::RequirementRisk* requirement : results::worst_first(risk.requirements))
    document.sections.push_back(requirement_section(risk, *requirement));
  return document;
}

}  // namespace uq::report
