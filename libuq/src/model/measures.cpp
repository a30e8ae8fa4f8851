// Marks, and the measures that are read at them and between them.

#include <fmt/format.h>
#include <algorithm>

#include "expr/arithmetic.hpp"
#include "model/builder.hpp"
#include "model/order.hpp"
#include "uq/text.hpp"

namespace uq::model {
namespace {

bool spans_marks(const std::string& function) {
  return function == "integral" || function == "mean" || function == "rms" || function == "maximum" ||
         function == "minimum";
}

bool reads_the_run(const std::string& function) {
  return function == "at" || function == "count" || spans_marks(function);
}

}  // namespace

int Builder::find_mark(const std::string& name, const Location& where) const {
  if (const auto found = marks_.find(name); found != marks_.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(marks_.size());
  for (const auto& [mark, index] : marks_) known.push_back(mark);
  throw InputError(where, fmt::format("there is no mark '{}'", name), suggest(name, known));
}

void Builder::define_marks() {
  marks_ = {{"start", start_mark}, {"end", end_mark}};
  system_.marks = {{.origin = {"start", {}}}, {.origin = {"end", {}}}};
  std::vector<Dependent> spans{{"start"}, {"end"}};
  for (const spec::Mark& mark : model_.marks) {
    if (!marks_.emplace(mark.name, spans.size()).second) {
      throw InputError(mark.where, fmt::format("the mark '{}' is built in", mark.name),
                       "choose another name");
    }
    spans.push_back({mark.name, {mark.after, mark.before}, mark.where});
  }
  for (const spec::Mark& source : model_.marks) {
    Mark mark{.crossing = source.crossing,
              .deadband = source.deadband.value,
              .pick_last = source.pick_last,
              .origin = {source.name, source.is.where}};
    if (!source.after.empty()) mark.after = find_mark(source.after, source.where);
    if (!source.before.empty() && source.before != "end")
      mark.before = find_mark(source.before, source.where);
    Translator translate = translator(source.is, variables());
    const Value is = translate();
    if (source.crossing && holds(is.node).op() != expr::Op::not_equal && !is.node.is_constant()) {
      translate.fail(fmt::format("the mark '{}' crosses a condition, not a number", source.name),
                     "use `when` for a condition");
    }
    mark.is =
        source.crossing ? is.node : translate.condition(is, fmt::format("the `when` of '{}'", source.name));
    check_.note(source.deadband.unit);
    translate.require({is.node, dimension_of(source.deadband)}, is.dimension,
                      fmt::format("the deadband of '{}'", source.name));
    system_.marks.push_back(std::move(mark));
  }
  system_.mark_order = order_by_needs(spans, "marks");
  for (const int index : system_.mark_order) {
    Mark& mark = system_.marks[index];
    mark.recurs = mark.pick_last || system_.marks[mark.after].recurs;
    if (mark.before >= 0 && system_.marks[mark.before].recurs) {
      throw InputError(
          mark.origin.where,
          fmt::format("'{}' cannot be the `before` of '{}', as it depends on a `pick = \"last\"` mark",
                      system_.marks[mark.before].origin.what, mark.origin.what),
          "close the span with a mark that picks its first occurrence");
    }
  }
}

void Builder::define_measures() {
  std::vector<Dependent> measures;
  std::vector<expr::Syntax> syntax;
  for (const spec::Measure& measure : model_.measures) {
    syntax.push_back(measure.is.syntax());
    Dependent& item = measures.emplace_back(Dependent{measure.name, {}, measure.is.where});
    collect_names(syntax.back(), item.needs, reads_the_run);
    // A measure may report a parameter or a signal under that one's own name.
    if (system_.names.contains(measure.name)) std::erase(item.needs, measure.name);
  }
  system_.measures.resize(measures.size());
  for (const int i : order_by_needs(measures, "measures")) {
    const spec::Measure& measure = model_.measures[i];
    measure_ = {fmt::format("the measure '{}'", measure.name), measure.is.where};
    Translator translate = translator(measure.is, measure_scope(measure.name));
    const Value value = translate(syntax[i]);
    check_.note(measure.unit);
    if (!measure.unit.text.empty()) translate.require(value, measure.unit.dimension, measure_.what);
    if (measure.within) {
      check_.note(measure.within->unit);
      translate.require({value.node, dimension_of(*measure.within)}, value.dimension,
                        "the `within` of " + measure_.what);
    }
    measures_[measure.name] = system_.measures[i] = value;
  }
}

Scope Builder::measure_scope(const std::string& own_name) {
  const auto name = [this, own_name](const std::string& used, Translator& translate) {
    if (const auto found = measures_.find(used); found != measures_.end() && used != own_name)
      return found->second;
    const Value value = variables().name(used, translate);
    if (value.node.pace() > expr::Pace::run) {
      translate.fail(
          fmt::format("'{}' changes along the run, and a measure is one number", used),
          fmt::format("say when, as in at(end, {0}), or over what span, as in mean(start, end, {0})", used));
    }
    return value;
  };
  return {name, [this](const expr::Syntax& call, Translator& translate) { return gather(call, translate); },
          true};
}

std::optional<Value> Builder::gather(const expr::Syntax& call, Translator& translate) {
  if (!reads_the_run(call.name)) return std::nullopt;
  if (system_.is_static) {
    translate.fail(fmt::format("{}() needs a run, and a model with no [states] has none", call.name),
                   "name the signal or the parameter directly");
  }
  const auto mark = [&](std::size_t argument) {
    const expr::Syntax& part = call.parts[argument];
    if (part.kind != expr::Syntax::Kind::name) {
      translate.fail(
          fmt::format("{} stands where {}() needs the name of a mark", translate.quote(part), call.name),
          "name the instant in [marks], as in half = { when = \"t >= 2[s]\" }");
    }
    return find_mark(part.name, measure_.where);
  };
  using enum Reading::Kind;
  if (call.name == "count") {
    translate.expect_arguments(call, 1, 1, "MARK");
    return Value{reading(count, mark(0), end_mark, {}), units::Dimension{}};
  }
  const bool span = spans_marks(call.name);
  translate.expect_arguments(call, span ? 3 : 2, span ? 3 : 2, span ? "FROM, TO, x" : "MARK, x");
  const int from = mark(0);
  const Value x = translate.within(variables(), call.parts.back());
  const auto value_at = [&](int instant, Expr is) { return reading(at, instant, end_mark, is); };
  if (!span) return Value{value_at(from, x.node), x.dimension};

  const int to = mark(1);
  if (call.name == "maximum") return Value{reading(maximum, from, to, x.node), x.dimension};
  if (call.name == "minimum") return Value{-reading(maximum, from, to, -x.node), x.dimension};
  if (call.name == "integral") {
    const auto dimension =
        x.dimension ? std::optional(*x.dimension * units::Dimension::time()) : std::nullopt;
    return Value{reading(integral, from, to, x.node), dimension};
  }
  const Expr averaged = call.name == "rms" ? x.node * x.node : x.node;
  const Expr length = value_at(to, system_.time) - value_at(from, system_.time);
  const Expr mean = select(equal(length, 0), reading(at, to, end_mark, averaged, true),
                           reading(integral, from, to, averaged) / length);
  return Value{call.name == "rms" ? sqrt(max(mean, 0)) : mean, x.dimension};
}

Expr Builder::reading(Reading::Kind kind, int from, int to, Expr is, bool stands_in) {
  Expr& result = readings_[{static_cast<int>(kind), from, to, is.id}];
  if (result.empty()) {
    result = graph_.variable(expr::Pace::run);
    system_.readings.push_back({kind, from, to, is, result, measure_, stands_in});
  } else if (!stands_in) {
    std::ranges::find_if(system_.readings, [&](const Reading& known) {
      return known.result.same(result);
    })->stands_in = false;
  }
  return result;
}

}  // namespace uq::model
