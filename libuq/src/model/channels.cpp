#include "model/channels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "expr/arithmetic.hpp"
#include "expr/fold.hpp"
#include "model/translate.hpp"
#include "spec/external.hpp"
#include "uq/text.hpp"

namespace uq::model {
namespace {

/// Reads [bench.channels] into columns.
class ChannelReader {
 public:
  ChannelReader(const spec::Model& model, const LowerOptions& options, const std::vector<Logged>& logged,
                RecordedSystem& result)
      : model_(model), options_(options), logged_(logged), result_(result) {
    add({.kind = Column::Kind::time});
  }

  void read(const spec::Signal& channel) {
    const auto target = result_.system.names.find(channel.name);
    if (target == result_.system.names.end()) {
      std::vector<std::string> known;
      known.reserve(result_.system.names.size());
      for (const auto& [name, value] : result_.system.names) known.push_back(name);
      throw InputError(channel.is.where,
                       fmt::format("the model has no '{}' for a channel to stand for", channel.name),
                       suggest(channel.name, known));
    }
    DimensionCheck check{.unit_stated = result_.system.has_units};
    unitless_.clear();
    const spec::Expression is = settled_channel(model_, channel, logged_);
    Translator translate(
        graph_, check, is,
        {[this](const std::string& name, Translator& self) { return named(name, self); },
         [this](const expr::Syntax& call, Translator& self) { return derived(call, self); }});
    const Value value = translate();
    const auto& wanted = target->second.dimension;
    translate.require(value, wanted, fmt::format("what the bench gives for '{}'", channel.name));
    if (const spec::StatedNoise* noise = find_named(model_.noise, channel.name)) {
      const spec::Expression stated{noise->name, noise->where};
      Translator(graph_, check, stated, {})
          .require({value.node, dimension_of(noise->sd)}, wanted,
                   fmt::format("the noise of '{}'", noise->name));
    }
    if (result_.system.has_units) check.finish();
    const bool plain = !wanted || wanted->none();
    const auto state = std::ranges::find(model_.states, channel.name, &spec::State::name);
    if (!plain || (state != model_.states.end() && state->unit.stated())) {
      for (const std::string& name : unitless_) {
        if (std::ranges::count(result_.taken_for_si, name) == 0) result_.taken_for_si.push_back(name);
      }
    }
    result_.channels.push_back({channel.name, value.node, plain});
    if (options_.intersample(channel.name) != Intersample::smooth) return;
    for (const auto kind : {Column::Kind::spline_square, Column::Kind::spline_cube})
      result_.channels.back().bends.push_back(add({.kind = kind, .argument = value.node}));
  }

 private:
  Value named(const std::string& name, Translator& translate) {
    if (const auto found = std::ranges::find(logged_, name, &Logged::name); found != logged_.end()) {
      if (!found->unit) unitless_.insert(name);
      const auto column = std::ranges::find(result_.columns, name, &Column::name);
      const bool is_new = column == result_.columns.end();
      return {is_new ? add({.kind = Column::Kind::logged, .name = name}) : column->variable,
              found->unit ? std::optional(found->unit->dimension) : std::nullopt};
    }
    if (const auto found = std::ranges::find(model_.parameters, name, &spec::Constant::name);
        found != model_.parameters.end()) {
      const auto input = std::ranges::find(options_.inputs, name);
      return {input == options_.inputs.end() ? graph_.constant(found->quantity.value)
                                             : result_.system.inputs[input - options_.inputs.begin()],
              dimension_of(found->quantity)};
    }
    if (name == "t") return {result_.columns[0].variable, units::Dimension::time()};
    std::vector<std::string> known;
    known.reserve(logged_.size() + model_.parameters.size());
    for (const Logged& channel : logged_) known.push_back(channel.name);
    for (const spec::Constant& parameter : model_.parameters) known.push_back(parameter.name);
    translate.fail(fmt::format("'{}' is neither a channel of the bench file nor a parameter", name),
                   suggest(name, known));
  }

  std::optional<Value> derived(const expr::Syntax& call, Translator& translate) {
    using enum Column::Kind;
    const auto argument = [&](std::size_t count, std::string_view form) {
      translate.expect_arguments(call, count, count, form);
      return translate(call.parts[0]);
    };
    if (call.name == "past" || call.name == "past_mean") {
      const Value x = call.name == "past" ? argument(2, "x, rows") : argument(3, "x, from, to");
      const int first = translate.whole(call.parts[1], -most_past, most_past);
      const int second = translate.whole(call.parts.back(), -most_past, most_past);
      return Value{add({past_mean, {}, {}, x.node, std::min(first, second), std::max(first, second)}),
                   x.dimension};
    }
    if (call.name == "unwrap") {
      const Value x = argument(1, "angle");
      translate.require(x, units::Dimension{}, "the argument of unwrap()");
      return Value{add({.kind = unwrap, .argument = x.node}), x.dimension};
    }
    if (call.name == "derivative") {
      const Value x = argument(1, "x");
      return Value{add({.kind = derivative, .argument = x.node}),
                   x.dimension ? std::optional(*x.dimension / units::Dimension::time()) : std::nullopt};
    }
    if (call.name != "smooth") return std::nullopt;
    const Value x = argument(2, "x, width");
    const Value width = translate(call.parts[1]);
    translate.require(width, units::Dimension::time(), "the width of smooth()");
    if (width.node.pace() > expr::Pace::run || (width.node.is_constant() && !(width.node.value() >= 0))) {
      translate.fail("the width of smooth() must be a fixed time of 0 or more",
                     "write it as in smooth(angle, 20[ms])");
    }
    return Value{add({.kind = smooth, .argument = x.node, .width = width.node}), x.dimension};
  }

