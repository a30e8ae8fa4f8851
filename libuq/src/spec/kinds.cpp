#include "spec/kinds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spec/experiment.hpp"
#include "spec/external.hpp"
#include "spec/kinds/rewriter.hpp"
#include "text/shorten.hpp"

namespace uq::spec {
namespace {

/// The places of signals or measures, each after those that it names. A cycle is cut anywhere.
template <typename Item>
std::vector<std::size_t> definition_order(const std::vector<Item>& items) {
  std::map<std::string, std::size_t> unseen;
  for (std::size_t i = 0; i < items.size(); ++i) unseen.emplace(items[i].name, i);
  std::vector<std::size_t> order;
  std::vector<std::pair<std::size_t, std::vector<std::string>>> path;  // Each with the names still to visit.
  const auto visit = [&](const std::string& name) {
    const auto entry = unseen.extract(name);
    if (!entry) return;
    std::vector<std::string> needs;
    if (const auto syntax = Rewriter::parsed(items[entry.mapped()].is)) collect_names(*syntax, needs);
    path.emplace_back(entry.mapped(), std::move(needs));
  };
  for (const Item& item : items) {
    for (visit(item.name); !path.empty();) {
      auto& [index, needs] = path.back();
      if (needs.empty()) {
        order.push_back(index);
        path.pop_back();
        continue;
      }
      const std::string need = std::move(needs.back());
      needs.pop_back();
      visit(need);
    }
  }
  return order;
}

/// One pass over an experiment.
class KindFinder {
 public:
  /// `learnt` holds the held values that start as a bare 0, as an earlier pass found them set.
  KindFinder(Experiment& experiment, std::map<std::string, Term>& learnt)
      : experiment_(experiment), model_(experiment.model), learnt_(learnt) {
    declare_parameters();
    declare_variables();
    read_signals();
    read_rates();
    read_events();
  }

  Kinds settle() && {
    read_marks();
    read_measures();
    read_studies();
    kinds_.solver.propagate();
    check_cold_starts();
    rewriter_.finish();
    settle_displays();
    return std::move(kinds_);
  }

 private:
  using Source = Temperature::Source;
  using Constraint = AffineSolver::Constraint;
  using Suspect = AffineSolver::Suspect;

  struct Start {
    State* state;
    Term start;
    Term rate;
    bool is_freezing = false;  // It is the literal 0 of an affine scale, where a rise might also start.
  };

  /// Something whose unit, if it has none, may be any.
  Term open_leaf(const std::string& name, const units::Unit& unit, std::optional<double> value) {
    Term term = kinds_.leaf(name, unit, value, Source::constant);
    if (unit.stated() || value.value_or(0) != 0) return term;
    return {.value = term.value, .weight = kinds_.solver.add({.name = name})};
  }

  void declare_parameters() {
    for (std::size_t i = 0; i < model_.parameters.size(); ++i) {
      const Constant& parameter = model_.parameters[i];
      std::optional<units::Quantity> affine = experiment_.parameters[i].affine;
      for (const Setup& setup : experiment_.setups) {
        const auto setting = std::ranges::find(setup.parameters, parameter.name, &Setting::name);
        if (!affine && setting != setup.parameters.end() && setting->quantity &&
            setting->quantity->unit.is_affine())
          affine = setting->quantity;
      }
      const units::Quantity& quantity = affine ? *affine : parameter.quantity;
      kinds_.variables[parameter.name] = open_leaf(parameter.name, quantity.unit, quantity.value);
    }
    if (!model_.external) return;
    for (const External::Output& output : model_.external->outputs) {
      const std::string name = model_.is_static() ? symbol_of(model_, output) : output.name;
      kinds_.variables[name] = open_leaf(output.name, output.unit, std::nullopt);
    }
  }

  void declare_variables() {
    for (const Constant& held : model_.held) {
      const units::Quantity& quantity = held.quantity;
      Term term = open_leaf(held.name, quantity.unit,
                            quantity.value != 0 ? std::optional(quantity.value) : std::nullopt);
      term.value = kinds_.leaf(held.name, {}, std::nullopt, Source::stated).value;
      term.is_nominal = false;
      if (const auto set = learnt_.find(held.name); set != learnt_.end()) {
        term.dimension = set->second.dimension;
        term.turns = set->second.turns;
        if (!term.is_temperature()) term.weight = {};
      }
      kinds_.variables[held.name] = term;
    }
    if (model_.external) return;
    // A start may name a signal, and a signal a state. So starts are read twice, first only for their size.
    for (State& state : model_.states) {
      const std::optional<double> size = size_of_start(state);
      Term term = kinds_.leaf(state.name, state.unit, size, Source::stated);
      term.value = kinds_.leaf(state.name, {}, std::nullopt, Source::stated).value;
      term.is_nominal = false;
      if (state.unit.dimension == units::Dimension::temperature() * units::Dimension::time()) {
        term.weight = kinds_.solver.add({.source = Source::computed, .name = state.name});
        kinds_.solver.scale(term.weight, arbitrary("t"), 1);
      }
      if (!term.turns.counts() && !state.unit.dimension.none()) term.turns = read_aside(state.start).turns;
      kinds_.variables[state.name] = term;
    }
  }

