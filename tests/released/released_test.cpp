// The files that uq 0.1 wrote open whole, with the same numbers. They are never written again: tests use
// copies.

#include <H5Cpp.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <set>
#include <sstream>

#include "store/bench_file.hpp"
#include "store/results_reader.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace uq::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Numbers = std::vector<double>;

/// A copy of the release's folder.
struct Release : Scratch {
  Release() { fs::copy(source("tests/released/0.1"), path(), fs::copy_options::recursive); }

  std::string run(const std::string& line) const {
    const Finished finished = run_shell(path(), line);
    INFO(line << '\n' << finished.err);
    REQUIRE(finished.status == 0);
    return finished.out;
  }

  [[nodiscard]] std::string sha256(const std::string& file) const {
    return run("sha256sum " + file).substr(0, 64);
  }

  [[nodiscard]] json summary(const std::string& folder) const {
    return json::parse(read(path() / folder / "summary.json"));
  }
};

/// Within a share of the largest expected value, and with NaN in the same places.
void check_numbers(const Numbers& got, const Numbers& expected, double share) {
  REQUIRE(got.size() == expected.size());
  REQUIRE(!got.empty());
  double size = 0;
  for (const double value : expected) size = std::fmax(size, std::abs(value));
  for (std::size_t row = 0; row < got.size(); ++row) {
    CAPTURE(row, got[row], expected[row]);
    REQUIRE((std::isnan(expected[row]) ? std::isnan(got[row])
                                       : std::abs(got[row] - expected[row]) <= share * size));
  }
}

constexpr double rounding = 1e-14;         // Of a conversion to SI.
constexpr double solver_tolerance = 1e-6;  // That of the studies.

/// A CSV file's columns by their headings, read without uq. An empty cell is NaN.
std::map<std::string, Numbers> columns_of(const fs::path& file) {
  std::istringstream lines(read(file));
  std::vector<std::string> headings, cells;
  std::string line;
  std::getline(lines, line);
  boost::split(headings, line, boost::is_any_of(","));
  std::map<std::string, Numbers> columns;
  while (std::getline(lines, line)) {
    boost::split(cells, line, boost::is_any_of(","));
    for (std::size_t i = 0; i < headings.size(); ++i)
      columns[headings[i]].push_back(cells.at(i).empty() ? std::nan("") : std::stod(cells[i]));
  }
  return columns;
}

Numbers converted(Numbers values, double scale, double offset = 0) {
  for (double& value : values) value = value * scale + offset;
  return values;
}

void check_run(const Release& release, const bench::Recording& run, const std::string& name) {
  struct Conversion {
    std::string name, unit;
    double scale = 1, offset = 0;
  };
  const std::map<std::string, Conversion> to_si{{"time [ms]", {"time", "s", 1e-3}},
                                                {"angle [deg]", {"angle", "rad", std::numbers::pi / 180}},
                                                {"speed [rpm]", {"speed", "rad/s", std::numbers::pi / 30}},
                                                {"temperature [degC]", {"temperature", "K", 1, 273.15}},
                                                {"flag", {"flag", "(none)"}},
                                                {"load [N]", {"load", "N"}},
                                                {"stretch [mm]", {"stretch", "m", 1e-3}}};
  CHECK(run.name == name);
  CHECK(run.source == name + ".csv");
  CHECK(run.source_hash == release.sha256(name + ".csv"));
  const auto columns = columns_of(release / (name + ".csv"));
  CHECK(run.channels.size() + (run.time.empty() ? 0 : 1) == columns.size());
  for (const auto& [heading, logged] : columns) {
    CAPTURE(name, heading);
    const Conversion& si = to_si.at(heading);
    const Numbers expected = converted(logged, si.scale, si.offset);
    if (si.name == "time") {
      check_numbers(run.time, expected, rounding);
      continue;
    }
    const auto channel = std::ranges::find(run.channels, si.name, &bench::Channel::name);
    REQUIRE(channel != run.channels.end());
    CHECK((channel->unit ? channel->unit->text : "(none)") == si.unit);
    check_numbers(channel->values, expected, rounding);
  }
}

