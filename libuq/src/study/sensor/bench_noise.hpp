#pragma once

#include <vector>

#include "stats/noise/estimate.hpp"
#include "study/sensor/machines.hpp"
#include "study/sensor/virtual_rig.hpp"

namespace uq::study {

/// For each channel, its noise in each bench run: as stated, or else as the logs show it.
using BenchNoise = std::vector<stats::NoiseEstimate>;

BenchNoise bench_noise(const VirtualRig& rig, const Machines& machines, int threads);

}  // namespace uq::study
