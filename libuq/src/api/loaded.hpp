#pragma once

#include "spec/experiment.hpp"
#include "uq/experiment.hpp"

namespace uq {

struct Experiment::Loaded {
  // What it was made from, so that it can be made again with a change.
  std::string toml;
  std::filesystem::path file;
  bool from_file = false;
  std::vector<std::string> changes;
  std::vector<std::string> outputs;
  ModelFunction function;

  spec::Experiment experiment;
};

}  // namespace uq