void check_bench(const Release& release, const std::string& file, const std::vector<std::string>& names) {
  const std::vector<bench::Recording> runs = store::read_bench(release / file);
  REQUIRE(runs.size() == names.size());
  const std::string shown = release.run("uq show " + file);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    check_run(release, runs[i], names[i]);
    CHECK_THAT(shown, Says(names[i]));
  }
}

TEST_CASE("The bench files of 0.1 hold their logs, before and after a run is added") {
  const Release release;
  check_bench(release, "swing.h5", {"run1", "run2"});
  release.run("cp run2.csv run3.csv && uq import run3.csv --out swing.h5");
  check_bench(release, "swing.h5", {"run1", "run2", "run3"});

  check_bench(release, "spring.h5", {"loads"});
  release.run("head -n 6 loads.csv > more.csv && uq import more.csv --no-time --out spring.h5");
  check_bench(release, "spring.h5", {"loads", "more"});
}

/// Everything in an HDF5 file by its path, read without uq. An attribute's path is OBJECT@NAME.
struct Contents {
  explicit Contents(const fs::path& file) {
    add_group(H5::H5File(file.string(), H5F_ACC_RDONLY).openGroup("/"), "");
  }

  void add_group(const H5::Group& group, const std::string& path) {
    add_attributes(group, path);
    for (hsize_t i = 0; i < group.getNumObjs(); ++i) {
      const std::string name = group.getObjnameByIdx(i);
      const std::string inner = (fs::path(path) / name).string();
      if (group.childObjType(name) == H5O_TYPE_GROUP) {
        add_group(group.openGroup(name), inner);
        continue;
      }
      const H5::DataSet data = group.openDataSet(name);
      Numbers& values = datasets[inner] = Numbers(data.getSpace().getSimpleExtentNpoints());
      data.read(values.data(), H5::PredType::NATIVE_DOUBLE);
      types[inner] = {data.getTypeClass(), data.getDataType().getSize()};
      add_attributes(data, inner);
    }
  }

  void add_attributes(const H5::H5Object& object, const std::string& path) {
    for (int i = 0; i < object.getNumAttrs(); ++i) {
      const H5::Attribute attribute = object.openAttribute(static_cast<unsigned>(i));
      std::string& text = attributes[path + "@" + attribute.getName()];
      if (attribute.getTypeClass() == H5T_STRING) {
        attribute.read(attribute.getStrType(), text);
      } else {
        std::uint64_t number = 0;
        attribute.read(H5::PredType::NATIVE_UINT64, &number);
        text = std::to_string(number);
      }
    }
  }

  std::map<std::string, Numbers> datasets;
  std::map<std::string, std::pair<H5T_class_t, std::size_t>> types;
  std::map<std::string, std::string> attributes;
};

store::StoredResults check_provenance(const Release& release, const std::string& folder,
                                      const std::string& study, const std::string& stem) {
  const fs::path file = release.path() / folder / "results.h5";
  const Contents raw(file);
  CHECK(raw.attributes.at("@format") == "uq-results");
  CHECK(raw.attributes.at("@format_version") == "1");
  store::StoredResults results = store::read_results_contents(file);
  CHECK(results.uq_version == "0.1.0");
  CHECK(results.provenance.study == study);
  CHECK(results.provenance.seed == 1);
  REQUIRE(results.provenance.inputs.size() == 2);
  CHECK(results.provenance.inputs[0].file == stem + ".toml");
  CHECK(results.provenance.inputs[1].file == stem + ".h5");
  for (const auto& input : results.provenance.inputs) CHECK(input.sha256 == release.sha256(input.file));
  CHECK_THAT(release.run("uq show " + folder), Says("results of " + study + " by uq 0.1.0"));
  return results;
}

