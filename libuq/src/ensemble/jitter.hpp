#pragma once

#include <span>
#include <vector>

#include "bench/recording.hpp"
#include "spec/model.hpp"

namespace uq::ensemble {

/// The periods of the model's `every` events at its own values, shortest first. None if only what moves
/// smoothly through a tick is logged: nothing then shows that the log was taken on them, and no sample can
/// slip.
std::vector<double> tick_periods(const spec::Model& model);

/// If a log was taken on the ticks at multiples of one of `periods`, puts each sample exactly on its tick, or
/// on its even part of one. `times` are as `t`. They increase, before and after.
void remove_jitter(std::span<double> times, std::span<const double> periods, bench::Sampled sampled);

}  // namespace uq::ensemble
