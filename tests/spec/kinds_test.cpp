#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "spec/experiment.hpp"
#include "study/figures/plan.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "uq/uq.hpp"

namespace uq::test {
namespace {

constexpr double ice = 273.15;

constexpr std::string_view shop = R"toml(
parameters.room = '20 degC'
parameters.oven = '200 degC'
parameters.band = '2 degC'
parameters.step = '2 K'
parameters.power = '10 W'
parameters.resistance = '3 K/W'
parameters.speed = '600 rpm'
parameters.mains = '50 Hz'
states.T = { unit = 'degC', start = 'room', rate = '(oven - T) / 10[s]' }
ensemble.duration = '1 s'
)toml";

/// Of a log that lasts 1 s.
Log steady_log(const std::string& heading, double value) {
  Table columns({"time [s]", heading}, 11);
  columns["time [s]"].setLinSpaced(0, 1);
  columns[heading].setConstant(value);
  return {"steady", columns};
}

}  // namespace

TEST_CASE("Mixed or doubtful kinds are refused with their line, cause and remedy") {
  const std::pair<std::string, std::string> mistakes[] = {
      {"marks.m.when = 'T > room + band / 2'", "if 'band' is a difference, give it in kelvin, as \"2 K\""},
      {"marks.m.when = 'T < room - band'", "if 'band' is a difference"},
      {"marks.m.when = 'abs(T - room) < band'", "if 'band' is a difference"},
      {"marks.m.when = 'T > room + (t > 1[s]) * band'", "if 'band' is a difference"},
      {"marks.m.crossing = 'T - room - band'", "if 'band' is a difference"},
      {"marks.m.when = 'T > 0.9 * oven'", "takes a multiple"},
      {"marks.m.when = 'T > 68[degF] + band'", "unclear whether 'band'"},
      {"marks.m.when = 'T < 0'", "0[degC] for freezing"},
      {"marks.m.when = 'power * resistance < 50[degC]'", "unclear whether 'power * resistance'"},
      {"marks.m.when = 'power * resistance < oven'", "unclear whether 'power * resistance'"},
      {"measures.m = { is = 'power * resistance', unit = 'degF' }", "unclear whether 'power * resistance'"},
      {"measures.m = { is = '1500[degC] - 300[K]', unit = 'degC' }", "unclear whether '300[K]'"},
      {"measures.m = { is = '90[degC] - 220[K]', unit = 'degC' }", "unclear whether '220[K]'"},
      {"measures.m = { is = 'oven - oven * 3^-0.286', unit = 'degC' }", "subtracts a multiple"},
      {"measures.m = { is = 'oven - room * 1[bar] / 2[bar]', unit = 'degC' }", "subtracts a multiple"},
      {"measures.m.is = 'oven - room * 1[bar] / 2[bar] > 90[degC]'", "subtracts a multiple"},
      {"measures.m = { is = '0.7 * oven', unit = 'degC' }", "absolute temperature, as \"473.15 K\""},
      {"measures.m.is = '900[J/(kg*degC)] * room'", "absolute temperature, as \"293.15 K\""},
      {"measures.m.is = 'hypot(band, step)'", "if 'band' is a difference"},
      {"measures.m.is = 'sqrt(step^2 + band^2)'", "if 'band' is a difference"},
      {"measures.m = { is = 'band / power', unit = 'degC/W' }", "\"2 K\" for a difference"},
      {"states.U = { unit = 'degC', start = '25 degC', rate = '-U / 1[s]' }", "decays to absolute zero"},
      {"measures.m = { is = '120 * mains / 6', unit = 'rpm' }", "drop the 60"},
      {"measures.m = { is = '17 * speed / 60', unit = 'Hz' }", "drop the 60"},
      {"measures.m = { is = 'speed * pi / 30', unit = 'rad/s' }", "drop the 60"},
      {"measures.m = { is = 'speed / 2', unit = 'Hz' }", "in 1/s"},
      {"measures.m.is = 'speed / mains'", "differ by 2 pi"},
      {"measures.m.is = '(235[degC] + oven) / (235[degC] + room)'", "(T - 0[degC]) for each"},
      {"measures.m.is = '2 * pi * speed * 3[N*m]'", "already holds"},
      {"measures.m.is = '1 - (mains / sqrt(20[kN/m] / 2[kg]))^2'", "differ by 2 pi"},
      {"measures.m = { is = '0.1 * 300[K]', unit = 'degC' }", "may be a difference"},
      {"measures.m.is = '300[K] + 5[degC]'", "unclear whether '300[K]'"},
      {"measures.m.is = 'at(end, T) + 273.15[K]'", "already counts from absolute zero"},
      {"measures.m.is = '(room + band)^4'", "if 'band' is a difference"},
      {"measures.m.is = 'exp(-5000[K] / (oven + band))'", "if 'band' is a difference"},
      {"measures.m.is = '2^((oven - room) / 10[degC])'", "10[K] for a difference"},
      {"measures.m.is = '2^((oven - room) / band)'", "\"2 K\" for a difference"},
      {"measures.m.is = '(room - 0[degC]) / (room - 0[degC] + 237.3[degC])'", "237.3[K] for a difference"},
      {"measures.m.is = '4[kJ/K] * 10[degC]'", "10[K] for a difference"},
      {"states.U = { unit = 'degC', start = 'room', rate = '10[degC] / 1[min]' }", "10[K] for a difference"},
      {"measures.m.is = '41[uV/degC] * oven'", "coefficient per degree"},
      {"measures.m.is = '100[ohm] * (1 + 0.004[1/degC] * oven)'", "coefficient per degree"},
      {"measures.m = { is = 'oven', unit = 'delta_degC' }", "must be a difference"},
      {"states.U = { unit = 'degC', rate = '(room - U) / 1[s]' }", "starts at absolute zero"},
      {"states.U = { unit = 'degC', start = 'room', rate = 'band / 1[s]' }", "\"2 K\" for a difference"},
      {"states.U = { unit = 'degC', start = '0 degC', rate = '1[K/s] - U / 1[s]' }", "\"0 K\" for a rise"},
      {"states.U = { unit = 'degC', start = '50 K', rate = '-U / 1[s]' }", "unclear whether 'U'"},
      {"events = [{ every = '1 s', set = 'T = T + noise(band)' }]", "if 'band' is a difference"},
      {"events = [{ every = '1 s', set = 'T = oven - room' }]", "beside a difference"},
      {"requirements.r = { holds = 'at(end, T) - room < band', share = 0.9 }", "if 'band' is a difference"},
      {"calibrate = { fit = 'oven', match = 'T', noise.T = 'band' }", "if 'band' is a difference"},
      {"setups.s.parameters.room = '5 delta_K'", "mix a difference"},
      {"setups.s.parameters.room = 0", "absolute zero"},
      {"parameters.p = { dist = 'uniform', min = 0, max = '40 degC' }", "absolute zero"},
      {"parameters.p = { dist = 'student_t', mean = '68 degF', scale = '5 %', dof = 4 }", "is a share"},
      {"parameters.p = { dist = 'exponential', mean = '3 degC' }", "\"3 K\" for a difference"},
      {"parameters.p = { dist = 'normal', mean = '600 rpm', sd = '1 Hz' }", "differ by 2 pi"},
      {"parameters.p = { each = ['10 Hz', '900 rpm'] }", "differ by 2 pi"},
      {"setups.s.parameters.speed = '10 Hz'", "differ by 2 pi"},
      {"measures.m = { is = '17 * speed', unit = 'kHz' }", "differ by 2 pi"},
      {"measures.m = { is = 'speed', unit = '1/min' }", "differ by 2 pi"},
      {"measures.m = { is = 'mains / 2', unit = 'rpm' }", "differ by 2 pi"},
      {"measures.m = { is = '1 / 80[ms]', unit = 'rpm' }", "differ by 2 pi"},
      {"measures.m = { is = 'sqrt(20[kN/m] / 2[kg])', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = '900[rpm/V] * 12[V]', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = 'speed * 30[mm] / 90[mm]', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = '2 * pi / 80[ms]', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = 'sqrt(9[N*m/rad] / 1[kg*m^2])', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = 'speed', within = '1 Hz' }", "differ by 2 pi"},
      {"measures.m = { is = '2 * pi * speed', unit = 'rad/s' }", "already holds"},
      {"measures.m.is = '1 - (speed / mains)^2'", "differ by 2 pi"},
      {"marks.m.when = 'speed > mains'", "differ by 2 pi"},
      {"signals.s = 'sin(mains * t)'", "differ by 2 pi"},
      {"signals.s = 'sin(2 * pi * speed * t)'", "already holds"},
      {"states.a = { unit = 'rad', rate = 'mains' }", "differ by 2 pi"},
      {"states.w = { unit = 'rad/s', start = '10 Hz', rate = '0' }", "differ by 2 pi"},
      {"measures.m.is = '100[ohm] * (1 + 0.004[1/K] * oven)'", "(oven - 0[degC]) for its reading"},
      {"measures.m.is = '12e-6[1/K] * 3[m] * band'", "give it in delta_degC"},
      {"measures.m.is = 'band / resistance'", "whether 'band' counts from absolute zero"},
      {"measures.m.is = 'power / (4[kJ/(kg*K)] * band)'", "\"2 K\" for a difference"},
      {"signals.s = 'resistance * (power + 0.1[W/K] * T) - (T - room)'", "whether 'T' counts"},
      {"measures.m.is = '(maximum(start, end, T) - oven) / oven'", "whether 'oven' counts"},
      {"marks.m.when = 'abs(oven - T) / oven < 0.02'", "whether 'oven' counts"},
      {"measures.m.is = 'exp(17.6 * room / (243[K] + room))'", "(T - 0[degC]) for each"},
      {"measures.m.is = '13[ohm] / 10[ohm] * (235[degC] + room) - 235[degC]'", "(T - 0[degC]) for each"},
      {"measures.m.is = 'sqrt(1 + room / 273.15[K])'", "already counts from absolute zero"},
      {"measures.m = { is = 'room * (9^0.286 - 1)', unit = 'degC' }", "subtracts a multiple"},
      {"measures.m = { is = 'oven - 5[degC]', unit = 'degF' }", "if it is a drop"},
      {"marks.m.when = 'T - 5[degC] > 150[degF]'", "if it is a drop"},
      {"measures.m.is = '(room - 20[degC])^4'", "20[K] for a difference"},
      {"signals.s = '2501[kJ/kg] + 1.86[kJ/(kg*K)] * T'", "whether 'T' counts"},
      {"measures.m = { is = 'integral(start, end, T)', unit = 'degC*h' }", "is shown in degrees"},
      {"measures.m.is = 'pi * 50[mm] * speed'", "circumference"},
      {"measures.m = { is = '3[m/s] / (pi * 50[mm])', unit = 'rpm' }", "differ by 2 pi"},
      {"measures.m = { is = 'pi * speed', unit = 'Hz' }", "differ by 2 pi"},
      {"measures.m = { is = 'sqrt(20[kN/m] / 2[kg]) / (2 * pi)', unit = 'rpm' }", "differ by 2 pi"},
      {"measures.m.is = '0.1[g*m] * mains^2'", "needs an angular speed"},
      {"measures.m.is = '60 / (2 * pi * 900[rpm/V])'", "drop the 60"},
      {"measures.m = { is = '30 / pi * sqrt(20[kN/m] / 2[kg])', unit = 'rpm' }", "drop the 60"},
      {"figures = [{ show = 'traces', of = [{ is = 'speed', unit = 'Hz' }] }]", "differ by 2 pi"},
      {"figures = [{ show = 'traces', of = [{ is = 'T', unit = 'degC', min = 0 }] }]", "absolute zero"},
  };
  for (const auto& [line, words] : mistakes) {
    INFO(line);
    const std::string text = line + std::string(shop);
    CHECK_THROWS_WITH(check(Experiment::parse(text)), Says("experiment.toml:1") && Says(words));
  }
}

