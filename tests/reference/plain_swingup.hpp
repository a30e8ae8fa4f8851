#pragma once

#include <array>

namespace uq::test {

/// The parameters of models/swingup.toml that the catch study draws, in SI.
struct SwingupMachine {
  double omega0, weight_torque, motor_ratio, coulomb, viscous, start_lag, start_angle, supply;
};

/// Its 13 measures over 5 s, in the file's order, with NaN for absent. Shares no code with the library.
std::array<double, 13> plain_swingup(const SwingupMachine& machine);

}  // namespace uq::test
