#include "ensemble/engine.hpp"

#include <algorithm>
#include <thread>

#include "base/parallel.hpp"
#include "ensemble/worker.hpp"

namespace uq::ensemble {
namespace {

/// The large weights of Verner's formula round about ten times worse than those of DOP853.
constexpr double tightest_for_verner = 1e-10;

/// Following them adds little to a stiff step.
sim::Falls falls_of(const Course& course, sim::Method method) {
  if (course.depth < 1 || is_stiff(method)) return sim::Falls::followed;
  return course.is_watched ? sim::Falls::watched : sim::Falls::noticed;
}

Tally run_round(Round& round) {
  const Job& job = round.job;
  const std::size_t lanes = round.program.lanes;
  const std::size_t wanted = thread_count(job.threads);
  const int threads = static_cast<int>(std::clamp<std::size_t>(round.count / lanes, 1, wanted));
  const std::size_t share = (round.count + threads - 1) / threads;
  round.chunk = std::clamp<std::size_t>(share / 16 / lanes, 1, 32) * lanes;

  const std::thread::id caller = std::this_thread::get_id();  // The only one that may report progress.
  std::vector<Tally> tallies(threads);
  parallel_for(threads, threads, [&](std::size_t i) {
    try {
      Worker worker(round, std::this_thread::get_id() == caller);
      const sim::LaneSteps stepped = run_tile(round.program, worker, share);
      worker.tally.effort.lane_steps = stepped.all;
      worker.tally.effort.fast_path_steps = stepped.by_fast_paths;
      tallies[i] = std::move(worker.tally);
    } catch (...) {
      round.abandoned = true;
      throw;
    }
  });
  if (job.progress.cancelled()) throw Cancelled();
  Tally total;
  for (Tally& tally : tallies) total.add(std::move(tally));
  return total;
}

}  // namespace

Engine::Engine(std::function<model::System()> lower, std::vector<sim::Method> methods, double fixed_step)
    : lower_(std::move(lower)), methods_(std::move(methods)), fixed_step_(fixed_step) {}

Engine::~Engine() = default;

const sim::Program& Engine::program(const Course& course, const Job& job) const {
  const std::scoped_lock lock(mutex_);
  sim::Method method = methods_[course.method];
  if (methods_.size() > 1 && method == sim::Method::verner8 && job.step_tolerance < tightest_for_verner)
    method = sim::Method::dop853;
  const sim::Falls falls = falls_of(course, method);
  std::unique_ptr<const sim::Program>& known = programs_[{method, falls, job.profile}];
  if (known == nullptr) {
    known = std::make_unique<sim::Program>(
        lower_(), sim::Settings{method, fixed_step_, thread_count(job.threads), falls, job.profile});
  }
  return *known;
}

sim::StiffCost Engine::stiff_cost(const sim::Program& program) const {
  const std::scoped_lock lock(mutex_);
  if (!stiff_cost_) stiff_cost_ = sim::stiff_cost(program.plan.field);
  return *stiff_cost_;
}

bool Engine::suits_stiff_beginning(const Course& finished, const Job& job) const {
  return finished.method > 0 && is_stiff(methods_[finished.method]) &&
         was_stiff_at_once(finished, stiff_cost(program(finished, job)));
}

void Engine::shape(Outputs& outputs, Eigen::Index runs, const Job& job) const {
  const model::System& system = program({.depth = job.depth}, job).plan.system;
  const auto unknown = [](Eigen::Index rows, Eigen::Index columns) {
    return Eigen::MatrixXd::Constant(rows, columns, expr::not_a_number);
  };
  outputs.measures.resize(runs, std::ssize(system.measures));
  outputs.status.assign(runs, Status::not_run);
  outputs.samples.assign(system.probes.size(), unknown(std::ssize(job.sample_times), runs));
  if (job.mark_probes)
    outputs.marks.assign(system.marks.size() - 2, unknown(runs, 1 + std::ssize(system.probes)));
  if (system.is_recorded) outputs.unrecorded.setConstant(runs, std::ssize(system.measures), false);
}

void Engine::run(const Job& job) const {
  constexpr std::size_t most_kept = 1U << 24U;  // Numbers, of runs that wait for another method.
  if (job.runs() == 0) return;
  if (job.moments != nullptr) job.moments->clear();
  std::vector<double> sample_times(job.sample_times.begin(), job.sample_times.end());
  sample_times.insert(sample_times.end(), 2, expr::infinity);

  Tally total;
  std::atomic<std::size_t> done = 0;
  std::map<std::tuple<std::size_t, sim::Falls, bool>, std::vector<Course>>
      waiting;  // By what a round's runs share.
  const auto make = [&](const Course& usual, std::span<Course> courses, std::size_t count) {
    Round round{job, program(usual, job), usual, courses, count, methods_.size() == 1, sample_times.data(),
                done};
    Tally tally = run_round(round);
    for (Course& course : std::exchange(tally.halted, {})) {
      steer(course, methods_, [&] { return stiff_cost(round.program); });
      waiting[{course.method, falls_of(course, methods_[course.method]), course.assumes_sizes}].push_back(
          std::move(course));
    }
    total.add(std::move(tally));
  };
  Course usual{.depth = job.depth, .assumes_sizes = !job.assumed_sizes.empty()};
  if (job.begins_stiff) usual = beginning_stiff(usual, methods_.size());
  const sim::Plan& plan = program(usual, job).plan;
  const std::size_t at_a_time =
      64 + most_kept / (plan.memory.start().values().size() + plan.system.memory_size);
  for (; usual.run < job.runs(); usual.run += at_a_time) {
    make(usual, {}, std::min(at_a_time, job.runs() - usual.run));
    while (!waiting.empty()) {
      std::vector<Course> courses = std::move(waiting.extract(waiting.begin()).mapped());
      const Course& one = courses.front();
      make({.method = one.method,
            .depth = one.depth,
            .assumes_sizes = one.assumes_sizes,
            .is_watched = one.is_watched},
           courses, courses.size());
    }
  }
  Outputs& first = *job.batches[0].outputs;
  first.effort = std::move(total.effort);
  if (job.batches.size() == 1) first.failure = std::move(total.failure);
}

}  // namespace uq::ensemble