TEST_CASE(
    "Laws of absolute temperature, and the remedies for doubtful formulas, give their textbook values") {
  using std::numbers::pi;
  constexpr double room = ice + 20;
  constexpr double oven = ice + 200;
  const std::tuple<const char*, const char*, double> formulas[] = {
      {"100[ohm] * (1 + 0.00385[1/K] * (oven - 0[degC]))", "ohm", 177},
      {"0.002[1/K] * (oven - 0[K])", "%", 0.2 * oven},
      {"2[W/K] * oven - 2[W/K] * room", "W", 360},
      {"8.314[J/(mol*K)] * band / 96485[C/mol]", "V", 8.314 * (ice + 2) / 96485},
      {"1[bar] / (287[J/(kg*degC)] * band)", "kg/m^3", 1e5 / 287 / (ice + 2)},
      {"1[bar] / (2077[J/(kg*K)] * band)", "kg/m^3", 1e5 / 2077 / (ice + 2)},
      {"sqrt(1.66 * 2077[J/(kg*K)] * band)", "m/s", std::sqrt(1.66 * 2077 * (ice + 2))},
      {"9[kJ/mol] - band * 20[J/(mol*K)]", "J/mol", 9000 - 20 * (ice + 2)},
      {"188.9[J/(kg*K)] * band / 3.7[m/s^2]", "m", 188.9 * (ice + 2) / 3.7},
      {"(room + 10[K] - 0[degC]) * 2[h]", "degC*h", 60},
      {"0.05[V/K] * 2[A] * room", "W", 0.1 * room},
      {"1[bar] / (287[J/(kg*K)] * 1.2[kg/m^3])", "degC", 1e5 / 287 / 1.2 - ice},
      {"0.0552[K^-0.5] * room^1.5", "degC", 0.0552 * std::pow(room, 1.5) - ice},
      {"3950[K] * room / (3950[K] + room * log(0.5))", "degC", 1 / (1 / room + std::log(0.5) / 3950) - ice},
      {"(oven - room) / oven", "%", 100 * 180 / oven},
      {"(oven - room) / (room - 0[degC])", "%", 900},
      {"9.8[m/s^2] * (oven - room) / room", "m/s^2", 9.8 * 180 / room},
      {"room^1.5 / (room + 240[K]) / 1[K^0.5]", "%", 100 * std::pow(room, 1.5) / (room + 240)},
      {"room * (9^0.5 - 1)", "delta_degC", 2 * room},
      {"oven - 5[delta_degC]", "degF", 383},
      {"oven - 5[degC]", "delta_degF", 351},
      {"pi / 2 * mains", "Hz", 25 * pi},
      {"pi * mains", "rad/s", 50 * pi},
      {"speed / pi", "Hz", 20},
      {"speed / 4", "1/s", 5 * pi},
      {"speed / 30", "rpm", 20},
      {"pi * 50[mm] * speed / (2 * pi)", "m/s", pi / 2},
      {"2 * pi * (3[m/s] / (pi * 50[mm]))", "rad/s", 120},
      {"2 * pi * 0.1[Pa*s] * speed * 1[m]^3 * 1[m] / 1[m]", "N*m", 4 * pi * pi},
      {"1[mA] * 1[kohm] * 10[MHz/V] / (2 * pi * 100)", "Hz", 1e5 / (2 * pi)},
  };
  for (const auto& [formula, unit, value] : formulas) {
    const std::string text = fmt::format("{}measures.m = {{ is = '{}', unit = '{}' }}", shop, formula, unit);
    INFO(formula);
    const double si = trace(Experiment::parse(text)).measures.at("m");
    CHECK(spec::load_text(text).model.measures[0].unit.from_si(si) == Approx(value));
  }
}

