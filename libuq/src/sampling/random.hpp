#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

// Addressed random numbers, from Random123's Philox: a number depends on its address and on nothing drawn
// before.
namespace uq::sampling {

/// What numbers are for. Different seeds or purposes give independent numbers.
class Key {
 public:
  Key(std::uint64_t seed, std::string_view purpose);

  /// 128 random bits for each address.
  [[nodiscard]] std::array<std::uint64_t, 2> bits(std::uint64_t first, std::uint64_t second) const;

  /// Numbers `start`, `start` + 1, ... of the sequence `lane`, each strictly between 0 and 1.
  void uniforms(std::uint64_t lane, std::uint64_t start, std::span<double> out) const;
  void normals(std::uint64_t lane, std::uint64_t start, std::span<double> out) const;

 private:
  std::uint64_t key_;
};

/// The top 52 bits as a number strictly between 0 and 1, spread evenly about one half.
constexpr double to_share(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
}

/// One sequence of a key, read in order. Make one for each piece of parallel work: `Stream{seed, "bootstrap",
/// i}`. It is a uniform random bit generator, so `std::shuffle` and the distributions of <random> take it.
class Stream {
 public:
  using result_type = std::uint64_t;

  Stream(std::uint64_t seed, std::string_view purpose, std::uint64_t lane = 0)
      : Stream(Key{seed, purpose}, lane) {}
  Stream(const Key& key, std::uint64_t lane) : key_(key), lane_(lane) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() {
    if (position_ % 2 == 0) pair_ = key_.bits(position_ / 2, lane_);
    return pair_[position_++ % 2];
  }

  double uniform() { return to_share((*this)()); }
  double normal();
  /// One of 0 to `count` - 1.
  std::uint64_t below(std::uint64_t count);

 private:
  Key key_;
  std::uint64_t lane_;
  std::uint64_t position_ = 0;
  std::array<std::uint64_t, 2> pair_{};
};

}  // namespace uq::sampling
