#pragma once

#include <Eigen/Core>
#include <string>

namespace uq::stats {

/// One measure in copies of a bench campaign that the model made through the bench's sensor. Each array is
/// bench runs by copies, and NaN where there is no value. Copy i is made by machine i, counting round. With
/// no copies, the sensor is exact.
struct SensorErrors {
  Eigen::ArrayXXd truth;        // The machine's own value.
  Eigen::ArrayXXd logged;       // What its log gives.
  Eigen::ArrayXXd predicted;    // Its value if it takes its settings and inputs from that log.
  Eigen::ArrayXX<bool> absent;  // The log shows that the measure has no value.
  bool noise_known = true;      // If not, the copies lack it, and only the scatter of the runs can show it.
  double numerical = 0;         // How far the copies may be off.

  [[nodiscard]] Eigen::Index copies() const { return truth.cols(); }
};

/// What differs by design from one bench run to the next.
struct Covariate {
  std::string name;
  Eigen::ArrayXd values;
  double noise = 0;  // The sd of their errors.
};

}  // namespace uq::stats
