#pragma once

#include <string>

#include "results/estimates.hpp"

namespace uq::results {

/// A parameter, measure or state, and how to show it.
struct Named {
  std::string name;
  Display display;
};

}  // namespace uq::results