  /// Without telling the solver anything that bears on the model, as none of its literals is the model's own.
  Term read_aside(const Expression& source) {
    std::optional<expr::Syntax> syntax = Rewriter::parsed(source);
    if (!syntax) return {};
    std::vector<std::string> names;
    collect_names(*syntax, names);
    Kinds aside;
    for (const std::string& name : names) {
      const auto found = kinds_.variables.find(name);
      if (found == kinds_.variables.end()) return {};
      const Term& term = found->second;
      aside.variables[name] = {.dimension = term.dimension,
                               .value = term.value,
                               .is_nominal = term.is_nominal,
                               .turns = term.turns};
    }
    std::vector<AffineLiteral> literals;
    return TermReader(aside, source, literals, nullptr)(*syntax);
  }

  std::optional<double> size_of_start(const State& state) {
    if (state.unit.dimension != units::Dimension::temperature()) return std::nullopt;
    const Term start = read_aside(state.start);
    // Where 0[degC] may be the start of a rise, 273.15 K is no evidence.
    const bool is_freezing = state.unit.is_affine() && start.value == state.unit.offset;
    return (start.is_nominal && !is_freezing) || start.is_zero ? std::optional(start.value) : std::nullopt;
  }

  void read_signals() {
    for (const std::size_t i : definition_order(model_.signals)) {
      Signal& signal = model_.signals[i];
      const Term term = rewriter_.read(signal.is);
      // It need not be either kind, as it may be a part of a mean.
      if (term.is_temperature()) {
        kinds_.solver.constrain({Constraint::Is::either,
                                 term.weight,
                                 {signal.is.where, "'" + signal.name + "'"},
                                 Constraint::Strength::likely});
      }
      kinds_.variables.emplace(signal.name, term);
    }
  }

  void read_events() {
    for (Event& event : model_.events) {
      rewriter_.read(event.when ? *event.when : *event.every);
      for (Expression& line : event.set) {
        expr::Assignment assignment;
        try {
          assignment = line.assignment();
        } catch (const InputError&) {
          continue;  // `model` will say so in its turn.
        }
        Term value = rewriter_.read(line, std::move(assignment.value), nullptr);
        const auto target = kinds_.variables.find(assignment.target);
        if (target == kinds_.variables.end()) continue;
        set_by_events_.insert(assignment.target);
        if (!target->second.dimension && value.dimension) learnt_.emplace(assignment.target, value);
        if (is_running_sum(assignment.target, value)) value.weight.add(target->second.weight, -1);
        stands_for(target->second, value, {line.where, "'" + shorten(line.text) + "'"});
      }
    }
  }

  /// As in sum = sum + T, from 0. It is on its way to a mean, and so counts as being of the kind of its
  /// terms.
  [[nodiscard]] bool is_running_sum(const std::string& target, const Term& value) const {
    const auto held = std::ranges::find(model_.held, target, &Constant::name);
    const Weight& own = kinds_.variables.at(target).weight;
    if (held == model_.held.end() || held->quantity.value != 0 || own.empty()) return false;
    const auto self = value.weight.shares.find(own.shares.begin()->first);
    if (self == value.weight.shares.end() || self->second.exact != 1) return false;
    Weight terms = value.weight;
    terms.add(own, -1);
    return !terms.cancels() && std::ranges::any_of(terms.shares, [&](const auto& entry) {
      const std::string& name = kinds_.solver[entry.first].name;
      return has_named(model_.states, name) || has_named(model_.held, name);
    });
  }

  /// A variable of another dimension may hold an absolute temperature, as a stored heat does.
  void stands_for(const Term& variable, Term value, const Site& site) {
    if (!value.is_temperature() && value.dimension) value.weight = {};
    if (value.is_heat) value.bare = {};
    kinds_.alike(variable, std::move(value), site);
  }

  void read_rates() {
    if (model_.external) return;
    for (State& state : model_.states) {
      const Term& own = kinds_.variables.at(state.name);
      const Site start_site{state.start.where, fmt::format("the start of '{}'", state.name)};
      const Site rate_site{state.rate.where, fmt::format("the rate of '{}'", state.name)};
      Start& read =
          starts_.emplace_back(Start{&state, rewriter_.read(state.start), rewriter_.read(state.rate)});
      stands_for(own, read.start, start_site);
      kinds_.used(read.rate, rate_site);
      if (read.rate.dimension == state.unit.dimension / units::Dimension::time())
        meet(Turns::of(state.unit), read.rate.turns, rate_site);
      if (own.is_temperature()) {
        weigh_start(read, own.weight, start_site, rate_site);
      } else if (!own.weight.empty()) {
        weigh_integral(read, own.weight, rate_site);
      }
    }
  }

