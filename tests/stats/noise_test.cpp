#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>

#include "stats/describe.hpp"
#include "stats/noise/estimate.hpp"
#include "stats/noise/multiwavelet.hpp"
#include "support/catch.hpp"

namespace {

using namespace uq::stats;
using Series = std::vector<double>;
using Function = std::function<double(double)>;

Series rows(std::size_t count) {
  Series times(count);
  std::iota(times.begin(), times.end(), 0.0);
  return times;
}

Series along(const Series& times, const Function& function) {
  Series values(times.size());
  std::ranges::transform(times, values.begin(), function);
  return values;
}

/// Of sd 1, with this correlation time.
Function gauss_markov(double samples, unsigned seed) {
  return
      [kept = std::exp(-1 / samples), random = std::mt19937_64(seed), error = std::nan("")](double) mutable {
        const double fresh = std::normal_distribution()(random);
        return error = std::isnan(error) ? fresh : kept * error + std::sqrt(1 - kept * kept) * fresh;
      };
}

Function white(unsigned seed) { return gauss_markov(1e-9, seed); }

double wave(double t) { return 50 * std::sin(0.02 * t); }

Noise noise_of(const Series& times, const Function& logged, const Function& model) {
  const Series expected = along(times, model);
  const Eigen::MatrixXd machine = Eigen::VectorXd::Map(expected.data(), std::ssize(expected));
  return estimate_noise({noise_evidence(times, along(times, logged), {machine, machine})}).sure[0];
}

/// A statistic of the noise in many copies.
Series over_copies(const Noise& noise, const Series& times,
                   const std::function<double(const Series&)>& statistic) {
  Series values;
  for (std::uint64_t copy = 0; copy < 200; ++copy) {
    Series errors(times.size());
    noise.corrupt(errors, times, {1, "copies"}, copy, 0);
    values.push_back(statistic(errors));
  }
  return values;
}

double mean_of(const Series& values) { return mean(values); }
double highest(const Series& values) { return std::ranges::max(values); }

}  // namespace

TEST_CASE("Multiwavelets ignore a cubic and keep a sum of squares, on any times") {
  const int count = GENERATE(16, 37, 1000);
  const Series times = along(rows(count), [](double row) { return row + 0.4 * std::sin(row * row); });
  const Series cubic = along(times, [&](double t) { return 3 + std::pow(t / count - 0.3, 3); });
  const Series noise = along(times, white(count));
  Eigen::MatrixXd series(count, 2);
  series << Eigen::VectorXd::Map(cubic.data(), count), Eigen::VectorXd::Map(noise.data(), count);
  const std::vector<Details> octaves = multiwavelet_details(times, series);
  double squares = 0;
  for (const Details& octave : octaves) {
    if (&octave != &octaves.back()) CHECK(octave.values.col(0).norm() < 1e-10);
    squares += octave.values.col(1).squaredNorm();
  }
  CHECK(squares == Approx((count - 1) * std::pow(sd(noise), 2)));
}

TEST_CASE("White noise is found under what the model lacks") {
  const Function lacking = GENERATE(Function([](double t) { return std::fmod(t, 500) < 250 ? 30.0 : -30.0; }),
                                    Function([](double t) { return 30 * std::sin(1.1 * t); }),
                                    Function([](double t) { return 300 * std::exp(-t / 700); }));
  const Noise noise =
      noise_of(rows(4000), [&, error = white(1)](double t) { return wave(t) + lacking(t) + error(t); }, wave);
  CHECK(noise.octaves()[0] == Approx(1).epsilon(0.2));
  CHECK(noise.sd() < 1.3);
}

TEST_CASE("What the model explains is signal, however rough") {
  const Series times = rows(1000);
  const Series rough = along(times, white(2));
  const auto model = [&](double t) { return rough[static_cast<std::size_t>(t)]; };
  CHECK(noise_of(
            times, [&, error = white(3)](double t) { return 2 * model(t) + 1e-3 * error(t); }, model)
            .sd() == Approx(1e-3).epsilon(0.1));
}

TEST_CASE("Copies of coloured noise cover its mean") {
  const double samples = GENERATE(1e-9, 3.0, 12.0);
  const Series times = rows(1000);
  const double kept = std::exp(-1 / samples);
  const double sd_of_mean = std::sqrt((1 + kept) / (1 - kept) / 1000);
  Series ratios;
  for (unsigned seed = 0; seed < 9; ++seed) {
    const Noise noise =
        noise_of(times, [error = gauss_markov(samples, seed)](double t) { return wave(t) + error(t); }, wave);
    CHECK(noise.sd() == Approx(1).epsilon(0.35));
    CHECK(noise.is_coloured() == (samples > 1));
    const Series means = over_copies(noise, times, mean_of);
    ratios.push_back((quantile_of(means, 0.84) - quantile_of(means, 0.16)) / 2 / sd_of_mean);
  }
  CHECK(quantile_of(ratios, 0.5) == Approx(1.1).margin(0.3));
}

