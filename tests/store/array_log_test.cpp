#include <matio.h>

#include "bench/logs.hpp"
#include "store/hdf5_files.hpp"
#include "store/log_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace uq::test {
namespace {

matvar_t* matlab_matrix(const char* name, std::size_t rows, Values values) {
  std::size_t shape[] = {rows, values.size() / rows};
  return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, shape, values.data(), 0);
}

matvar_t* matlab_structure(const char* name, std::vector<matvar_t*> fields) {
  std::size_t one[] = {1, 1};
  fields.push_back(nullptr);
  return Mat_VarCreate(name, MAT_C_STRUCT, MAT_T_STRUCT, 2, one, static_cast<void*>(fields.data()), 0);
}

/// What Simulink's To Workspace block saves as "Structure With Time".
matvar_t* simulink_signal(const char* name, const Values& time, const Values& values) {
  matvar_t* signals = matlab_structure(
      "signals", {matlab_matrix("values", values.size(), values), matlab_matrix("dimensions", 1, {1})});
  return matlab_structure(name, {matlab_matrix("time", time.size(), time), signals});
}

void save_matlab(const std::filesystem::path& path, mat_ft version, const std::vector<matvar_t*>& variables) {
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, version);
  for (matvar_t* variable : variables) {
    CHECK(Mat_VarWrite(file, variable, MAT_COMPRESSION_ZLIB) == 0);
    Mat_VarFree(variable);
  }
  Mat_Close(file);
}

}  // namespace

TEST_CASE("Simulink structures on one clock are one run, and on two clocks two") {
  const Scratch scratch;
  const mat_ft version = GENERATE(MAT_FT_MAT5, MAT_FT_MAT73);
  save_matlab(
      scratch / "sim.mat", version,
      {simulink_signal("angle", {0, 1, 2}, {4, 5, 6}), simulink_signal("speed", {0, 1, 2}, {7, 8, 9})});
  const auto runs = store::read_log(scratch / "sim.mat", {});
  REQUIRE(runs.size() == 1);
  CHECK(runs[0].run.time == Values{0, 1, 2});
  REQUIRE(channels_of(runs[0]) == Names{"angle", "speed"});
  CHECK(runs[0].run.channels[1].values == Values{7, 8, 9});
  CHECK(runs[0].run.source_hash.size() == 64);

  save_matlab(scratch / "two.mat", version,
              {simulink_signal("angle", {0, 1, 2}, {4, 5, 6}), simulink_signal("speed", {0, 2}, {7, 9})});
  CHECK(store::read_log(scratch / "two.mat", {}).at(1).run.time == Values{0, 2});
  for (const char* time : {"", "angle/time"}) {
    const auto chosen =
        store::read_log(scratch / "two.mat", {.time = time, .channels = {"a=angle/signals/values:mm"}});
    CHECK(chosen.at(0).run.name == "two");
    CHECK(chosen.at(0).run.channels.at(0).values[0] == Approx(0.004));
  }
  CHECK_THROWS_WITH(store::read_log(scratch / "two.mat", {.time = "angle/time", .channels = {"speed"}}),
                    Says("has 2 rows"));
}

TEST_CASE("A lone MATLAB matrix is a table, and a damaged one is refused") {
  const Scratch scratch;
  const bool across = GENERATE(false, true);
  save_matlab(
      scratch / "m.mat", MAT_FT_MAT5,
      {across ? matlab_matrix("log", 2, {0, 5, 1, 6, 2, 7}) : matlab_matrix("log", 3, {0, 1, 2, 5, 6, 7})});
  const auto imported = store::read_log(scratch / "m.mat", {}).at(0);
  CHECK(imported.run.time == Values{0, 1, 2});
  REQUIRE(channels_of(imported) == Names{"log_2"});
  CHECK(imported.run.channels[0].values == Values{5, 6, 7});
  std::string whole = read(scratch / "m.mat");
  CHECK_THROWS_WITH(store::read_log(scratch.write("cut.mat", whole.substr(0, whole.size() - 9)), {}),
                    Says("damaged"));
  whole.back() ^= 1;
  CHECK_THROWS_WITH(store::read_log(scratch.write("flipped.mat", whole), {}), Says("damaged"));
}

TEST_CASE("Other people's HDF5 gives its vectors, matrices and tables") {
  const Scratch scratch;
  {
    const H5::H5File file(scratch / "daq.h5", H5F_ACC_TRUNC);
    const std::uint64_t stamps[] = {1700000000000000001, 1700000000500000001, 1700000001000000001};
    const std::int16_t counts[] = {1, 2, 3, 4, 5, 6};
    put(file, "rig/timestamp", H5::PredType::NATIVE_UINT64, {3}, stamps);
    put(file, "rig/imu/a", H5::PredType::NATIVE_INT16, {3, 2}, counts, "mm");
    put(file, "rig/gains", {1, 2});
    file.link(H5L_TYPE_HARD, "/rig", "/rig/imu/loop");
    const H5::CompType row(2 * sizeof(double));
    row.insertMember("t", 0, H5::PredType::NATIVE_DOUBLE);
    row.insertMember("F (kN)", sizeof(double), H5::PredType::NATIVE_DOUBLE);
    put(file, "table", row, {4}, Values{0, 1, 1, 2, 2, 3, 3, 4}.data());
  }
  const auto runs = store::read_log(scratch / "daq.h5", {});
  REQUIRE(runs.size() == 2);
  REQUIRE(channels_of(runs[0]) == Names{"F:N"});
  CHECK(runs[0].run.channels[0].values == Values{1000, 2000, 3000, 4000});
  CHECK_THAT(notes_of(runs[0]), Says("rig/gains"));
  CHECK(runs[1].run.time == Values{0, 0.5, 1});
  REQUIRE(channels_of(runs[1]) == Names{"a_1:m", "a_2:m"});
  CHECK(runs[1].run.channels[1].values == Values{0.002, 0.004, 0.006});
  CHECK(store::read_log(scratch / "daq.h5", {.rate = 2, .channels = {"g=/rig/gains"}}).at(0).run.time ==
        Values{0, 0.5});
}

}  // namespace uq::test
