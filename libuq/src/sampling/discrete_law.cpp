#include <algorithm>
#include <cmath>
#include <utility>

#include "sampling/law.hpp"
#include "sampling/normal.hpp"

namespace uq::sampling {
namespace {

class DiscreteLaw final : public Law {
 public:
  /// Takes pairs of a value and its positive weight.
  explicit DiscreteLaw(std::vector<std::pair<double, double>> weighted) {
    std::ranges::sort(weighted);
    double total = 0;
    for (const auto& [value, weight] : weighted) {
      if (atoms_.empty() || value != atoms_.back()) {
        atoms_.push_back(value);
        through_.push_back(0);
      }
      total += weight;
      through_.back() = total;
    }
    for (double& share : through_) share /= total;
    lowest = atoms_.front();
    highest = atoms_.back();
  }

  [[nodiscard]] double quantile(double share) const override {
    return atoms_[std::lower_bound(through_.begin(), through_.end() - 1, share) - through_.begin()];
  }

  [[nodiscard]] double cdf(double value) const override {
    return before(std::ranges::upper_bound(atoms_, value) - atoms_.begin());
  }

  [[nodiscard]] double log_density(double value) const override {
    return std::log(cdf(value) - below(value));
  }

  [[nodiscard]] Moments moments() const override {
    double mean = 0;
    double variance = 0;
    for (std::size_t i = 0; i < atoms_.size(); ++i) mean += (through_[i] - before(i)) * (atoms_[i] - lowest);
    mean += lowest;
    for (std::size_t i = 0; i < atoms_.size(); ++i) {
      variance += (through_[i] - before(i)) * (atoms_[i] - mean) * (atoms_[i] - mean);
    }
    return {mean, std::sqrt(variance)};
  }

  [[nodiscard]] double from_normal(double z) const override { return quantile(normal_cdf(z)); }

  [[nodiscard]] double to_normal(double value) const override {
    return normal_quantile((below(value) + cdf(value)) / 2);
  }

  void from_normals(std::span<double> z) const override {
    for (double& item : z) item = from_normal(item);
  }

  void from_shares(std::span<double> shares) const override {
    for (double& item : shares) item = quantile(item);
  }

  [[nodiscard]] std::span<const double> atoms() const override { return atoms_; }

 private:
  [[nodiscard]] double before(std::size_t atom) const { return atom == 0 ? 0 : through_[atom - 1]; }
  [[nodiscard]] double below(double value) const {
    return before(std::ranges::lower_bound(atoms_, value) - atoms_.begin());
  }

  std::vector<double> atoms_;
  std::vector<double> through_;  // The probability of each atom and all below it.
};

}  // namespace

std::shared_ptr<const Law> make_discrete_law(const Distribution& distribution,
                                             const std::vector<double>& values) {
  std::vector<std::pair<double, double>> weighted;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double weight = distribution.weights.empty() ? 1 : distribution.weights[i];
    if (weight > 0 && values[i] >= distribution.min && values[i] <= distribution.max) {
      weighted.emplace_back(values[i], weight);
    }
  }
  if (weighted.empty()) {
    throw InputError(distribution.where, "the distribution has no value to draw between 'min' and 'max'",
                     "check its values, weights and bounds");
  }
  return std::make_shared<DiscreteLaw>(std::move(weighted));
}

}  // namespace uq::sampling
