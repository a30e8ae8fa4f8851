// Gives an existing simulator uq's sampling, sensitivity and risk. Here it is a cantilever's formula.

#include <iostream>
#include <uq/uq.hpp>

namespace {

constexpr const char* margins = R"(
[parameters]
load = { dist = "lognormal", mean = "100 N", sd = "15 %" }
modulus = { dist = "lognormal", mean = "70 GPa", sd = "3 %" }
depth = { dist = "lognormal", mean = "20 mm", sd = "1 %" }

[requirements.stiff_enough]
holds = "sag < 0.008"
share = "99.99 %"
)";

void cantilever(const uq::Table& parameters, uq::Table& outputs) {
  constexpr double length = 0.5;
  constexpr double width = 0.025;
  outputs["sag"] = 4 * parameters["load"] * length * length * length /
                   (parameters["modulus"] * width * parameters["depth"].cube());
}

}  // namespace

int main() try {
  const auto experiment = uq::Experiment::parse(margins).with_model({"sag"}, cantilever);

  const uq::SensitivityResult shares = uq::sensitivity(experiment);
  for (const auto& [parameter, share] : shares.measures.at("sag").shapley) {
    std::cout << parameter << " explains " << 100 * share.value << " % of the sag's variance\n";
  }
  const uq::Estimate failure = uq::risk(experiment).requirements.at("stiff_enough").failure;
  std::cout << "too much sag in 1 of " << 1 / failure.value << " beams\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