  Expr add(Column column) {
    column.variable = graph_.variable(expr::Pace::tick);
    return result_.columns.emplace_back(std::move(column)).variable;
  }

  const spec::Model& model_;
  const LowerOptions& options_;
  const std::vector<Logged>& logged_;
  RecordedSystem& result_;
  expr::Graph& graph_ = *result_.system.graph;
  std::set<std::string> unitless_;  // In the expression being read.
};

/// Whether an expression rests on some variables, directly or through the readings and marks that it needs.
expr::Search resting_on(const System& system, const std::vector<Expr>& variables) {
  expr::Search search(variables);
  std::vector<bool> marks(system.marks.size());
  for (const int index : system.mark_order) {
    const Mark& mark = system.marks[index];
    marks[index] = !mark.is.empty() &&
                   (search(mark.is) || marks[mark.after] || (mark.before >= 0 && marks[mark.before]));
  }
  for (const Reading& reading : system.readings) {
    search.set(reading.result,
               marks[reading.from] || marks[reading.to] || (!reading.is.empty() && search(reading.is)));
  }
  return search;
}

/// Finds what the channels cannot give, and makes it cost nothing.
void drop_unlogged(const spec::Model& model, RecordedSystem& result) {
  System& system = result.system;
  std::vector<Expr> unlogged;
  const auto note = [&](const std::string& name) {
    if (!is_logged(model, name) && !system.names.at(name).node.is_constant())
      unlogged.push_back(system.names.at(name).node);
  };
  for (const spec::State& state : model.states) note(state.name);
  for (const spec::Constant& held : model.held) note(held.name);
  if (model.external && model.is_static()) {
    for (const spec::External::Output& output : model.external->outputs) note(symbol_of(model, output));
  }
  expr::Search needs_unlogged = resting_on(system, unlogged);
  const Expr nothing = system.graph->constant(expr::not_a_number);
  const auto keep = [&](Value& value) {
    const bool lost = needs_unlogged(value.node);
    if (lost) value.node = nothing;
    return !lost;
  };
  for (Value& measure : system.measures) result.has_measure.push_back(keep(measure));
  for (Value& probe : system.probes) result.has_probe.push_back(keep(probe));
  std::erase_if(system.readings, [&](const Reading& reading) { return needs_unlogged(reading.result); });
  for (Mark& mark : system.marks) {
    if (mark.is.empty() || !needs_unlogged(mark.is)) continue;
    mark.is = system.graph->truth(false);
    mark.crossing = false;
  }
}

void find_observed(const spec::Model& model, RecordedSystem& result) {
  std::vector<Expr> responses;
  for (const Channel& channel : result.channels) {
    if (!has_named(model.parameters, channel.name))
      responses.push_back(result.system.names.at(channel.name).node);
  }
  expr::Search observes = resting_on(result.system, responses);
  for (const Value& measure : result.system.measures)
    result.measure_observed.push_back(observes(measure.node));
}

void find_variation(RecordedSystem& result) {
  std::vector<Expr> varying = result.system.inputs;
  expr::Search varies(varying);
  for (const Column& column : result.columns) {
    const bool own = (!column.argument.empty() && varies(column.argument)) ||
                     (!column.width.empty() && varies(column.width));
    varies.set(column.variable, own);
    result.columns_vary = result.columns_vary || own;
  }
  for (const Channel& channel : result.channels) {
    if (varies(channel.is)) varying.push_back(result.system.names.at(channel.name).node);
  }
  expr::Search measure_varies = resting_on(result.system, varying);
  for (const Value& measure : result.system.measures)
    result.measure_varies.push_back(measure_varies(measure.node));
}

/// A variable from one row of the log to the next, as the row's tick sees it.
struct CubicPiece {
  Expr variable;
  Expr value;
  Expr next_value;
  Expr square;  // The terms in these powers of the time since the row.
  Expr cube;
  Origin origin;
};

void follow_cubic(const CubicPiece& piece, TableClock& clock, System& system) {
  const auto held = [&](Expr value) {
    const Expr variable = system.graph->variable(expr::Pace::tick);
    system.held.push_back({variable, system.graph->constant(0)});
    clock.event.updates.push_back({variable, value});
    return variable;
  };
  const Expr interval = clock.cell(0, 1) - clock.cell(0);
  const Expr slope =
      held((piece.next_value - piece.value) / interval - interval * (piece.square + interval * piece.cube));
  const Expr square = held(piece.square);
  const Expr cube = held(piece.cube);
  const Expr since = system.time - held(clock.cell(0));
  system.states.push_back({piece.variable, system.graph->constant(0),
                           slope + since * (2 * square + 3 * since * cube), piece.origin});
  const Expr early = -clock.cell(0);
  const Expr at_start = piece.value + early * (slope + early * (square + early * cube));
  clock.event.updates.push_back({piece.variable, select(early > 0, at_start, piece.value)});
  system.gaps.push_back({piece.variable, is_nan(slope)});
}

/// Each row of the log is a tick, which sets every variable and the slope that takes it to the next row.
void follow_table(const std::vector<Channel>& used, const Location& where, RecordedSystem& result) {
  System& system = result.system;
  expr::Graph& graph = *system.graph;
  for (int i = 1; i < std::ssize(result.columns); ++i) {
    expr::Search uses(std::span(&result.columns[i].variable, 1));
    const auto needs = [&](const Channel& channel) {
      return uses(channel.is) || std::ranges::any_of(channel.bends, [&](Expr bend) { return uses(bend); });
    };
    if (std::ranges::any_of(used, needs)) result.tabled.push_back(i);
  }
  TableClock clock(system, result.tabled.size(), {"the rows of the log", where});
  std::array<expr::Substitution, 2> row;
  for (int ahead = 0; ahead < 2; ++ahead) {
    row[ahead].set(result.columns[0].variable, clock.cell(0, ahead));
    for (std::size_t i = 0; i < result.tabled.size(); ++i) {
      row[ahead].set(result.columns[result.tabled[i]].variable, clock.cell(i + 1, ahead));
    }
  }
  if (system.is_static) {
    expr::Substitution logged;
    expr::Substitution first_row;
    first_row.set(clock.event.count, graph.constant(0));
    for (const Channel& channel : used)
      logged.set(system.names.at(channel.name).node, first_row(row[0](channel.is)));
    for (Value& measure : system.measures) measure.node = logged(measure.node);
    for (Value& probe : system.probes) probe.node = logged(probe.node);
    return;
  }
  const Expr per_interval = 1 / (clock.cell(0, 1) - clock.cell(0));
  for (const Channel& channel : used) {
    const Expr variable = system.names.at(channel.name).node;
    const Expr value = row[0](channel.is);
    if (variable.pace() == expr::Pace::tick) {
      system.held.push_back({variable, graph.constant(0)});
      clock.event.updates.push_back({variable, value});
      system.gaps.push_back({variable, is_nan(variable)});
      continue;
    }
    if (!channel.bends.empty()) {
      follow_cubic({variable,
                    value,
                    row[1](channel.is),
                    row[0](channel.bends[0]),
                    row[0](channel.bends[1]),
                    {channel.name, where}},
                   clock, system);
      continue;
    }
    const Expr slope = graph.variable(expr::Pace::tick);
    system.held.push_back({slope, graph.constant(0)});
    system.states.push_back({variable, graph.constant(0), slope, {channel.name, where}});
    clock.event.updates.push_back({slope, (row[1](channel.is) - value) * per_interval});
    // The first row lies before the start if that falls between two samples.
    clock.event.updates.push_back(
        {variable, select(clock.cell(0) < 0, fma(-slope, clock.cell(0), value), value)});
    system.gaps.push_back({variable, is_nan(slope)});
  }
  system.events.push_back(std::move(clock.event));
}

/// The channels that some mark, measure or probe reads.
std::vector<Channel> used_channels(const RecordedSystem& result) {
  const System& system = result.system;
  std::vector<Expr> roots;
  roots.reserve(system.marks.size() + system.readings.size() + system.measures.size() + system.probes.size());
  for (const Mark& mark : system.marks) roots.push_back(mark.is);
  for (const Reading& reading : system.readings) roots.push_back(reading.is);
  for (const Value& measure : system.measures) roots.push_back(measure.node);
  for (const Value& probe : system.probes) roots.push_back(probe.node);
  std::erase_if(roots, [](Expr root) { return root.empty(); });
  std::set<int> ids;
  for (const Expr node : nodes_under(roots)) ids.insert(node.id);
  std::vector<Channel> used = result.channels;
  std::erase_if(used,
                [&](const Channel& channel) { return !ids.contains(system.names.at(channel.name).node.id); });
  return used;
}

}  // namespace

RecordedSystem lower_recorded(const spec::Model& model, LowerOptions options,
                              const std::vector<Logged>& logged) {
  options.recorded = true;
  RecordedSystem result{.system = lower(model, options)};
  ChannelReader reader(model, options, logged, result);
  for (const spec::Signal& channel : model.channels) reader.read(channel);
  drop_unlogged(model, result);
  find_observed(model, result);
  find_variation(result);
  follow_table(used_channels(result), model.where, result);
  return result;
}

}  // namespace uq::model