TEST_CASE("The integral of a temperature over its time is of that temperature's kind") {
  const spec::Experiment experiment = spec::load_text(std::string(shop) + R"toml(
states.sum = { unit = 'K*s', rate = 'T' }
states.error = { unit = 'K*s', rate = 'T - 18[degC]' }
signals.running = 'sum / t'
measures.level = { is = 'at(end, running)', unit = 'degC' }
measures.lag = { is = 'at(end, error) / 1[s]', unit = 'degC' })toml");
  for (const spec::Measure& measure : experiment.model.measures)
    CHECK(measure.unit.is_affine() == (measure.name == "level"));
}

TEST_CASE("Equal algebra on a temperature shows the same in Celsius") {
  const std::pair<const char*, double> multiples[] = {
      {"T * (1 + x)", 1.2},
      {"T + x * T", 1.2},
      {"x * T + T", 1.2},
      {"T + part", 1.2},
      {"T * (1 - x)", 0.8},
      {"T - x * T", 0.8},
      {"-x * T + T", 0.8},
      {"T - 2 * x * T", 0.6},
      {"T + x * T - T * x * x", 1.16},
      {"T - x * (T - T * 4^-0.5 * x)", 0.82},
  };
  for (const char* temperature : {"500 K", "226.85 degC"}) {
    for (const auto& [formula, multiple] : multiples) {
      const std::string text = fmt::format(
          "parameters = {{ T = '{}', x = 0.2 }}\nmeasures.part.is = 'x * T'\n"
          "measures.y = {{ is = '{}', unit = 'degC' }}\nmeasures.below.is = '{} < {}[degC]'",
          temperature, formula, formula, 500 * multiple - ice + 1);
      INFO(text);
      const std::map<std::string, double> measures = trace(Experiment::parse(text)).measures;
      CHECK(measures.at("y") == Approx(500 * multiple));
      CHECK(measures.at("below") == 1);
      CHECK(spec::load_text(text).model.measures[1].unit.is_affine());
    }
  }
}

