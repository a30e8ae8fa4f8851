#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "uq/error.hpp"

namespace uq::model {

struct Dependent {
  std::string name;
  std::vector<std::string> needs;  // Names that no item has are ignored.
  Location where;
};

/// The items' positions, each after all that it needs. A cycle is an error that names its members as `kind`.
std::vector<int> order_by_needs(const std::vector<Dependent>& items, std::string_view kind);

}  // namespace uq::model
