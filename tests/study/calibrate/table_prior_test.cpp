#include "study/calibrate/table_prior.hpp"

#include <cmath>

#include "sampling/normal.hpp"
#include "support/catch.hpp"

namespace uq::test {
namespace {

TEST_CASE("A prior from samples has their skew, and stays positive as they do") {
  constexpr int count = 4000;
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = -std::log1p(-(i + 0.5) / count);  // Exponential.
  const fit::Variable prior = study::table_prior(sampling::Margin(
      {.family = sampling::Family::samples, .values = std::make_shared<const std::vector<double>>(values)}));
  for (const double share : {0.025, 0.5, 0.975, 0.9999})
    CHECK(prior.quantity(sampling::normal_quantile(share)) == Approx(-std::log1p(-share)).epsilon(0.08));
  CHECK(prior.quantity(prior.low) == Approx(0).margin(1e-12));
}

}  // namespace
}  // namespace uq::test