TEST_CASE("A measure in Celsius loses its offset only if it is surely a difference") {
  const std::string names = R"toml(
parameters = { hot = '900 K', cold = '150 K', lift = '260 K', x = 0.7, a = '0.3 K', b = '0.4 K', shift = '-60 K' }
measures.expanded = { is = 'x * hot', unit = 'degC' }
measures.lifted = { is = 'cold + lift', unit = 'degC' }
measures.part.is = 'x * hot'
)toml";
  const auto keeps_offset = [&](const std::string& formula) {
    const std::string text = fmt::format("{}measures.y = {{ is = '{}', unit = 'degC' }}", names, formula);
    return spec::load_text(text).model.measures.back().unit.is_affine();
  };
  for (const char* difference :
       {"hot - expanded", "hot / x - hot", "hypot(a, b)", "sqrt(a^2 + b^2)", "shift"})
    CHECK(!keeps_offset(difference));
  for (const char* point : {"-273.15[degC] + hot - part", "hot - 220[delta_K]", "0[degC] + 240[K] * x"})
    CHECK(keeps_offset(point));
  CHECK_THROWS_WITH(keeps_offset("hot - part"), Says("subtracts a multiple"));
  CHECK_THROWS_WITH(keeps_offset("cold"), Says("unclear whether 'cold'"));
}

