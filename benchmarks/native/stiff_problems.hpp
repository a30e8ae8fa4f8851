#pragma once

// The stiff models of benchmarks/models and benchmarks/ensembles/generated.py, written by hand.
//
// A problem is made from one machine's `drawn` parameters, in the order of the model's file, and from the
// constants that all machines share. `start` and `jacobian` write only what is not zero. `rates` returns
// false where a shorter step is needed to evaluate them.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace stiff {

/// A view of a square matrix that is stored by columns.
struct Matrix {
  double& operator()(int row, int column) const { return entries[row + column * size]; }

  double* entries;
  int size;
};

struct Robertson {
  static constexpr int states = 3, drawn = 3;

  Robertson(const double* machine, const double* /*shared*/)
      : slow(machine[0]), medium(machine[1]), fast(machine[2]) {}

  static void start(double* y) { y[0] = 1; }

  bool rates(double /*t*/, const double* y, double* __restrict rate) const {
    rate[0] = medium * y[1] * y[2] - slow * y[0];
    rate[2] = fast * y[1] * y[1];
    rate[1] = -rate[0] - rate[2];
    return true;
  }

  void jacobian(double /*t*/, const double* y, Matrix out) const {
    const double by_b = medium * y[2];
    const double by_c = medium * y[1];
    const double pairing = 2 * fast * y[1];
    std::ranges::copy(std::array{-slow, slow, 0.0, by_b, -by_b - pairing, pairing, by_c, -by_c, 0.0},
                      out.entries);
  }

  double slow, medium, fast;
};

struct Hires {
  static constexpr int states = 8, drawn = 3;

  Hires(const double* machine, const double* /*shared*/)
      : light(machine[0]), affinity(machine[1]), enzyme(machine[2]) {}

  void start(double* y) const {
    y[0] = 1;
    y[7] = enzyme;
  }

  bool rates(double /*t*/, const double* y, double* __restrict rate) const {
    const double binding = affinity * y[5] * y[7];
    rate[0] = -light * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
    rate[1] = light * y[0] - 8.75 * y[1];
    rate[2] = -(8.32 + light) * y[2] + 0.43 * y[3] + 0.035 * y[4];
    rate[3] = 8.32 * y[1] + light * y[2] - 1.12 * y[3];
    rate[4] = -(0.035 + light) * y[4] + 0.43 * (y[5] + y[6]);
    rate[5] = -binding + 0.69 * y[3] + light * y[4] - 0.43 * y[5] + 0.69 * y[6];
    rate[6] = binding - 1.81 * y[6];
    rate[7] = -rate[6];
    return true;
  }

  void jacobian(double /*t*/, const double* y, Matrix out) const {
    out(0, 0) = -light;
    out(1, 0) = out(3, 2) = out(5, 4) = light;
    out(0, 1) = out(2, 3) = out(4, 5) = out(4, 6) = 0.43;
    out(0, 2) = out(3, 1) = 8.32;
    out(1, 1) = -8.75;
    out(2, 2) = -(8.32 + light);
    out(2, 4) = 0.035;
    out(3, 3) = -1.12;
    out(4, 4) = -(0.035 + light);
    out(5, 3) = out(5, 6) = 0.69;
    out(5, 5) = -affinity * y[7] - 0.43;
    out(6, 5) = affinity * y[7];
    out(7, 5) = -affinity * y[7];
    out(6, 6) = -1.81;
    out(7, 6) = 1.81;
    out(5, 7) = out(7, 7) = -affinity * y[5];
    out(6, 7) = affinity * y[5];
  }

  double light, affinity, enzyme;
};

struct VanDerPol {
  static constexpr int states = 2, drawn = 2;

  VanDerPol(const double* machine, const double* /*shared*/) : mu(machine[0]), amplitude(machine[1]) {}

  void start(double* y) const { y[0] = amplitude; }

  bool rates(double /*t*/, const double* y, double* __restrict rate) const {
    rate[0] = y[1];
    rate[1] = mu * (1 - y[0] * y[0]) * y[1] - y[0];
    return true;
  }

  void jacobian(double /*t*/, const double* y, Matrix out) const {
    out(0, 1) = 1;
    out(1, 0) = -2 * mu * y[0] * y[1] - 1;
    out(1, 1) = mu * (1 - y[0] * y[0]);
  }

  double mu, amplitude;
};

