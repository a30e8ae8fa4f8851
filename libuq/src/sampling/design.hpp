#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sampling/plan.hpp"
#include "sampling/random.hpp"

namespace uq::sampling {

/// One coordinate of Sobol's sequence, with Joe and Kuo's direction numbers.
class SobolAxis {
 public:
  /// The first `count` coordinates. Those past the last that has direction numbers are plain random.
  static std::vector<SobolAxis> first(std::size_t count);

  /// Points `start`, `start` + 1, ... (below 2^32) of one replicate, under Owen's scrambling. Each is
  /// uniform, strictly between 0 and 1, and different keys or replicates are independent.
  void shares(const Key& key, std::uint64_t replicate, std::uint64_t start, std::span<double> out) const;

 private:
  std::array<std::uint32_t, 32> directions_{};  // With their bits reversed; all 0 for a plain random axis.
};

/// The shares of one variable for consecutive machines in one of their runs. Only run 0 follows the design,
/// and later ones are plain random. `axis` is needed for a Sobol design alone.
void design_shares(const Plan& plan, const Key& key, const SobolAxis* axis, std::uint64_t first_machine,
                   std::uint32_t run, std::span<double> out);

}  // namespace uq::sampling
