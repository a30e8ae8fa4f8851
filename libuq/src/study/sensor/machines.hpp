#pragma once

#include <functional>

#include "study/common/prepared.hpp"

namespace uq::study {

/// Settled rows of `count` machines, from number `first`, each on this bench run. Safe on several threads.
using Machines = std::function<ensemble::Rows(std::uint32_t run, Eigen::Index first, Eigen::Index count)>;

/// The ensemble's machines, over and over, spread over `points` of its grid from `first_point`.
Machines drawn_machines(const Prepared& prepared, std::size_t first_point, std::size_t points);

}  // namespace uq::study
