// The reference is the linearly implicit Euler method, extrapolated to order 6 (Deuflhard, 1985), in extended
// precision and with compensated sums.

#include "ensemble/networks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace uq::test {
namespace {

constexpr int most_species = 7;
using Real = long double;
using Amounts = std::array<Real, most_species>;
using Matrix = std::array<Amounts, most_species>;

void for_each_change(const Network::Reaction& reaction, const auto& visit) {
  for (const int species : reaction.from) visit(species, -1);
  for (const int species : reaction.to) visit(species, 1);
}

Amounts rates_at(const Network& network, const Amounts& x) {
  Amounts sums{};
  Amounts lost{};
  for (const Network::Reaction& reaction : network.reactions) {
    Real flux = reaction.rate;
    for (const int species : reaction.from) flux *= x.at(species);
    for_each_change(reaction, [&](int species, int sign) {
      const Real term = sign * flux;
      const Real sum = sums.at(species) + term;
      const Real part = sum - sums.at(species);
      lost.at(species) += (sums.at(species) - (sum - part)) + (term - part);
      sums.at(species) = sum;
    });
  }
  std::ranges::transform(sums, lost, sums.begin(), std::plus<>());
  return sums;
}

/// Of 1 / h less the Jacobian.
Matrix factors_at(const Network& network, const Amounts& x, Real h) {
  Matrix m{};
  for (const Network::Reaction& reaction : network.reactions) {
    for (std::size_t i = 0; i < reaction.from.size(); ++i) {
      const Real slope = reaction.rate * (reaction.from.size() == 2 ? x.at(reaction.from[1 - i]) : 1);
      for_each_change(reaction,
                      [&](int species, int sign) { m.at(species).at(reaction.from[i]) -= sign * slope; });
    }
  }
  for (int k = 0; k < most_species; ++k) m[k][k] += 1 / h;
  for (int k = 0; k < most_species; ++k) {
    for (int i = k + 1; i < most_species; ++i) {
      m[i][k] /= m[k][k];
      for (int j = k + 1; j < most_species; ++j) m[i][j] -= m[i][k] * m[k][j];
    }
  }
  return m;
}

Amounts euler_steps(const Network& network, Amounts x, Real span, int steps) {
  const Matrix m = factors_at(network, x, span / steps);
  for (int step = 0; step < steps; ++step) {
    Amounts change = rates_at(network, x);
    for (int i = 0; i < most_species; ++i) {
      for (int j = 0; j < i; ++j) change[i] -= m[i][j] * change[j];
    }
    for (int i = most_species - 1; i >= 0; --i) {
      for (int j = i + 1; j < most_species; ++j) change[i] -= m[i][j] * change[j];
      x[i] += change[i] /= m[i][i];
    }
  }
  return x;
}

}  // namespace

Network Network::random(std::uint64_t seed, bool linear) {
  std::mt19937_64 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto decades = [&](double low, double high) {
    return std::pow(10, low + (high - low) * below(1000) / 999);
  };
  const int species = 3 + below(most_species - 2);
  Network network{.duration = decades(0, 6.5)};
  for (int i = 0; i < species; ++i) network.start.push_back(i == 0 || below(2) == 0 ? decades(-3, 0) : 0);
  const int reactions = species + below(species + 1);
  for (int i = 0; i < reactions; ++i) {
    Reaction reaction{{i < species ? i : below(species)}, {}, i == 0 ? 1e6 : i == 1 ? 1e-6 : decades(-6, 6)};
    if (below(8) > 0) reaction.to.push_back((reaction.from[0] + 1 + below(species - 1)) % species);
    if (!linear && below(2) == 0) {
      reaction.from.push_back(below(species));
      if (below(2) == 0) reaction.to.push_back(below(species));
    }
    network.reactions.push_back(reaction);
  }
  return network;
}

std::string Network::model() const {
  std::string text;
  std::vector<std::string> rates(start.size(), "0");
  for (std::size_t i = 0; i < reactions.size(); ++i) {
    text += fmt::format("parameters.k{} = {}\n", i, reactions[i].rate);
    std::string flux = fmt::format("k{}", i);
    for (const int species : reactions[i].from) flux += fmt::format(" * x{}", species);
    std::vector<int> net(start.size());
    for_each_change(reactions[i], [&](int species, int sign) { net[species] += sign; });
    for (std::size_t j = 0; j < net.size(); ++j) {
      if (net[j] != 0)
        rates[j] +=
            fmt::format(" {} {}{}", net[j] > 0 ? '+' : '-', std::abs(net[j]) == 2 ? "2 * " : "", flux);
    }
  }
  for (std::size_t i = 0; i < start.size(); ++i) {
    text += fmt::format(
        "states.x{0} = {{ start = {1}, rate = \"{2}\" }}\nmeasures.final{0}.is = \"at(end, x{0})\"\n", i,
        start[i], rates[i]);
  }
  return text;
}

std::vector<double> Network::final_amounts() const {
  constexpr int order = 6;
  Amounts x{};
  std::ranges::copy(start, x.begin());
  for (Real left = duration, h = 1e-12L; left > 0; h = std::min(h, left)) {
    std::array<Amounts, order> table{};
    for (int j = 0; j < order; ++j) {
      table.at(j) = euler_steps(*this, x, h, j + 1);
      for (int k = j - 1; k >= 0; --k) {
        for (int i = 0; i < most_species; ++i)
          table.at(k)[i] = table.at(k + 1)[i] + (table.at(k + 1)[i] - table.at(k)[i]) * (k + 1) / (j - k);
      }
    }
    Real error = 1e-6L;
    for (int i = 0; i < most_species; ++i)
      error =
          std::max(error, std::abs(table[0][i] - table[1][i]) / (1e-10L * std::abs(table[0][i]) + 1e-45L));
    if (error <= 1) {
      x = table[0];
      left -= h;
    }
    h *= std::max(0.8L * std::pow(error, -1.0L / order), 0.1L);
  }
  return {x.begin(), x.begin() + std::ssize(start)};
}

}  // namespace uq::test