double mean_of(const Numbers& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

TEST_CASE("The results of a run by 0.1 open whole, and hold the rows that their summary describes") {
  const Release release;
  const fs::path file = release / "swing_results/results.h5";
  const Contents raw(file);
  const json summary = release.summary("swing_results");
  const std::map<std::string, std::string> measure_units{
      {"fall_time", "s"}, {"last_angle", "rad"}, {"mean_speed", "rad/s"}};
  std::set<std::string> groups;
  for (const store::StoredTable& table : check_provenance(release, "swing_results", "run", "swing").tables) {
    CAPTURE(table.group);
    groups.insert(table.group);
    const json& setup = summary.at(json::json_pointer("/" + table.group));
    CHECK(setup.at("rows") == table.runs);
    CHECK(table.failed == 0);
    const auto column = [&](const std::string& path) {
      return store::read_results_column(file, table, path);
    };

    std::map<std::string, std::string> units{{"machine", ""}, {"status", ""}};
    for (const store::Column& one : table.parameters) units["parameters/" + one.name] = one.unit;
    for (const store::Column& one : table.measures) units["measures/" + one.name] = one.unit;
    std::size_t stored = 0;
    for (const auto& [path, values] : raw.datasets) {
      if (!path.starts_with(table.group + "/")) continue;
      CAPTURE(path);
      ++stored;
      const std::string inner = path.substr(table.group.size() + 1);
      check_numbers(column(inner), values, 0);
      CHECK(units.at(inner) ==
            (raw.attributes.contains(path + "@units") ? raw.attributes.at(path + "@units") : ""));
    }
    CHECK(stored == units.size());

    for (const auto& [name, measure] : setup.at("measures").items()) {
      CHECK(units.at("measures/" + name) == measure_units.at(name));
      CHECK(mean_of(column("measures/" + name)) ==
            Approx(measure.at("model").at("mean").get<double>()).epsilon(1e-12));
    }
  }
  CHECK(groups == std::set<std::string>{"setups/logged", "setups/planned", "variants/undamped/setups/logged",
                                        "variants/undamped/setups/planned"});
}

TEST_CASE("The results of a calibration by 0.1 open whole, and hold its draws and its bench") {
  const Release release;
  check_provenance(release, "spring_calibrate", "calibrate", "spring");
  const auto column = [&](const std::string& path) {
    return store::read_results_column(release / "spring_calibrate/results.h5", {}, path);
  };
  const auto draws = columns_of(release / "spring_calibrate/draws.csv");
  check_numbers(column("parameters/stiffness"), draws.at("stiffness"), rounding);
  check_numbers(column("parameters/slack"), converted(draws.at("slack"), 1e-3), rounding);

  const auto log = columns_of(release / "loads.csv");
  check_numbers(column("traces/stretch/along"), log.at("load [N]"), rounding);
  const Numbers stretches = column("traces/stretch/bench");
  check_numbers(stretches, converted(log.at("stretch [mm]"), 1e-3), rounding);

  Numbers squares = column("traces/stretch/model");
  REQUIRE(squares.size() == stretches.size());
  for (std::size_t row = 0; row < squares.size(); ++row)
    squares[row] = std::pow(squares[row] - stretches[row], 2);
  const json trace = release.summary("spring_calibrate").at("traces").at("stretch");
  CHECK(std::sqrt(mean_of(squares)) == Approx(trace.at("rms").get<double>()).epsilon(1e-12));
}

/// Two measures of one variant disagree on the spread of their runs, where 0.1 could not decide.
bool is_by_spread(const std::string& path) {
  return path.starts_with("/variants/undamped/") &&
         (path.ends_with("/last_angle") || path.ends_with("/fall_time"));
}

/// How far a figure of `old` may have moved, if it comes from a method that the changelog says has changed:
/// the allowance for a sensor, or the sampler's draws.
std::optional<double> margin_for(const std::string& key, const json& old, const std::string& path) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::count(keys, key) > 0;
  };
  if (old.contains("offset_high")) {
    const double width = old.at("offset_high").get<double>() - old.at("offset_low").get<double>();
    if (key.starts_with("offset") || is_one_of({"crps", "area_metric"})) return width / 5;
    if (is_one_of({"noise", "scatter", "p_value"})) return 0.2;
  }
  if (old.contains("sd_if_independent") && is_one_of({"value", "sd", "low", "high"}))
    return 0.15 * old.at("sd").get<double>();
  if (path.starts_with("/correlation/") || path == "/u_pooling") return 0.02;
  if (path == "/traces/stretch") return 1e-7;
  if (path == "/sampler" || path.ends_with("/joint") ||
      is_one_of({"evaluations", "disagreements", "machines_needed"}) ||
      (is_by_spread(path) && is_one_of({"verdict", "ground"})))
    return HUGE_VAL;
  return std::nullopt;
}

