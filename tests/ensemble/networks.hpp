#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Random reaction networks, and their solution by means that share nothing with uq's.
namespace uq::test {

struct Network {
  struct Reaction {
    std::vector<int> from;  // One species, or two.
    std::vector<int> to;
    double rate = 0;
  };
  std::vector<double> start;
  std::vector<Reaction> reactions;
  double duration = 0;

  /// Its rates span twelve decades. No reaction makes more molecules than it takes, so nothing blows up.
  static Network random(std::uint64_t seed, bool linear);

  /// With a parameter `k0`, `k1`, ... for each reaction, and the final amounts as measures.
  [[nodiscard]] std::string model() const;
  /// To about nine digits of any amount over 1e-35.
  [[nodiscard]] std::vector<double> final_amounts() const;
};

}  // namespace uq::test