  /// A state that integrates a temperature from 0 is on its way to a mean, as `integral` is.
  void weigh_integral(const Start& read, const Weight& own, const Site& site) {
    const int index = own.shares.begin()->first;
    if (!read.start.is_zero || !read.rate.is_temperature() || read.rate.weight.shares.contains(index)) return;
    Weight mean;
    mean.shares.emplace(index, Weight::Share{});
    kinds_.solver.constrain(
        {Constraint::Is::follows, mean, site, Constraint::Strength::likely, read.rate.weight});
  }

  void weigh_start(Start& read, const Weight& own, const Site& start_site, const Site& rate_site) {
    AffineSolver& solver = kinds_.solver;
    const auto& shares = read.start.weight.shares;
    if (read.start.is_zero || (shares.size() == 1 && solver.kelvin(read.start.weight) == 0.0)) {
      solver.constrain({Constraint::Is::difference, own, start_site, Constraint::Strength::weak});
    } else if (shares.size() == 1 && solver[shares.begin()->first].source == Source::literal) {
      const Temperature& literal = solver[shares.begin()->first];
      read.is_freezing = literal.kelvin == literal.offset;
      if (!read.is_freezing) solver.constrain({Constraint::Is::point, read.start.weight, start_site});
    }
    // In a rate of ramp / time, the ramp is hardly a point.
    if (read.rate.weight.shares.size() == 1) {
      const int only = read.rate.weight.shares.begin()->first;
      if (solver[only].source == Source::constant) solver.suspect({Suspect::Is::factor, only, rate_site});
    }
  }

  /// Whether its rate is a constant, negative multiple of itself.
  [[nodiscard]] bool decays_to_zero(const State& state, const Term& rate, int index) const {
    const auto own = rate.weight.shares.find(index);
    if (own == rate.weight.shares.end() || own->second.exact >= 0 || rate.weight.shares.size() > 1 ||
        rate.has_other_terms)
      return false;
    std::vector<std::string> names;
    collect_names(state.rate.syntax(), names);
    return std::ranges::all_of(names, [&](const std::string& name) {
      return name == state.name || name == "pi" || has_named(model_.parameters, name);
    });
  }

  void check_cold_starts() {
    AffineSolver& solver = kinds_.solver;
    for (const auto& [state, start, rate, is_freezing] : starts_) {
      const Term& own = kinds_.variables.at(state->name);
      if (!own.is_temperature()) continue;
      const int index = own.weight.shares.begin()->first;
      if (start.is_zero && solver[index].kind == Affine::point && !set_by_events_.contains(state->name) &&
          (state->unit.is_affine() || solver.meets_affine(index))) {
        throw InputError(
            state->where,
            fmt::format("'{}' is used as a temperature, but starts at absolute zero", state->name),
            "give it a start such as \"20 degC\"; or if it is a rise, give what it meets in K");
      }
      const auto is_affine = [&](const auto& entry) { return solver[entry.first].offset != 0; };
      if (solver[index].kind == Affine::point && std::ranges::any_of(start.weight.shares, is_affine) &&
          decays_to_zero(*state, rate, index)) {
        throw InputError(
            state->where,
            fmt::format("'{}' starts as a temperature, but decays to absolute zero", state->name),
            "if it is a rise, give its start in delta_degC or delta_degF; or else subtract the temperature "
            "that it "
            "tends to in its rate, or give its start in K if 0 K is meant");
      }
      // A rate that falls as the state itself grows, with nothing taken from it, suits a rise.
      if (solver[index].kind || rate.weight.cancels()) continue;
      if (solver[index].kelvin.value_or(surely_large) < surely_large) solver.distrust(index);
      if (is_freezing) {
        throw InputError(
            state->where,
            fmt::format("it is unclear whether '{}' is a temperature or a difference of two", state->name),
            R"(give its start in kelvin: "0 K" for a rise, or "273.15 K" for a temperature)");
      }
    }
  }

  static void check_allowance(const Term& term, const units::Quantity& allowance, const Site& site) {
    if (term.dimension == allowance.unit.dimension) meet(term.turns, Turns::of(allowance.unit), site);
  }

  void read_marks() {
    for (Mark& mark : model_.marks) {
      const Term is = rewriter_.read(mark.is);
      const Site site{mark.is.where, fmt::format("the crossing '{}'", shorten(mark.is.text))};
      if (is.is_temperature()) {
        kinds_.solver.constrain(
            {Constraint::Is::signed_difference, is.weight, site, Constraint::Strength::likely});
      }
      kinds_.used(is, site);
      check_allowance(is, mark.deadband, {mark.where, fmt::format("the deadband of '{}'", mark.name)});
    }
  }