TEST_CASE("A rise that decays is shown without the offset") {
  const std::string text = R"toml(
states.rise = { unit = 'degC', start = '25 delta_degC', rate = '-rise / 1[s]' }
measures.left = { is = 'at(end, rise)', unit = 'degC' }
ensemble.duration = '1 s')toml";
  CHECK(trace(Experiment::parse(text)).measures.at("left") == Approx(25 / std::numbers::e).epsilon(1e-4));
  CHECK(!spec::load_text(text).model.measures[0].unit.is_affine());
}

TEST_CASE("A setting, a bound or a sweep in Celsius makes its parameter a point") {
  const Experiment sound = Experiment::parse(std::string(shop) + "marks.m.when = 'T > room + step'");
  for (const char* change :
       {"setups.s.parameters.step = '3 degC'", "parameters.step.each = ['1 K', '3 degC']",
        "parameters.step = { value = '1 K', max = '3 degC' }"}) {
    CHECK_THROWS_WITH(sound.with(change), Says("if 'step' is a difference, give it in kelvin, as \"3 K\""));
  }
}

TEST_CASE("A value that is set for a trace is of its parameter's kind") {
  const Experiment experiment = Experiment::parse(std::string(shop) + "marks.m.when = 'T > room + step'");
  const TraceResult traced = trace(experiment, {.set = {"step=9 degF", "room=50 degF"}});
  CHECK(traced.parameters.at("step") == Approx(5));
  CHECK(traced.parameters.at("room") == Approx(ice + 10));
  CHECK_THROWS_WITH(trace(experiment, {.set = {"speed=10 Hz"}}), Says("2 pi"));
  CHECK_THROWS_WITH(trace(experiment, {.set = {"room=0"}}), Says("0 degC"));
}

