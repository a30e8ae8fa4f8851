#pragma once

#include <string>

namespace uq::kernel {

/// The processor that kernels are compiled for.
struct Target {
  enum class Level { baseline, avx2, avx512 };
  Level level = Level::baseline;
  int lanes = 2;     // Numbers in a vector.
  bool fma = false;  // Without it, nothing is inlined and `fma` rounds twice.
  std::string cpu;
  std::string features;
  std::string sleef_family;  // The parts of a SLEEF name that choose this instruction set.
  std::string sleef_suffix;

  /// The best that this processor has, or less if the environment says `UQ_CPU=avx2` or `UQ_CPU=baseline`.
  static Target host();
};

}  // namespace uq::kernel
