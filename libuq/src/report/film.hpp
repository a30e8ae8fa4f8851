#pragma once

#include <string>
#include <vector>

#include "report/chart.hpp"

namespace uq::report {

/// Charts and drawings that share a clock.
struct Film {
  std::string title;
  std::string caption;
};

}  // namespace uq::report