TEST_CASE("An axis that shows a difference has no offset") {
  const spec::Figures figures = study::figures::plan(spec::load_text(std::string(shop) + R"toml(
figures = [{ show = 'traces', of = [{ is = 'T - room', unit = 'degC', max = '90 degF' },
                                    { is = 'T', unit = 'degC', max = '90 degC' }] }])toml"));
  const std::vector<spec::Plotted>& axes = figures.figures.front().traces;
  CHECK(axes[0].unit->offset == 0);
  CHECK(axes[0].max->value == Approx(50));
  CHECK(axes[1].unit->offset == ice);
  CHECK(axes[1].max->value == Approx(ice + 90));
}

TEST_CASE("A Celsius channel loses its offset only if it stands for a difference") {
  const Scratch scratch;
  import_logs({steady_log("probe [degF]", 54)}, scratch / "rig.h5");
  const auto on_bench = [&](const std::string& name, const std::string& channel) {
    const std::string text = fmt::format(
        "{}signals.rise = 'T - room'\nmeasures.m.is = 'at(end, {})'\nbench.file = "
        "'rig.h5'\nbench.channels.{} = '{}'",
        shop, name, name, channel);
    return run(Experiment::parse(text, scratch / "rig.toml")).summary.at("m").bench.at(0);
  };
  CHECK(on_bench("rise", "probe") == Approx(30));
  CHECK(on_bench("rise", "smooth(probe, 0.2[s]) + 1[degC]") == Approx(31));
  CHECK(on_bench("rise", "probe - room") == Approx(110.0 / 9 - 20));
  CHECK(on_bench("T", "probe") == Approx(ice + 110.0 / 9));
  CHECK(on_bench("T", "probe + 1[degC]") == Approx(ice + 110.0 / 9 + 1));
  CHECK_THROWS_WITH(on_bench("T", "probe + band"), Says("unclear whether 'band'"));
}

TEST_CASE("A log in hertz stands for an angular speed only with its 2 pi") {
  const auto on_bench = [&](const std::string& channel) {
    const Experiment shaft = Experiment::parse(
        "states.w = { unit = 'rad/s', rate = '0' }\nmeasures.m.is = 'at(end, w)'\nbench.channels.w = " +
        channel);
    return run(shaft.with_bench({steady_log("tacho [kHz]", 0.01)})).summary.at("m").bench.at(0);
  };
  CHECK(on_bench("'2 * pi * tacho'") == Approx(20 * std::numbers::pi));
  CHECK_THROWS_WITH(on_bench("'tacho'"), Says("2 pi"));
}

TEST_CASE("A function's output in Celsius is a point") {
  const auto with_output = [](const std::string& output) {
    return Experiment::parse("parameters.room = '20 degC'\nmeasures.m.is = 'room + rise'")
        .with_model({output}, [](const Table&, Table& out) { out["rise"].setConstant(9); });
  };
  CHECK(run(with_output("rise [delta_degF]")).summary.at("m").model.value == Approx(ice + 25));
  CHECK_THROWS_WITH(with_output("rise [degC]"), Says("is a difference, give it in kelvin"));
}

TEST_CASE("A model means the same on every temperature scale, or is refused") {
  struct Scale {
    const char* unit;
    double degree;
    double zero;
  };
  constexpr std::array<Scale, 3> scales{{{"K", 1, 0}, {"degC", 1, ice}, {"degF", 5.0 / 9, 459.67 * 5 / 9}}};
  std::mt19937 random(2027);
  std::uniform_real_distribution<double> warm(280, 400);
  std::uniform_real_distribution<double> slight(2, 40);
  int accepted = 0;
  constexpr int models = 40;
  for (int model = 0; model < models; ++model) {
    const double a = warm(random);
    const double b = warm(random);
    const double c = warm(random);
    const double d = slight(random);
    const double e = slight(random);
    const auto written = [&](double kelvin, bool is_point, const char* form) {
      const Scale& scale = scales[random() % scales.size()];
      return fmt::format(fmt::runtime(form), (kelvin - (is_point ? scale.zero : 0)) / scale.degree,
                         scale.unit);
    };
    const std::string point_a = written(a, true, "'{} {}'");
    const std::string point_b = written(b, true, "'{} {}'");
    const std::string point_c = written(c, true, "{}[{}]");
    const std::string step_d = written(d, false, "'{} {}'");
    const std::string step_e = written(e, false, "{}[{}]");
    const std::string text = fmt::format(R"toml(
parameters = {{ a = {}, b = {}, d = {}, w = 0.3 }}
measures.glow.is = 'a^4 + b^4'
measures.mixed = {{ is = 'w * a + (1 - w) * b + d', unit = 'degC' }}
measures.capped = {{ is = 'min(a + {}, {})', unit = 'degF' }}
measures.gap = {{ is = 'max(abs(a - b), {})', unit = 'degC' }})toml",
                                         point_a, point_b, step_d, step_e, point_c, step_e);
    INFO(text);
    if (!step_d.ends_with("K'")) {
      // Beside temperatures in kelvin too, since their fourth powers show them to be points.
      CHECK_THROWS_AS(Experiment::parse(text), InputError);
      continue;
    }
    ++accepted;
    const std::map<std::string, double> measures = trace(Experiment::parse(text)).measures;
    CHECK(measures.at("mixed") == Approx(0.3 * a + 0.7 * b + d).epsilon(1e-12));
    CHECK(measures.at("capped") == Approx(std::min(a + e, c)).epsilon(1e-12));
    CHECK(measures.at("gap") == Approx(std::max(std::abs(a - b), e)).epsilon(1e-12));
    const std::vector<spec::Measure> shown = spec::load_text(text).model.measures;
    CHECK(shown[1].unit.is_affine());
    CHECK(shown[2].unit.is_affine());
    CHECK(!shown[3].unit.is_affine());
  }
  CHECK(accepted > models / 6);  // A third are expected.
}

}  // namespace uq::test
