// Any text is an experiment whose parameters can be drawn, or an `InputError` with a remedy.
// Sources: spec/*.cpp units/*.cpp sampling/*.cpp bench/*.cpp expr/syntax.cpp
// Sources: text/error.cpp text/suggest.cpp text/hash.cpp
// Libraries: -lnettle -lcsv -lmagic
// Seeds: models/*.toml experiments/*.toml tests/cases/*/*.toml

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "sampling/sampler.hpp"
#include "spec/experiment.hpp"
#include "spec/node.hpp"

namespace {

/// Such an input is skipped, so that the fuzzer opens nothing outside its own folder.
bool names_another_folder(const uq::spec::NodePointer& node) {
  const auto* text = std::get_if<std::string>(&node->value);
  if (text == nullptr) return std::ranges::any_of(node->children, names_another_folder);
  return (node->key == "model" || node->key == "file") && text->find('/') != std::string::npos;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(data), size};
  try {
    if (names_another_folder(uq::spec::parse_toml(text, "input.toml"))) return -1;
    const uq::spec::Experiment experiment = uq::spec::load_text(text, "corpus/input.toml");
    const uq::sampling::Sampler sampler{experiment.drawn(), experiment.correlations};
    if (sampler.draw(experiment.ensemble.plan(), {0, 4, 2}).hasNaN()) std::abort();
  } catch (const uq::InputError& error) {
    if (error.cause.empty() || error.remedy.empty()) std::abort();
  }
  return 0;
}
