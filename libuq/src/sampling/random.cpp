#include "sampling/random.hpp"

#include <Random123/philox.h>

#include "sampling/normal.hpp"

namespace uq::sampling {
namespace {

inline std::array<std::uint64_t, 2> philox(std::uint64_t key, std::uint64_t first, std::uint64_t second) {
  const philox2x64_ctr_t out = philox2x64_R(philox2x64_rounds, {{first, second}}, {{key}});
  return {out.v[0], out.v[1]};
}

}  // namespace

// Philox is its own hash here, so that a key is the same with every compiler and standard library.
Key::Key(std::uint64_t seed, std::string_view purpose) : key_(philox(0, seed, purpose.size())[0]) {
  for (const char letter : purpose) key_ = philox(key_, static_cast<unsigned char>(letter), seed)[0];
}

std::array<std::uint64_t, 2> Key::bits(std::uint64_t first, std::uint64_t second) const {
  return philox(key_, first, second);
}

void Key::uniforms(std::uint64_t lane, std::uint64_t start, std::span<double> out) const {
  std::size_t i = 0;
  if (start % 2 == 1 && !out.empty()) out[i++] = to_share(bits(start / 2, lane)[1]);
  for (; i + 1 < out.size(); i += 2) {
    const auto [even, odd] = philox(key_, (start + i) / 2, lane);
    out[i] = to_share(even);
    out[i + 1] = to_share(odd);
  }
  if (i < out.size()) out[i] = to_share(bits((start + i) / 2, lane)[0]);
}

void Key::normals(std::uint64_t lane, std::uint64_t start, std::span<double> out) const {
  uniforms(lane, start, out);
  normal_quantiles(out);
}

double Stream::normal() { return normal_quantile(uniform()); }

std::uint64_t Stream::below(std::uint64_t count) {
  std::uint64_t high = 0;
  mulhilo64((*this)(), count, &high);
  return high;
}

}  // namespace uq::sampling
