#include <fmt/format.h>

#include <algorithm>

#include "report/document/numbers.hpp"
#include "report/document/trace_command.hpp"
#include "report/figures/figures.hpp"
#include "report/figures/shares.hpp"
#include "report/validate/validation.hpp"

namespace uq::report {
namespace {

constexpr std::size_t most_table_rows = 400;

void cut_long_tables(Section& section) {
  for (Block& block : section.blocks) {
    auto* table = std::get_if<Table>(&block);
    if (table == nullptr || table->rows.size() <= most_table_rows) continue;
    table->caption += fmt::format(" These are the first {} of {}; `summary.json` has them all.",
                                  most_table_rows, counted(table->rows.size(), "row"));
    table->rows.resize(most_table_rows);
  }
}

Table retitled(Table table, const std::string& suffix) {
  table.title += ": " + suffix;
  return table;
}

class ValidationPage {
 public:
  ValidationPage(const results::Validation& validation, const results::Figures& figures,
                 const spec::Model& model)
      : validation_(validation), figures_(figures), equations_(typeset(model)) {}

  [[nodiscard]] Document document() const {
    const bool benched = std::ranges::any_of(validation_.setups, has_bench);
    Document document{.kind = benched ? "Validation report" : "Simulation report",
                      .title = validation_.title,
                      .subtitle = subtitle(validation_),
                      .findings = findings(validation_),
                      .subjects = subjects(),
                      .provenance = validation_.provenance,
                      .facts = facts()};
    const std::vector<Finding> seen = picture_findings();
    document.findings.insert(benched ? document.findings.end() : document.findings.begin(), seen.begin(),
                             seen.end());
    for (const results::Setup& setup : validation_.setups) {
      const Cases all = cases_of(validation_, setup.name);
      std::vector<Section> sections{motion(all), states(all), measures(all), variants(all), evidence(setup)};
      // With a bench the verdict is the news; without one, what the model does.
      if (has_bench(setup)) std::rotate(sections.begin(), sections.begin() + 2, sections.begin() + 3);
      for (Section& section : sections) {
        if (validation_.setups.size() > 1) section.title += ": " + setup.name;
        document.sections.push_back(std::move(section));
      }
    }
    document.sections.push_back(margins());
    document.sections.push_back({"The model", equations_});
    std::ranges::for_each(document.sections, cut_long_tables);
    return document;
  }

 private:
  static bool has_bench(const results::Setup& setup) { return !setup.bench_runs.empty(); }

  /// The pictures of one kind, of one setup if that is given.
  template <typename Kind>
  [[nodiscard]] std::vector<const Kind*> pictures(const results::Setup* setup = nullptr) const {
    std::vector<const Kind*> found;
    for (const results::Picture& picture : figures_.pictures) {
      const auto* wanted = std::get_if<Kind>(&picture);
      if (wanted != nullptr && (setup == nullptr || wanted->heading.setup == setup->name))
        found.push_back(wanted);
    }
    return found;
  }

  /// What the planes and the stepping study show, which no measure says.
  [[nodiscard]] std::vector<Finding> picture_findings() const {
    std::vector<Finding> found;
    if (const auto planes = pictures<results::Plane>(); !planes.empty()) {
      found = plane_findings(*fullest(planes), cases_of(validation_, fullest(planes)->heading.setup));
    }
    if (const auto studies = pictures<results::Stepping>(); !studies.empty())
      found.push_back(stepping_finding(*studies.front()));
    return found;
  }

  static const results::Plane* fullest(const std::vector<const results::Plane*>& planes) {
    return std::ranges::max(planes, {}, [](const results::Plane* plane) {
      return std::pair{plane->panels.size(), plane->panels[0].equilibria.size()};
    });
  }

  [[nodiscard]] Section measures(const Cases& all) const {
    const results::Setup& setup = *all[0].setup;
    if (!setup.sweep.axes.empty()) {
      Section section{"The sweep"};
      section.add(sweep_figure(all));
      section.add(sweep_table(setup));
      return section;
    }
    Section section{has_bench(setup) ? "The verdict" : "The measures"};
    if (setup.fitted) {
      section.add(
          Paragraph{"These runs were used for fitting, so agreement with them is **not validation**."});
    }
    section.add(offsets_figure(all));
    if (has_bench(setup) || validation_.random) section.add(distributions_figure(all));
    for (const auto* budget : pictures<results::Budget>(&setup)) section.add(budget_figure(*budget, setup));
    section.add(measures_table(setup));
    return section;
  }

  [[nodiscard]] Section motion(const Cases& all) const {
    Section section{"The motion"};
    for (const auto* motion : pictures<results::Motion>(all[0].setup)) {
      Figure figure = motion_figure(*motion, all);
      if (motion->kind == FigureKind::machine)
        figure.equations = std::get<Equations>(equations_.front()).lines;
      for (Equations::Line& line : figure.equations) line.note.clear();
      section.add(std::move(figure));
    }
    return section;
  }

