#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "spec/limits.hpp"
#include "spec/readers.hpp"
#include "uq/text.hpp"

namespace uq::spec {
namespace {

double number_between(const Value& value, double above, double below, std::string_view remedy) {
  const double number = value.number();
  if (number > above && number < below) return number;
  throw InputError(value.where(), fmt::format("'{}' is {}", value.key(), number), std::string(remedy));
}

/// The place among `names` of an entry's key.
std::size_t key_among(const Value& entry, const std::vector<std::string>& names, std::string_view kind) {
  const auto found = std::ranges::find(names, entry.key());
  if (found != names.end()) return found - names.begin();
  throw InputError(entry.where(), fmt::format("'{}' is not {}", entry.key(), kind),
                   suggest(entry.key(), names));
}

bool is_random(const Experiment& experiment) {
  const Model& model = experiment.model;
  const auto noisy_line = [](const Expression& line) { return calls(line.assignment().value, "noise"); };
  return std::ranges::any_of(experiment.parameters,
                             [](const auto& p) { return p.distribution.has_value(); }) ||
         std::ranges::any_of(model.events,
                             [&](const Event& e) { return std::ranges::any_of(e.set, noisy_line); }) ||
         std::ranges::any_of(model.signals, [](const Signal& s) { return calls(s.is.syntax(), "noise"); });
}

void read_stepper(const Table& table, Ensemble& ensemble) {
  const std::optional<Value> stepper = table.find("stepper");
  ensemble.stepper_where = stepper ? stepper->where() : table.where();
  if (stepper) ensemble.stepper = stepper->text();
  const std::optional<Value> step = table.find("step");
  if (!step) return;
  if (ensemble.stepper == "auto") {
    throw InputError(step->where(), "a fixed 'step' needs a 'stepper'",
                     "add stepper = \"rk4\", or remove the step");
  }
  ensemble.step = step->duration();
}

Ensemble read_ensemble(const Experiment& experiment) {
  const Table table = experiment.document.table("ensemble");
  table.allow({"machines", "duration", "seed", "runs", "sampling", "tolerance", "stepper", "step"});
  Ensemble ensemble{.where = table.where()};
  if (const auto machines = table.find("machines")) {
    ensemble.machines = machines->whole(1, most_machines);
  } else if (!is_random(experiment)) {
    ensemble.machines = 1;
  }
  if (const auto duration = table.find("duration")) ensemble.duration = duration->duration();
  if (const auto seed = table.find("seed"))
    ensemble.seed = seed->whole(0, std::numeric_limits<std::int64_t>::max());
  if (const auto runs = table.find("runs")) ensemble.runs = runs->whole(1, most_runs);
  if (const auto design = table.find("sampling")) {
    ensemble.sampling = static_cast<sampling::Design>(design->one_of({"random", "latin", "sobol"}));
  }
  if (const auto tolerance = table.find("tolerance")) {
    ensemble.tolerance =
        number_between(*tolerance, 1e-16, 1, "give a value above 1e-16 and below 1, such as 1e-6");
  }
  read_stepper(table, ensemble);
  return ensemble;
}

/// A quantity, if the value is one and not an expression such as "1 / L".
std::optional<units::Quantity> stated_quantity(const Value& value) {
  if (!value.is_text()) return value.quantity();
  const std::optional<units::Quantity> quantity = units::find_quantity(value.text());
  return quantity && !quantity->unit.text.starts_with('/') ? quantity : std::nullopt;
}

Setting read_setting(const Value& entry, const Constant& parameter) {
  Setting setting{.name = entry.key(), .quantity = stated_quantity(entry), .where = entry.where()};
  if (setting.quantity) {
    Alike{"parameters." + parameter.name, parameter.quantity}.level(entry);
  } else {
    setting.measured = entry.expression();
  }
  return setting;
}

/// One way, a list of those that intervals are to cover, or the word for all of them.
std::vector<Intersample> read_ways(const Value& entry) {
  using enum Intersample;
  std::vector<std::string> words(intersample_words.begin(), intersample_words.end());
  if (!entry.is_list()) words.emplace_back(undecided_intersample_word);
  std::vector<Intersample> ways;
  for (const Value& item : entry.list()) {
    const std::size_t place = item.one_of(words);
    if (place == intersample_words.size()) return {linear, held, smooth};
    if (const auto way = static_cast<Intersample>(place); std::ranges::count(ways, way) == 0)
      ways.push_back(way);
  }
  if (ways.empty()) {
    throw InputError(entry.where(), fmt::format("'{}' has no way to be replayed", entry.key()),
                     R"(give "held", "linear" or "smooth")");
  }
  return ways;
}

std::vector<Replayed> read_replay(const Table& setup, const std::vector<std::string>& held) {
  std::vector<Replayed> replay;
  if (const std::optional<Value> stated = setup.find("replay"); stated && stated->is_table()) {
    for (const Value& entry : stated->table().entries())
      replay.push_back({held[key_among(entry, held, "a held value")], read_ways(entry)});
    return replay;
  }
  for (const std::string& name : known_names(setup, "replay", held)) replay.push_back({name});
  return replay;
}

void read_times(const Table& table, const std::optional<Bench>& bench, Setup& setup) {
  setup.clock = read_clock(table);
  if (!setup.clock && bench) setup.clock = bench->clock;
  if (const auto from = table.find("from")) {
    setup.from = from->time();
    setup.clock = setup.clock.value_or(Clock::first_sample);
  }
  if (const auto duration = table.find("duration")) setup.duration = duration->duration();
  if (const auto skip = table.find("skip"); skip && skip->time() != 0) setup.skip = skip->duration();
  if (const auto sampled = table.find("sampled"))
    setup.sampled = static_cast<bench::Sampled>(sampled->one_of({"on_ticks", "at_stamps"}));
}

Setup read_setup(const Value& entry, const Experiment& experiment) {
  const Model& model = experiment.model;
  const Table table = entry.table();
  table.allow({"runs", "parameters", "replay", "measures", "clock", "from", "skip", "duration", "sampled"});
  Setup setup{.name = entry.key(),
              .runs = table.texts("runs"),
              .replay = read_replay(table, names_of(model.held)),
              .measures = names_of(model.measures),
              .duration = experiment.ensemble.duration,
              .where = entry.where()};
  if (table.find("measures")) setup.measures = known_names(table, "measures", setup.measures);
  read_times(table, experiment.bench, setup);
  const std::vector<std::string> parameters = names_of(model.parameters);
  for (const Value& setting : table.table("parameters").entries()) {
    setup.parameters.push_back(
        read_setting(setting, model.parameters[key_among(setting, parameters, "a parameter")]));
  }

  const bool needs_log = !setup.replay.empty() || std::ranges::any_of(setup.parameters, [](const Setting& s) {
    return s.measured.has_value();
  });
  if (needs_log && setup.runs.empty()) {
    throw InputError(setup.where,
                     fmt::format("the setup '{}' takes values from a log, but has no 'runs'", setup.name),
                     "name its runs; or give each parameter as a quantity, with no 'replay'");
  }
  return setup;
}

std::vector<std::string> matchable_names(const Model& model) {
  std::vector<std::string> names = names_of(model.channels);
  for (const auto& more :
       {names_of(model.measures), names_of(model.states), names_of(model.held), names_of(model.signals)}) {
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

std::vector<std::string> required_names(const Table& table, std::string_view key,
                                        const std::vector<std::string>& known) {
  if (table.at(key).list().empty()) {
    throw InputError(table.at(key).where(), fmt::format("'{}' is empty", key), "name at least one");
  }
  return known_names(table, key, known);
}

Calibrate read_calibrate(const Table& table, const Experiment& experiment) {
  table.allow({"fit", "match", "setups", "method", "noise", "piece"});
  const std::vector<std::string> parameters = names_of(experiment.parameters);
  const std::vector<std::string> matchable = matchable_names(experiment.model);
  Calibrate calibrate{.fit = required_names(table, "fit", parameters),
                      .match = required_names(table, "match", matchable),
                      .setups = known_names(table, "setups", names_of(experiment.setups)),
                      .where = table.where()};
  if (const auto method = table.find("method")) {
    calibrate.method = static_cast<Calibrate::Method>(method->one_of({"least_squares", "bayes"}));
  }
  if (const auto piece = table.find("piece")) calibrate.piece = piece->duration();
  for (const Value& entry : table.table("noise").entries()) {
    key_among(entry, matchable, "a channel or a measure");
    Calibrate::Noise noise{.match = entry.key()};
    if (!stated_quantity(entry)) {
      noise.parameter = parameters[entry.one_of(parameters)];
    } else if (noise.quantity = entry.difference(); noise.quantity->value <= 0) {
      throw InputError(entry.where(), fmt::format("the noise of '{}' is not positive", entry.key()),
                       "give an sd above 0, or leave it out");
    }
    // A file that narrows `match` inherits noises that it has no use for.
    if (std::ranges::count(calibrate.match, noise.match) > 0) calibrate.noise.push_back(noise);
  }
  for (const StatedNoise& stated : experiment.model.noise) {
    if (stated.sd.value > 0 && stated.correlation_time == 0 &&
        std::ranges::count(calibrate.match, stated.name) > 0 && !table.table("noise").find(stated.name))
      calibrate.noise.push_back({.match = stated.name, .quantity = stated.sd});
  }
  return calibrate;
}

Requirement read_requirement(const Value& entry) {
  const Table table = entry.table();
  table.allow({"holds", "share"});
  return {entry.key(), table.at("holds").expression(),
          number_between(table.at("share"), 0, 1, "give a share above 0 and below 100 %, such as \"99.9 %\""),
          entry.where()};
}

Risk read_risk(const Table& table) {
  constexpr std::int64_t fewest_evaluations = 1000;
  table.allow({"precision", "evaluations"});
  Risk risk;
  if (const auto precision = table.find("precision")) {
    risk.precision =
        number_between(*precision, 0, 1, "give a share above 0 and below 100 %, such as \"10 %\"");
  }
  if (const auto most = table.find("evaluations"))
    risk.evaluations = most->whole(fewest_evaluations, most_machines);
  return risk;
}

}  // namespace

void read_studies(Experiment& experiment) {
  const Table& document = experiment.document;
  experiment.ensemble = read_ensemble(experiment);
  for (const Value& entry : labelled_entries(document, "setups")) {
    experiment.setups.push_back(read_setup(entry, experiment));
  }
  if (document.find("calibrate"))
    experiment.calibrate = read_calibrate(document.table("calibrate"), experiment);
  for (const Value& entry : labelled_entries(document, "requirements")) {
    experiment.requirements.push_back(read_requirement(entry));
  }
  experiment.risk = read_risk(document.table("risk"));
}

}  // namespace uq::spec
