// Kinds of what is read after the model: figures, probes, values that are set, and bench channels. Each works
// on a copy of the model's kinds, so none bears on the model or on another.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "spec/figures.hpp"
#include "spec/kinds.hpp"
#include "spec/kinds/rewriter.hpp"
#include "text/shorten.hpp"

namespace uq::spec {
namespace {

/// Names in a probe of a static model are measures first.
const std::map<std::string, Term>* probe_names(const Model& model, const Kinds& kinds) {
  return model.is_static() ? &kinds.measures : nullptr;
}

void settle_axis(const Model& model, Kinds& kinds, Plotted& axis) {
  Rewriter rewriter(kinds);
  const Site site{axis.is.where, fmt::format("the axis '{}'", shorten(axis.is.text))};
  const Term term = rewriter.read(axis.is, probe_names(model, kinds));
  kinds.used(term, site);
  rewriter.finish();

  std::vector<units::Unit*> stated;
  if (axis.unit) stated.push_back(&*axis.unit);
  for (auto* limit : {&axis.min, &axis.max}) {
    if (*limit) stated.push_back(&(*limit)->unit);
  }
  for (const units::Unit* unit : stated) check_shown_turns(term, *unit, site);
  const auto affine = std::ranges::find_if(stated, &units::Unit::is_affine);
  if (affine == stated.end()) return;
  const bool is_difference = kinds.shows_difference(term, (*affine)->offset, site);
  for (auto* limit : {&axis.min, &axis.max}) {
    if (!*limit) continue;
    if (is_difference) (*limit)->value -= (*limit)->unit.offset;
    if (is_difference || (*limit)->unit.stated()) continue;
    throw InputError(site.where, site.what + " ends at a bare 0, which is absolute zero", "write \"0 degC\"");
  }
  for (units::Unit* unit : stated) unit->offset = is_difference ? 0 : unit->offset;
}

/// Takes `offset` from each use of a name.
void take_offset(expr::Syntax& syntax, const std::string& name, double offset) {
  for (expr::Syntax& part : syntax.parts) take_offset(part, name, offset);
  if (syntax.kind != expr::Syntax::Kind::name || syntax.name != name) return;
  expr::Syntax less{
      .kind = expr::Syntax::Kind::chain, .operators = {"-"}, .begin = syntax.begin, .end = syntax.end};
  less.parts = {syntax, {.value = offset, .name = "K"}};
  syntax = std::move(less);
}

}  // namespace

void settle_kinds(const Model& model, Figures& figures) {
  if (!model.kinds) return;
  Kinds kinds = *model.kinds;
  Rewriter rewriter(kinds);
  for (Figure& figure : figures.figures) {
    for (auto* axes : {&figure.traces, &figure.plane}) {
      for (Plotted& axis : *axes) settle_axis(model, kinds, axis);
    }
    if (figure.shade) rewriter.read(*figure.shade);
    if (figure.slow) rewriter.read(*figure.slow);
    if (figure.mirror) rewriter.read(*figure.mirror, &kinds.measures);
  }
  for (Part& part : figures.drawing) {
    for (Expression& number : part.numbers) rewriter.read(number);
  }
  rewriter.finish();
}

Expression settled_probe(const Model& model, Expression probe) {
  if (!model.kinds) return probe;
  Kinds kinds = *model.kinds;
  Rewriter rewriter(kinds);
  kinds.used(rewriter.read(probe, probe_names(model, kinds)), {probe.where, "'" + shorten(probe.text) + "'"});
  rewriter.finish();
  return probe;
}

double settled_value(const Model& model, const std::string& parameter, const units::Quantity& given) {
  if (!model.kinds) return given.value;
  Kinds kinds = *model.kinds;
  const Term& own = kinds.variables.at(parameter);
  const Site site{{}, fmt::format("the value given to '{}'", parameter)};
  if (own.dimension == given.unit.dimension) meet(own.turns, Turns::of(given.unit), site);
  if (model.nominal(parameter).unit.is_affine() && (!given.unit.stated() || given.unit.is_difference))
    throw InputError({}, site.what + " is no temperature", "give one, as in \"0 degC\"");
  if (!given.unit.is_affine()) return given.value;
  kinds.alike(own, kinds.leaf(given.unit.text, given.unit, given.value, Temperature::Source::literal), site);
  kinds.solver.solve();
  return kinds.solver.kind(own.weight) == Affine::difference ? given.value - given.unit.offset : given.value;
}

Expression settled_channel(const Model& model, const Signal& channel, const std::vector<Logged>& logged) {
  Expression is = channel.is;
  if (!model.kinds || !model.kinds->variables.contains(channel.name)) return is;
  std::vector<std::string> used;
  collect_names(is.syntax(), used);
  Kinds kinds = *model.kinds;
  kinds.products.clear();  // The same text means something else here.
  std::map<std::string, Term> columns;
  for (const auto& [name, unit, offset] : logged) {
    if (std::ranges::count(used, name) == 0) continue;
    units::Unit as_logged = unit.value_or(units::Unit{});
    as_logged.offset = offset;
    columns[name] = kinds.leaf(name, as_logged, std::nullopt, Temperature::Source::literal);
    if (!unit) columns[name].dimension.reset();
  }
  Rewriter rewriter(kinds);
  Term value = rewriter.read(is, &columns);
  Term target = kinds.variables.at(channel.name);
  const Site site{is.where, fmt::format("the channel for '{}'", channel.name)};
  if (!target.is_temperature() && target.dimension) {
    kinds.used(value, site);
    target.weight = value.weight = target.bare = value.bare = {};
  }
  kinds.alike(target, value, site);
  rewriter.finish();

  for (const auto& [name, unit, offset] : logged) {
    const auto column = columns.find(name);
    if (offset == 0 || column == columns.end() ||
        kinds.solver.kind(column->second.weight) != Affine::difference)
      continue;
    if (std::isnan(offset)) {
      throw InputError(
          is.where,
          fmt::format("'{}' is a difference, and its runs were logged on different temperature scales", name),
          "import it in K, or in delta_degC or delta_degF");
    }
    is.derived = is.syntax();
    take_offset(*is.derived, name, offset);
  }
  return is;
}

}  // namespace uq::spec
