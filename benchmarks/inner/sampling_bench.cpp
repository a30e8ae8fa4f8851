#include <benchmark/benchmark.h>

#include "sampling/sampler.hpp"

namespace {

using uq::sampling::Design;
using uq::sampling::Distribution;
using uq::sampling::Family;

void draw(benchmark::State& state, const Distribution& distribution, Design design) {
  constexpr std::uint64_t machines = 1 << 14;
  const uq::sampling::Sampler sampler{{{"x", distribution}}, {}};
  while (state.KeepRunning())
    benchmark::DoNotOptimize(sampler.draw({design, 1, machines}, {0, machines}, 1).data());
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(machines));
}

BENCHMARK_CAPTURE(draw, uniform, Distribution{Family::uniform, {}, 0, 1}, Design::random);
BENCHMARK_CAPTURE(draw, normal, Distribution{Family::normal, {0, 1}}, Design::random);
BENCHMARK_CAPTURE(draw, truncated_normal, Distribution{Family::normal, {0, 1}, -1}, Design::random);
BENCHMARK_CAPTURE(draw, lognormal, Distribution{Family::lognormal, {1, 1}}, Design::random);
BENCHMARK_CAPTURE(draw, beta, Distribution{Family::beta, {2, 3}, 0, 1}, Design::random);
BENCHMARK_CAPTURE(draw, latin_normal, Distribution{Family::normal, {0, 1}}, Design::latin);
BENCHMARK_CAPTURE(draw, sobol_normal, Distribution{Family::normal, {0, 1}}, Design::sobol);

}  // namespace