  [[nodiscard]] Section states(const Cases& all) const {
    const std::vector<const results::Plane*> planes = pictures<results::Plane>(all[0].setup);
    Section section{planes.empty() ? "Stepping" : "Phase space"};
    for (const results::Plane* plane : planes) section.add(plane_figure(*plane, all));
    if (!planes.empty()) section.add(equilibria_table(*fullest(planes), all));
    for (const auto* stepping : pictures<results::Stepping>(all[0].setup)) {
      for (Block& block : stepping_blocks(*stepping)) section.add(std::move(block));
    }
    return section;
  }

  [[nodiscard]] Section variants(const Cases& all) const {
    Section section{"The variants"};
    const bool swept = !all[0].setup->sweep.axes.empty();
    if (all[0].setup == validation_.setups.data()) section.add(ranking());
    if (validation_.random && !swept) section.add(differences_figure(all));
    for (const Case& each : all) {
      if (each.variant.empty()) continue;
      section.add(retitled(swept ? sweep_table(*each.setup) : differences_table(*each.setup), each.name));
      if (has_bench(*each.setup) && !swept) section.add(retitled(measures_table(*each.setup), each.name));
    }
    return section;
  }

  [[nodiscard]] Table ranking() const {
    Table table{.title = "The variants, best first",
                .columns = {"variant", "disagreements", "score"},
                .caption =
                    "The score is the mean CRPS, each measure's relative to that of all the variants. Lower "
                    "is better."};
    for (const results::Rank& rank : validation_.ranking) {
      table.rows.push_back({rank.variant.empty() ? "base" : rank.variant, grouped(rank.disagreements),
                            significant(rank.score, 2)});
    }
    return table;
  }

  [[nodiscard]] static Section evidence(const results::Setup& setup) {
    Section section{"Further evidence"};
    section.add(evidence_table(setup));
    section.add(pooled_figure(setup));
    return section;
  }

  [[nodiscard]] Section margins() const {
    Section section{"The parameters"};
    for (const auto* ranges : pictures<results::Ranges>()) section.add(ranges_figure(*ranges));
    for (const auto* pair : pictures<results::Pair>()) section.add(pair_figure(*pair));
    section.add(ranking_figure(validation_.setups.front().drivers));
    Table table{.title = "Every parameter", .columns = {"parameter", "value", "95 % range", "source"}};
    for (const results::Parameter& parameter : validation_.parameters) {
      const bool drawn = !parameter.distribution.empty();
      const results::Display number{"", parameter.display.scale, parameter.display.offset};
      table.rows.push_back(
          {parameter.name, parameter.swept ? "" : amount(parameter.value, parameter.display, drawn ? 4 : 7),
           drawn ? amount(parameter.low, number, 4) + " to " + amount(parameter.high, number, 4) : "",
           drawn
               ? Cell{parameter.distribution + (parameter.per_run ? ", for each run" : ", for each machine")}
           : parameter.tuned ? Cell{"tuned", Tone::doubt}
                             : Cell{parameter.swept ? "swept" : "fixed"}});
    }
    if (validation_.random) table.caption = "A drawn parameter's value is its median.";
    section.add(std::move(table));
    return section;
  }

  [[nodiscard]] std::vector<Subject> subjects() const {
    std::vector<Subject> subjects;
    for (const results::Realisation& realisation : figures_.realisations) {
      Subject& subject =
          subjects.emplace_back(Subject{.name = fmt::format("Machine {}", realisation.machine)});
      if (!realisation.variant.empty()) subject.name += " of " + realisation.variant;
      for (const auto& draw : realisation.draws)
        subject.facts.emplace_back(draw.name, amount(draw.value, draw.display, 4));
      subject.command = trace_command(
          validation_.provenance,
          {realisation.variant, realisation.setup, realisation.machine, realisation.run, realisation.point});
    }
    return subjects;
  }

  [[nodiscard]] Facts facts() const {
    const results::Numerics& numerics = validation_.setups.front().numerics;
    const std::string machines = grouped(validation_.machines) + ", " + validation_.sampling + " sampling";
    if (numerics.is_function) return {{"Machines", machines}, {"Model", "A function of the caller's"}};
    return {{"Machines", machines},
            {"Stepper", numerics.step > 0
                            ? fmt::format("{}, with a fixed step of {}", numerics.stepper, numerics.step)
                            : fmt::format("{}, at a tolerance of {:g}", numerics.stepper, numerics.used)}};
  }

  const results::Validation& validation_;
  const results::Figures& figures_;
  std::vector<Block> equations_;
};

}  // namespace

Document page(const results::Validation& validation, const results::Figures& figures,
              const spec::Model& model) {
  return ValidationPage(validation, figures, model).document();
}

}  // namespace uq::report