TEST_CASE("Stated noise decays over the log's own times") {
  Noise noise = Noise::of_variance(4);
  noise.correlation_time = 10;
  const Series changes =
      over_copies(noise, {0, 1, 8}, [](const Series& errors) { return errors[2] - errors[1]; });
  CHECK(sd(changes) == Approx(2 * std::sqrt(2 * (1 - std::exp(-0.7)))).epsilon(0.15));
}

TEST_CASE("Uniform noise lifts a maximum by its bound") {
  const Series times = rows(3000);
  const auto logged = [random = std::mt19937_64(4)](double t) mutable {
    return wave(t) + std::uniform_real_distribution(-1.0, 1.0)(random);
  };
  // Normal noise of that sd would give 2.05.
  CHECK(quantile_of(over_copies(noise_of(times, logged, wave), times, highest), 0.1) ==
        Approx(1).margin(0.1));
}

TEST_CASE("Noise that grows with the signal is found where the signal is") {
  const auto decay = [](double t) { return 100 * std::exp(-t / 300); };
  const Noise noise = noise_of(
      rows(1500), [&, error = white(5)](double t) { return decay(t) * (1 + 0.02 * error(t)); }, decay);
  for (const double size : {100.0, 10.0})
    CHECK(noise.sd() * std::sqrt(noise.profile.even + noise.profile.size * size * size) ==
          Approx(0.02 * size).epsilon(0.2));
}

TEST_CASE("Rounding is told from a signal's own levels") {
  const Series times = rows(2000);
  const Noise counts = noise_of(
      times,
      [](double t) { return std::round(1e3 * (0.2 + 0.7654321 * std::round(wave(t) / 0.7654321))) / 1e3; },
      wave);
  CHECK(counts.rounding.step == Approx(0.7654321).epsilon(1e-4));
  CHECK(counts.sd() < 0.1);
  const Function own = GENERATE(Function([](double t) { return std::fmod(t, 500) < 250 ? 1.0 : -1.0; }),
                                Function([](double t) { return std::floor(t / 100); }),
                                Function([](double t) { return std::sin(t * std::numbers::pi / 3); }),
                                Function([](double t) { return t / 8; }));
  const Noise none = noise_of(times, own, [&](double t) { return 1.05 * own(t); });
  CHECK(none.rounding.step == 0);
  CHECK(none.sd() < 1e-9);
}

TEST_CASE("A sensor that is silent at rest shows its noise where it moves") {
  const auto speed = [](double t) { return std::max(100 - t / 5, 0.0); };
  const Noise noise = noise_of(
      rows(2000), [&, error = white(6)](double t) { return speed(t) > 0 ? speed(t) + error(t) : 0; }, speed);
  CHECK(noise.sd() == Approx(1).epsilon(0.15));
  CHECK(noise.silence_at_rest == 1);
}

TEST_CASE("A reading that is held over several rows is one reading") {
  const auto logged = [error = white(7), reading = 0.0](double t) mutable {
    return std::fmod(t, 5) == 0 ? reading = wave(t) + error(t) : reading;
  };
  const Noise noise = noise_of(rows(2000), logged, wave);
  CHECK(noise.holds);
  CHECK(noise.sd() == Approx(1).epsilon(0.15));
}

TEST_CASE("Noise takes no reading past a rail, and a signal is not cut there") {
  const auto rise = [](double t) { return 100 * (1 - std::exp(-t / 100)); };
  const Series times = rows(1000);
  const Noise noise =
      noise_of(times, [&, error = white(8)](double t) { return std::min(rise(t) + error(t), 100.5); }, rise);
  Series copy = along(times, rise);
  copy[0] = 200;
  noise.corrupt(copy, times, {1, "copies"}, 0, 0);
  CHECK(copy[0] > 190);
  CHECK(*std::max_element(copy.begin() + 1, copy.end()) == 100.5);
}

TEST_CASE("A run with more noise keeps its own, and two rows show none") {
  const Series times = rows(500);
  std::vector<NoiseEvidence> logs;
  for (const double size : {1.0, 1.0, 5.0})
    logs.push_back(noise_evidence(
        times, along(times, [&, error = white(logs.size())](double t) { return size * error(t); }), {}));
  const std::vector<Noise> noises = estimate_noise(logs).sure;
  CHECK(noises[0].sd() == Approx(1).epsilon(0.15));
  CHECK(noises[2].sd() == Approx(5).epsilon(0.15));
  CHECK_FALSE(noise_of({0, 1}, wave, wave).is_known());
}