/// Every key of `old` is in `now`, with its value. New keys may appear.
void check_kept(const json& now, const json& old, const std::string& path) {
  CAPTURE(path);
  REQUIRE(std::string(now.type_name()) == old.type_name());
  // Sentences may be reworded, and the rest of these say nothing about the study.
  if (path == "/findings" || path == "/warnings" || path == "/command" || path == "/uq_version" ||
      path == "/timing/fit")
    return;
  if (old.is_object()) {
    for (const auto& [key, value] : old.items()) {
      CAPTURE(key);
      if (is_by_spread(path) && key == "machines_needed") continue;  // Only an undecided measure has it.
      REQUIRE(now.contains(key));
      if (const std::optional<double> margin = margin_for(key, old, path)) {
        if (value.is_number()) CHECK(now[key].get<double>() == Approx(value.get<double>()).margin(*margin));
        CHECK(std::string(now[key].type_name()) == value.type_name());
        continue;
      }
      check_kept(now[key], value, (fs::path(path) / key).string());
    }
  } else if (old.is_array()) {
    REQUIRE(now.size() == old.size());
    for (std::size_t i = 0; i < old.size(); ++i) check_kept(now[i], old[i], path + "/" + std::to_string(i));
  } else if (old.is_number()) {
    // An offset or an error is a small difference of measures, of which the smallest are about 0.01.
    CHECK(now.get<double>() ==
          Approx(old.get<double>()).epsilon(solver_tolerance).margin(0.01 * solver_tolerance));
  } else {
    CHECK(now == old);
  }
}

/// Gives the command again over the old results, as a user would.
void check_repeated(const std::string& line, const std::string& folder, bool same_draws) {
  const Release release;
  const json old_summary = release.summary(folder);
  const Contents old(release.path() / folder / "results.h5");
  release.run(line);
  REQUIRE(fs::exists(release.path() / folder / "report.html"));  // The old folder has none.
  check_kept(release.summary(folder), old_summary, "/");

  const Contents now(release.path() / folder / "results.h5");
  REQUIRE(!old.datasets.empty());
  for (const auto& [path, values] : old.datasets) {
    CAPTURE(path);
    if (same_draws) check_numbers(now.datasets.at(path), values, solver_tolerance);
    CHECK(now.datasets.at(path).size() == values.size());
    CHECK((same_draws || mean_of(now.datasets.at(path)) == Approx(mean_of(values)).epsilon(0.02)));
    CHECK(now.types.at(path) == old.types.at(path));
  }
  for (const auto& [path, text] : old.attributes) {
    CAPTURE(path);
    CHECK((now.attributes.at(path) == text || path == "@uq_version"));
  }
}

TEST_CASE("The run of 0.1 still gives every key and dataset, with the same findings") {
  check_repeated("uq run swing.toml", "swing_results", true);
}

TEST_CASE("The calibration of 0.1 still gives every key and dataset, with the same findings") {
  check_repeated("uq calibrate spring.toml", "spring_calibrate", false);
}

TEST_CASE("The calibrated.toml of 0.1 runs, and draws from its posterior") {
  const Release release;
  release.run("uq run spring_calibrate/calibrated.toml --out again --no-report");
  const auto draws = columns_of(release / "spring_calibrate/draws.csv");
  const Numbers& stiffness = draws.at("stiffness");
  const Contents results(release / "again/results.h5");
  const Numbers& reach = results.datasets.at("measures/reach");
  REQUIRE(reach.size() == 2000);  // 200 machines, each under the ten loads.
  const Numbers& loads = results.datasets.at("parameters/load");
  Numbers expected;  // From the row of draws.csv that each machine took.
  for (const double drawn : results.datasets.at("parameters/stiffness")) {
    const auto row = std::ranges::find(stiffness, drawn);
    REQUIRE(row != stiffness.end());
    expected.push_back(draws.at("slack")[row - stiffness.begin()] * 1e-3 + loads.at(expected.size()) / drawn);
  }
  check_numbers(reach, expected, rounding);
}

}  // namespace
}  // namespace uq::test