struct RingModulator {
  static constexpr int states = 15, drawn = 3;
  static constexpr double c = 1.6e-8, cs = 2e-12, cp = 1e-8, r = 25000, rp = 50, lh = 4.45, ls1 = 0.002,
                          ls2 = 0.0005, rg1 = 36.3, rg2 = 17.3, ri = 50, slope = 17.7493332;
  static constexpr int diodes = 4, nodes = 5, first_node = 2;
  /// How each diode's voltage is made of the states from `first_node` on. Its current drains them likewise.
  static constexpr double incidence[diodes][nodes] = {
      {1, 0, -1, 0, -1}, {0, -1, 0, 1, -1}, {0, 1, 1, 0, 1}, {-1, 0, 0, -1, 1}};
  static constexpr double elastance[nodes] = {1 / cs, 1 / cs, 1 / cs, 1 / cs, 1 / cp};

  RingModulator(const double* machine, const double* /*shared*/)
      : rc(machine[0]), leak(machine[1]), volume(machine[2]) {}

  static void start(double* /*y*/) {}

  bool rates(double t, const double* y, double* __restrict rate) {
    constexpr double largest_exponent = 300;
    std::array q = exponents(t, y);
    if (std::ranges::max(q) > largest_exponent) return false;
#pragma omp simd
    for (int i = 0; i < diodes; ++i) q[i] = leak * (std::exp(q[i]) - 1);
    rate[0] = (y[7] - 0.5 * y[9] + 0.5 * y[10] + y[13] - y[0] / r) / c;
    rate[1] = (y[8] - 0.5 * y[11] + 0.5 * y[12] + y[14] - y[1] / r) / c;
    rate[2] = (y[9] - q[0] + q[3]) / cs;
    rate[3] = (q[1] - q[2] - y[10]) / cs;
    rate[4] = (y[11] + q[0] - q[2]) / cs;
    rate[5] = (q[3] - q[1] - y[12]) / cs;
    rate[6] = (q[0] + q[1] - q[2] - q[3] - y[6] / rp) / cp;
    rate[7] = -y[0] / lh;
    rate[8] = -y[1] / lh;
    rate[9] = (0.5 * y[0] - y[2] - rg2 * y[9]) / ls2;
    rate[10] = (y[3] - 0.5 * y[0] - rg2 * y[10]) / ls2;
    rate[11] = (0.5 * y[1] - y[4] - rg2 * y[11]) / ls2;
    rate[12] = (y[5] - 0.5 * y[1] - rg2 * y[12]) / ls2;
    rate[13] = (tone - y[0] - (ri + rg1) * y[13]) / ls1;
    rate[14] = (-y[1] - (rc + rg1) * y[14]) / ls1;
    return true;
  }

  void jacobian(double t, const double* y, Matrix out) {
    out(0, 0) = out(1, 1) = -1 / (r * c);
    out(0, 7) = out(0, 13) = out(1, 8) = out(1, 14) = 1 / c;
    out(0, 9) = out(1, 11) = -0.5 / c;
    out(0, 10) = out(1, 12) = 0.5 / c;
    out(2, 9) = out(4, 11) = 1 / cs;
    out(3, 10) = out(5, 12) = -1 / cs;
    out(6, 6) = -1 / (rp * cp);
    out(7, 0) = out(8, 1) = -1 / lh;
    out(9, 0) = out(11, 1) = 0.5 / ls2;
    out(10, 0) = out(12, 1) = -0.5 / ls2;
    out(9, 2) = out(11, 4) = -1 / ls2;
    out(10, 3) = out(12, 5) = 1 / ls2;
    out(9, 9) = out(10, 10) = out(11, 11) = out(12, 12) = -rg2 / ls2;
    out(13, 0) = out(14, 1) = -1 / ls1;
    out(13, 13) = -(ri + rg1) / ls1;
    out(14, 14) = -(rc + rg1) / ls1;
    const std::array exponent = exponents(t, y);
    for (int diode = 0; diode < diodes; ++diode) {
      const double conductance = leak * slope * std::exp(exponent[diode]);
      const double* signs = incidence[diode];
      for (int j = 0; j < nodes; ++j) {
        for (int i = 0; i < nodes; ++i)
          out(first_node + i, first_node + j) -= elastance[i] * signs[i] * signs[j] * conductance;
      }
    }
  }

  /// Also brings the sources up to `t`. Newton's iterations share one time, and so one pair of sines.
  std::array<double, diodes> exponents(double t, const double* y) {
    if (t != time) {
      time = t;
      tone = volume * std::sin(2e3 * std::numbers::pi * t);
      carrier = 2 * std::sin(2e4 * std::numbers::pi * t);
    }
    const double bias = y[6] + carrier;
    return {slope * (y[2] - y[4] - bias), slope * (y[5] - y[3] - bias), slope * (y[3] + y[4] + bias),
            slope * (bias - y[2] - y[5])};
  }

