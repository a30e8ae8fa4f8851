#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "spec/external.hpp"
#include "spec/readers.hpp"
#include "uq/text.hpp"

namespace uq::spec {
namespace {

/// The entry as a table with these keys. Text in its place is most likely meant for the first of them.
Table entry_table(const Value& entry, const std::vector<std::string>& keys) {
  if (!entry.is_table()) {
    throw InputError(entry.where(), fmt::format("'{}' must be a table", entry.key()),
                     fmt::format("write it like {} = {{ {} = \"...\" }}", entry.key(), keys.front()));
  }
  Table table = entry.table();
  table.allow(keys);
  return table;
}

units::Unit optional_unit(const Table& table) {
  const std::optional<Value> unit = table.find("unit");
  return unit ? unit->unit() : units::Unit{};
}

/// Whether the table has the second of two keys. It must have exactly one.
bool has_second(const Table& table, std::string_view what, std::string_view first, std::string_view second) {
  if (table.find(first).has_value() != table.find(second).has_value()) return !table.find(first);
  throw InputError(table.where(), fmt::format("{} needs exactly one of '{}' and '{}'", what, first, second),
                   table.find(first) ? "remove one" : "add one");
}

units::Quantity allowance(const Value& value) {
  units::Quantity quantity = value.difference();
  if (quantity.value >= 0) return quantity;
  throw InputError(value.where(), fmt::format("'{}' is negative", value.key()), "give a size of 0 or more");
}

State read_state(const Value& entry) {
  const Table table = entry_table(entry, {"rate", "start", "unit"});
  const std::optional<Value> start = table.find("start");
  return {entry.key(), table.at("rate").expression(),
          start ? start->expression() : Expression{"0", entry.where()}, optional_unit(table), entry.where()};
}

Event read_event(const Table& table) {
  table.allow({"every", "when", "set", "stop", "name"});
  Event event{.name = table.text("name"), .stop = table.flag("stop"), .where = table.where()};
  if (has_second(table, "an event", "every", "when")) {
    event.when = table.at("when").expression();
  } else {
    const Value period = table.at("every");
    event.every = period.expression();
    const std::optional<units::Quantity> stated =
        period.is_text() ? units::find_quantity(period.text()) : period.quantity();
    if (stated && stated->value <= 0) {
      throw InputError(period.where(), "the period in 'every' is not positive", "give a time above 0");
    }
  }
  if (const std::optional<Value> lines = table.find("set")) {
    for (const Value& line : lines->list()) event.set.push_back({line.text(), line.where()});
  }
  return event;
}

void read_events(const Table& document, Model& model) {
  std::set<std::string> names;
  for (const Table& table : document.tables("events")) {
    const Event& event = model.events.emplace_back(read_event(table));
    if (!event.name.empty() && !names.insert(event.name).second) {
      throw InputError(event.where, fmt::format("two events are named '{}'", event.name), "rename one");
    }
  }
}

Mark read_mark(const Value& entry) {
  const Table table = entry_table(entry, {"when", "crossing", "deadband", "after", "before", "pick"});
  const bool crossing = has_second(table, "the mark '" + entry.key() + "'", "when", "crossing");
  Mark mark{.name = entry.key(),
            .is = table.at(crossing ? "crossing" : "when").expression(),
            .crossing = crossing,
            .after = table.text("after"),
            .before = table.text("before"),
            .where = entry.where()};
  if (const std::optional<Value> pick = table.find("pick"))
    mark.pick_last = pick->one_of({"first", "last"}) == 1;
  if (const std::optional<Value> deadband = table.find("deadband")) {
    if (!crossing) {
      throw InputError(deadband->where(), fmt::format("'{}' has a 'deadband' but no 'crossing'", mark.name),
                       "remove it, or state the mark as a crossing");
    }
    mark.deadband = allowance(*deadband);
  }
  return mark;
}

Measure read_measure(const Value& entry, const Model& model) {
  const Table table = entry_table(entry, {"is", "unit", "within"});
  const bool is_output =
      model.external && model.is_static() && has_named(model.external->outputs, entry.key());
  if (is_output && table.text("is", entry.key()) != entry.key()) {
    throw InputError(
        table.at("is").where(),
        fmt::format("'{}' is an output of the model's function, and has another 'is'", entry.key()),
        "give the measure or the output another name");
  }
  const std::optional<Value> within = table.find("within");
  return {entry.key(), is_output ? Expression{} : table.at("is").expression(), optional_unit(table),
          within ? std::optional(allowance(*within)) : std::nullopt, entry.where()};
}

/// A function that gives traces stands in for the states.
void add_output_states(Model& model) {
  if (!model.states.empty() || !model.events.empty()) {
    throw InputError(model.states.empty() ? model.events[0].where : model.states[0].where,
                     "a function cannot be the model of a file with [states] or [[events]]", "remove them");
  }
  if (!model.external->traces) return;
  for (const auto& [name, unit] : model.external->outputs)
    model.states.push_back({.name = name, .unit = unit, .where = model.where});
}

/// Each value of a function is a measure, to which the file may give a `unit` or a `within`.
void add_output_measures(Model& model) {
  for (const External::Output& output : model.external->outputs) {
    auto measure = std::ranges::find(model.measures, output.name, &Measure::name);
    if (measure == model.measures.end())
      measure = model.measures.insert(measure, {.name = output.name, .where = model.where});
    measure->is = {output.name, measure->where, expr::Syntax::named(symbol_of(model, output))};
    if (measure->unit.text.empty()) measure->unit = output.unit;
  }
}

std::vector<LogSpan> read_fitted_spans(const Table& bench) {
  std::vector<LogSpan> spans;
  for (const Table& span : bench.tables("fitted_spans")) {
    span.allow({"run", "from", "to"});
    spans.push_back({span.at("run").text(), span.at("from").time(), span.at("to").time()});
    if (spans.back().to < spans.back().from)
      throw InputError(span.where(), "a fitted span ends before it begins", "give a `to` after its `from`");
  }
  return spans;
}

StatedNoise read_noise(const Value& entry, const Model& model) {
  if (!has_named(model.channels, entry.key())) {
    throw InputError(entry.where(), fmt::format("'{}' is not a key of [bench.channels]", entry.key()),
                     suggest(entry.key(), names_of(model.channels)));
  }
  StatedNoise noise{.name = entry.key(), .where = entry.where()};
  if (entry.is_table()) {
    entry.table().allow({"sd", "correlation_time"});
    if (const auto time = entry.table().find("correlation_time")) {
      if (model.is_static())
        throw InputError(time->where(), "the rows of a table have no time", "leave out `correlation_time`");
      noise.correlation_time = time->duration();
    }
  }
  noise.sd = (entry.is_table() ? entry.table().at("sd") : entry).difference();
  if (noise.sd.value < 0) {
    throw InputError(entry.where(), fmt::format("the noise of '{}' is negative", entry.key()),
                     "give the sd of its errors, or 0 if it has none");
  }
  if (noise.sd.unit.text == "%") {
    throw InputError(
        entry.where(),
        fmt::format("the noise of '{}' is in %, which may or may not be of the reading", entry.key()),
        "give the sd itself, with the channel's unit or as a plain number");
  }
  return noise;
}

void read_bench(Experiment& experiment) {
  if (!experiment.document.find("bench")) return;
  const Table table = experiment.document.table("bench");
  table.allow({"file", "channels", "noise", "clock", "fitted", "fitted_spans"});
  const std::optional<Value> file = table.find("file");
  experiment.bench = Bench{.file = file ? file->path() : "",
                           .fitted = table.texts("fitted"),
                           .fitted_spans = read_fitted_spans(table),
                           .clock = read_clock(table),
                           .where = file ? file->where() : table.where()};
  for (const Value& entry : named_entries(table, "channels")) {
    experiment.model.channels.push_back({entry.key(), entry.expression()});
  }
  for (const Value& entry : table.table("noise").entries())
    experiment.model.noise.push_back(read_noise(entry, experiment.model));
}

}  // namespace

std::string symbol_of(const Model& model, const External::Output& output) {
  const bool taken = expr::is_reserved(output.name) || has_named(model.parameters, output.name) ||
                     has_named(model.held, output.name) || has_named(model.signals, output.name);
  return taken ? hidden_name("output", output.name) : output.name;
}

void read_equations(Experiment& experiment) {
  const Table& document = experiment.document;
  Model& model = experiment.model;
  for (const Value& entry : named_entries(document, "states")) model.states.push_back(read_state(entry));
  for (const Value& entry : named_entries(document, "held")) {
    model.held.push_back({entry.key(), entry.quantity(), entry.where()});
  }
  for (const Value& entry : named_entries(document, "signals")) {
    model.signals.push_back({entry.key(), entry.expression()});
  }
  read_events(document, model);
  if (model.external) add_output_states(model);
  for (const Value& entry : named_entries(document, "marks")) model.marks.push_back(read_mark(entry));
  for (const Value& entry : named_entries(document, "measures"))
    model.measures.push_back(read_measure(entry, model));
  if (model.external && model.is_static()) add_output_measures(model);
  read_bench(experiment);
}

}  // namespace uq::spec
