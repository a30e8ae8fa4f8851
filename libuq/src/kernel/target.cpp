#include "kernel/target.hpp"

#include <cstdlib>
#include <string_view>

#include "uq/error.hpp"

namespace uq::kernel {

Target Target::host() {
  const char* setting = std::getenv("UQ_CPU");
  const std::string_view most = setting == nullptr || *setting == '\0' ? "avx512" : setting;
  if (most != "avx512" && most != "avx2" && most != "baseline") {
    throw InputError({}, "UQ_CPU is '" + std::string(most) + "'",
                     "set it to avx512, avx2 or baseline, or unset it");
  }
#if defined(__x86_64__)
  // Levels, not processor names: LLVM need not know this processor, and any two of one level give the same
  // bits.
  if (most == "avx512" && __builtin_cpu_supports("x86-64-v4")) {
    return {Level::avx512, 8, true, "x86-64-v4", "-prefer-256-bit", "finz", "avx512f"};
  }
  if (most != "baseline" && __builtin_cpu_supports("x86-64-v3")) {
    return {Level::avx2, 4, true, "x86-64-v3", "", "finz", "avx2"};
  }
  return {Level::baseline, 2, false, "x86-64", "", "cinz", "sse2"};
#elif defined(__aarch64__)
  return {Level::baseline, 2, true, "generic", "+neon", "finz", "advsimd"};
#else
#error "uq compiles kernels for x86-64 and AArch64"
#endif
}

}  // namespace uq::kernel