  double rc, leak, volume;
  double time = 0, tone = 0, carrier = 0;
};

/// It has no `jacobian`. CVODE wants one every fifty steps or so, and difference quotients cost little then.
struct Beam {
  static constexpr int n = 40, states = 2 * n, drawn = 2;

  Beam(const double* machine, const double* /*shared*/) : stiffness(machine[0]), push(machine[1]) {}

  static void start(double* /*y*/) {}

  bool rates(double t, const double* y, double* __restrict rate) const {
    const double* speed = y + n;
    const double force = t <= std::numbers::pi ? n * n * push * std::pow(std::sin(t), 2) : 0;
    // Apart, these two loops call the vector library. Together they would call the scalar `sincos`.
    std::array<double, n> sine, cosine;
    for (int i = 0; i < n; ++i) sine[i] = std::sin(y[i]);
    for (int i = 0; i < n; ++i) cosine[i] = std::cos(y[i]);

    // Segments count from 1, with a zero at either end. `s[i]` and `c[i]` are of the joint before segment i.
    using Padded = std::array<double, n + 2>;
    Padded s{}, c{}, v{}, w{}, z{}, inverse_pivot{};
    for (int i = 1; i < n; ++i) {
      s[i + 1] = sine[i] * cosine[i - 1] - cosine[i] * sine[i - 1];
      c[i + 1] = cosine[i] * cosine[i - 1] + sine[i] * sine[i - 1];
    }
    v[1] = y[1] - 3 * y[0];
    for (int i = 1; i < n - 1; ++i) v[i + 1] = y[i - 1] - 2 * y[i] + y[i + 1];
    v[n] = y[n - 2] - y[n - 1];
    for (int i = 0; i < n; ++i)
      v[i + 1] = stiffness * n * n * n * n * v[i + 1] + force * (cosine[i] + sine[i]);
    for (int i = 1; i <= n; ++i) w[i] = speed[i - 1] * speed[i - 1] - s[i] * v[i - 1] + s[i + 1] * v[i + 1];

    // Solves C z = w. C has -c beside its diagonal, which is 1, 2, ..., 2, 3.
    inverse_pivot[n] = 1.0 / 3;
    for (int i = n - 1; i >= 1; --i) {
      const double multiplier = c[i + 1] * inverse_pivot[i + 1];
      inverse_pivot[i] = 1 / ((i == 1 ? 1 : 2) - c[i + 1] * multiplier);
      w[i] += multiplier * w[i + 1];
    }
    for (int i = 1; i <= n; ++i) z[i] = (w[i] + c[i] * z[i - 1]) * inverse_pivot[i];

    std::copy_n(speed, n, rate);
    for (int i = 1; i <= n; ++i)
      rate[n + i - 1] =
          2 * v[i] - c[i] * v[i - 1] - s[i] * z[i - 1] - c[i + 1] * v[i + 1] + s[i + 1] * z[i + 1];
    rate[n] -= v[1];
    rate[states - 1] += v[n];
    return true;
  }

  double stiffness, push;
};

struct Enclosure {
  static constexpr int states = 100, drawn = 3;

  Enclosure(const double* machine, const double* shared)
      : emissivity(machine[0]),
        lamp(machine[1]),
        cooling(machine[2]),
        quickness(shared),
        lit(shared + states),
        exchange(shared + 2 * states) {}

  static void start(double* y) { std::fill_n(y, states, 1.0); }

  bool rates(double t, const double* y, double* __restrict rate) const {
    const double heat = lamp * (1 - std::cos(2 * std::numbers::pi * t));
    // Whole vectors of sums stay in registers. The lanes past the last body are never read.
    std::array<double, padded> gain{};
    for (int j = 0; j < states; ++j) {
      const double glow = (y[j] * y[j]) * (y[j] * y[j]);
      for (int i = 0; i < padded; ++i) gain[i] += exchange[i + j * padded] * glow;
    }
    for (int i = 0; i < states; ++i)
      rate[i] = quickness[i] * (emissivity * gain[i] + lit[i] * heat - cooling * (y[i] - 1));
    return true;
  }

  void jacobian(double /*t*/, const double* y, Matrix out) const {
    for (int j = 0; j < states; ++j) {
      const double slope = 4 * emissivity * y[j] * y[j] * y[j];
      for (int i = 0; i < states; ++i) out(i, j) = quickness[i] * exchange[i + j * padded] * slope;
      out(j, j) -= quickness[j] * cooling;
    }
  }

  static constexpr int padded = 104;  // The length of a column of `exchange`.
  double emissivity, lamp, cooling;
  const double *quickness, *lit, *exchange;
};

}  // namespace stiff