  static Site site_of(const Measure& measure) {
    return {measure.is.where, fmt::format("the measure '{}'", measure.name)};
  }

  /// Of something that is shown in a unit such as degC/W or degC*h, whose degrees are differences.
  void suspect_degrees(const Term& term, const Site& site) {
    AffineSolver& solver = kinds_.solver;
    const std::optional<int> only = term.weight.sole();
    if (only && solver[*only].source == Source::constant) solver.suspect({Suspect::Is::factor, *only, site});
    if (term.kelvin_power() != 1 || term.has_other_terms) return;
    for (const auto& [index, share] : term.weight.shares)
      solver.suspect({Suspect::Is::degrees, index, site, term.weight});
  }

  void read_measures() {
    for (const std::size_t i : definition_order(model_.measures)) {
      Measure& measure = model_.measures[i];
      Term term = rewriter_.read(measure.is, &kinds_.measures);
      const Site site = site_of(measure);
      if (measure.unit.is_difference) kinds_.spread(term, site);
      kinds_.judged(term, site);
      kinds_.used(term, site);
      if (measure.unit.in_degrees && !term.is_temperature()) suspect_degrees(term, site);
      term.is_shown_point = measure.unit.is_affine();
      check_shown_turns(term, measure.unit, site);
      if (Turns::of(measure.unit).counts() && (!term.turns.counts() || term.turns.is_guessed))
        term.turns = Turns::of(measure.unit);
      if (measure.within)
        check_allowance(term, *measure.within, {measure.where, "the `within` of " + site.what});
      kinds_.measures[measure.name] = std::move(term);
    }
  }

  void read_studies() {
    for (Requirement& requirement : experiment_.requirements)
      rewriter_.read(requirement.holds, &kinds_.measures);
    for (Setup& setup : experiment_.setups) {
      for (Setting& setting : setup.parameters) {
        if (!setting.measured) continue;
        stands_for(kinds_.variables.at(setting.name), rewriter_.read(*setting.measured, &kinds_.measures),
                   {setting.where, fmt::format("the setting of '{}'", setting.name)});
      }
    }
    for (const StatedNoise& noise : model_.noise) {
      if (const auto channel = kinds_.variables.find(noise.name); channel != kinds_.variables.end())
        check_allowance(channel->second, noise.sd,
                        {noise.where, fmt::format("the noise of '{}'", noise.name)});
    }
    if (!experiment_.calibrate) return;
    for (const Calibrate::Noise& noise : experiment_.calibrate->noise) {
      const Site site{experiment_.calibrate->where, fmt::format("the noise of '{}'", noise.match)};
      const auto& names = kinds_.measures.contains(noise.match) ? kinds_.measures : kinds_.variables;
      const auto matched = names.find(noise.match);
      if (matched == names.end()) continue;
      if (!noise.quantity) kinds_.spread(kinds_.variables.at(noise.parameter), site);
      check_allowance(matched->second, noise.quantity ? *noise.quantity : model_.nominal(noise.parameter),
                      site);
    }
  }

  void settle_displays() {
    for (const Start& read : starts_) {
      State& state = *read.state;
      const Site site{state.where, fmt::format("the state '{}'", state.name)};
      if (state.unit.is_affine() &&
          kinds_.shows_difference(kinds_.variables.at(state.name), state.unit.offset, site))
        state.unit.offset = 0;
    }
    for (Measure& measure : model_.measures) {
      if (measure.unit.is_affine() &&
          kinds_.shows_difference(kinds_.measures.at(measure.name), measure.unit.offset, site_of(measure)))
        measure.unit.offset = 0;
    }
  }

  Experiment& experiment_;
  Model& model_;
  std::map<std::string, Term>& learnt_;
  Kinds kinds_;
  Rewriter rewriter_{kinds_};
  std::vector<Start> starts_;
  std::set<std::string> set_by_events_;
};

}  // namespace

void settle_kinds(Experiment& experiment) {
  // A held value that starts as a bare 0 takes its dimension from an event, and then everything is read
  // again.
  std::map<std::string, Term> learnt;
  std::optional<KindFinder> finder;
  constexpr int most_passes = 4;  // Each reaches one held value further along a chain of them.
  for (int pass = 0; pass < most_passes; ++pass) {
    const std::size_t known = learnt.size();
    finder.emplace(experiment, learnt);
    if (learnt.size() == known) break;
  }
  experiment.model.kinds = std::make_shared<const Kinds>(std::move(*finder).settle());
}

}  // namespace uq::spec
