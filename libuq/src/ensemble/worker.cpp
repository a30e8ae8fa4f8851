#include "ensemble/worker.hpp"

#include <algorithm>
#include <bit>

namespace uq::ensemble {

using sim::Lane;

void Tally::add(Tally&& other) {
  effort += other.effort;
  if (other.failure && (!failure || other.failure->row < failure->row)) failure = other.failure;
  std::ranges::move(other.halted, std::back_inserter(halted));
}

Worker::Worker(Round& round, bool reports) : round_(round), reports_(reports) {
  follows_instants = job_.mark_probes || job_.moments != nullptr;
  const auto has_failed = [](const Course& course) { return course.escort.audit.has_failed(); };
  // Ticks keep the steps of an explicit method short, and following them would cost it its fast paths.
  if (plan_.is_adaptive() && (is_stiff(plan_.settings.method) || program_.fast_paths == nullptr)) {
    follows_steps = job_.dithers || (job_.audits == Audits::throughout && !program_.jacobian.empty()) ||
                    std::ranges::any_of(round.courses, has_failed);
  }
  for (const auto& [variable, name] : plan_.system.noise_keys) noise_keys_.emplace_back(job_.seed, name);
  for (const auto& [id, start] : plan_.memory.start().values())
    kept_.push_back(expr::Expr{&plan_.graph, id}.index());
}

std::optional<std::size_t> Worker::next() {
  if (next_ == end_) {
    if (!goes_on(0)) return std::nullopt;
    next_ = std::min(round_.claimed.fetch_add(round_.chunk), round_.count);
    end_ = std::min(next_ + round_.chunk, round_.count);
    if (next_ == end_) return std::nullopt;
  }
  return next_++;
}

const Course& Worker::course(std::size_t place) const {
  return round_.courses.empty() ? round_.usual : round_.courses[place];
}

std::size_t Worker::run_at(std::size_t place) const {
  return round_.courses.empty() ? round_.usual.run + place : round_.courses[place].run;
}

bool Worker::goes_on(double under_way) {
  round_.done += std::exchange(unreported_, 0);
  constexpr double report_interval = 0.05;  // Seconds: often enough for a progress bar to move smoothly.
  if (reports_ && job_.progress.report && since_report_.seconds() > report_interval) {
    since_report_.lap();
    job_.progress.report("simulating",
                         (static_cast<double>(round_.done) + under_way) / static_cast<double>(job_.runs()));
  }
  return !round_.abandoned && !job_.progress.cancelled();
}

std::pair<const Batch&, Eigen::Index> Worker::locate(std::size_t place) const {
  const auto position = static_cast<Eigen::Index>(run_at(place));
  if (job_.batches.size() == 1) return {job_.batches[0], job_.batches[0].first_row + position};
  const Batch& batch = job_.batches[position / job_.rows_each];
  return {batch, batch.first_row + position % job_.rows_each};
}

void Worker::set_shared(Lane lane) {
  lane[plan_.frame.tolerance] = job_.step_tolerance;
  lane[plan_.frame.first_share] = job_.splits_steps ? 0.5 : 1;
  lane[plan_.frame.unsized] = round_.usual.assumes_sizes ? 0 : 1;
  lane[plan_.frame.sample_times] = kernel::address(round_.sample_times);
  for (std::size_t i = 0; i < plan_.tracked.size(); ++i) {
    lane[plan_.tracked[i].assumed_size] =
        std::max(round_.usual.assumes_sizes ? job_.assumed_sizes[i] : 0, sim::no_size);
  }
  set_course(round_.usual, lane);
}

void Worker::set_course(const Course& course, Lane lane) const {
  lane[plan_.frame.depth] = course.depth;
  lane[plan_.frame.may_deepen] = course.may_deepen ? 1 : 0;
  lane[plan_.frame.step_limit] = std::min(job_.step_limit, course.step_limit);
  lane[plan_.frame.stay_until] = round_.is_only_method ? expr::infinity : course.stay_until;
  lane[plan_.frame.tries_before] = course.taken_over.tries;
  lane[plan_.frame.least_step] = course.least_step;
}

void Worker::load(std::size_t place, Lane lane) {
  const auto [batch, row] = locate(place);
  const model::System& system = plan_.system;
  lane[plan_.frame.duration] = batch.duration;
  lane[system.table] = kernel::address(batch.table);
  for (Eigen::Index i = 0; i < std::ssize(system.inputs); ++i)
    lane[system.inputs[i]] = job_.rows->values(row, i);
  for (std::size_t i = 0; i < noise_keys_.size(); ++i) {
    const RunId id = job_.rows->ids.empty() ? RunId{static_cast<std::uint32_t>(row), 0} : job_.rows->ids[row];
    lane[system.noise_keys[i].first] = std::bit_cast<double>(noise_keys_[i].bits(id.machine, id.run)[0]);
  }
  for (std::size_t i = 0; i < plan_.probe_sinks.size() && !job_.sample_times.empty(); ++i) {
    lane[plan_.probe_sinks[i]] = kernel::address(batch.outputs->samples[i].col(row).data());
  }
}

std::span<double> Worker::remembered(Lane lane) const {
  return {kernel::place_at(lane[plan_.system.memory]), plan_.system.memory_size};
}

void Worker::begin(std::size_t place, Lane lane) {
  if (round_.courses.empty()) return;
  const Course& course = round_.courses[place];
  set_course(course, lane);
  if (follows_steps) escorts_[place] = course.escort;
  if (course.kept.empty()) {
    const auto [batch, row] = locate(place);
    for (Eigen::MatrixXd& probe : batch.outputs->samples) probe.col(row).setConstant(expr::not_a_number);
    if (job_.moments != nullptr) job_.moments->clear();
    return;
  }
  auto value = course.kept.begin();
  for (const int variable : kept_) lane.at(variable) = *value++;
  std::copy(value, course.kept.end(), remembered(lane).begin());
  const sim::Frame& frame = plan_.frame;
  lane[frame.phase] = sim::Frame::code(sim::Phase::resuming);
  lane[frame.outcome] = lane[frame.doubts] = 0;
  lane[frame.proposed] = expr::infinity;
  if (job_.moments != nullptr) changes(lane);
}

bool Worker::is_audited(const Escort& escort) const {
  return job_.audits == Audits::throughout || escort.audit.has_failed();
}

void Worker::before_step(std::size_t place, Lane lane) {
  Escort& escort = escorts_[place];
  if (is_audited(escort)) escort.audit.follow(program_, lane);
  if (job_.dithers) escort.dither.follow(plan_, lane);
}

Escort Worker::take_escort(std::size_t place) {
  auto entry = escorts_.extract(place);
  if (entry) return std::move(entry.mapped());
  return course(place).escort;
}

void Worker::halt(std::size_t place, Lane lane, Escort escort) {
  Course& halted = tally.halted.emplace_back(round_.courses.empty() ? Course(round_.usual)
                                                                    : std::move(round_.courses[place]));
  if (round_.courses.empty()) halted.run += place;
  halted.escort = std::move(escort);
  const sim::Frame& frame = plan_.frame;
  const double time = lane[plan_.system.time];
  halted.halt = {lane[frame.outcome], time, lane[frame.duration] - time, lane[frame.tries],
                 lane[frame.natural]};
  if (halted.halt.outcome != sim::wants_other_method && halted.halt.outcome != sim::wants_watching) {
    count_effort(lane);
    return;
  }
  halted.kept.resize(kept_.size() + plan_.system.memory_size);
  const auto rest =
      std::ranges::transform(kept_, halted.kept.begin(), [&](int variable) { return lane.at(variable); }).out;
  std::ranges::copy(remembered(lane), rest);
}

void Worker::store(std::size_t place, Lane lane) {
  double& outcome = lane[plan_.frame.outcome];
  Escort escort;
  if (job_.audits != Audits::never) {
    escort = take_escort(place);
    const bool is_due = outcome == 0 || (outcome == sim::wants_other_method && is_audited(escort));
    if (is_due && escort.audit.fails(program_, lane)) outcome = sim::wants_shorter_steps;
  }
  if (is_unfinished(course(place), outcome)) {
    halt(place, lane, std::move(escort));
    return;
  }
  count_effort(lane);
  ++unreported_;
  const auto [batch, row] = locate(place);
  Outputs& outputs = *batch.outputs;
  const auto status = outputs.status[row] = static_cast<Status>(static_cast<int>(outcome));
  if (is_stiff(plan_.settings.method) || course(place).has_been_stiff) ++tally.effort.stiff_runs;
  if (status != Status::finished) {
    outputs.measures.row(row).setConstant(expr::not_a_number);
    store_failure(row, status, lane);
    return;
  }
  for (Eigen::Index i = 0; i < outputs.measures.cols(); ++i)
    outputs.measures(row, i) = lane[program_.measures[i]];
  for (Eigen::Index i = 0; i < outputs.unrecorded.cols(); ++i)
    outputs.unrecorded(row, i) = lane[program_.unrecorded[i]] != 0;
  if (follows_instants) instant(place, lane, true);
  if (job_.last_course != nullptr) *job_.last_course = course(place);
  store_extras(outputs, row, lane);
}

void Worker::count_effort(Lane lane) {
  if (plan_.system.is_static) return;
  const auto count = [&](expr::Expr variable) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(lane[variable]));
  };
  const sim::Frame& frame = plan_.frame;
  Effort& effort = tally.effort;
  effort.steps += count(frame.tries) - count(frame.untaken);
  effort.searches += count(frame.searches);
  effort.rejections += count(frame.untaken) - std::min(count(frame.untaken), count(frame.searches));
  effort.switches +=
      count(frame.switches) - std::min<std::uint64_t>(count(frame.switches), 2);  // Start and end.
  for (const model::Event& event : plan_.system.events) {
    if (!event.next.empty()) effort.ticks += count(event.count);
  }
}

void Worker::store_failure(Eigen::Index row, Status status, Lane lane) {
  if (job_.moments != nullptr) job_.moments->push_back(moment(lane));
  if (tally.failure && tally.failure->row < row) return;
  const auto culprit = static_cast<int>(lane[plan_.frame.culprit]);
  const model::Origin origin =
      culprit < 0 ? model::Origin{"the length of the run", {}} : plan_.origins[culprit];
  tally.failure = {row, status, lane[plan_.system.time], origin.what, origin.where};
}

void Worker::store_extras(Outputs& outputs, Eigen::Index row, Lane lane) const {
  if (!program_.probe_values.empty()) {
    const double end =
        plan_.system.is_static ? expr::infinity : lane[plan_.system.time] * (1 + 2 * sim::rounding);
    for (auto sample = static_cast<Eigen::Index>(lane[plan_.frame.sample]);
         sample < std::ssize(job_.sample_times) && job_.sample_times[sample] <= end; ++sample) {
      for (std::size_t i = 0; i < outputs.samples.size(); ++i)
        outputs.samples[i](sample, row) = lane[program_.probe_values[i]];
    }
  }
  for (int mark = 0; mark < std::ssize(outputs.marks); ++mark) {
    const measure::Marks::State& state = plan_.marks[mark + 2];
    const bool lost = plan_.system.is_recorded && lane[state.lost] != 0;
    if (lane[state.count] == 0 || lost) outputs.marks[mark].row(row).setConstant(expr::not_a_number);
  }
  if (job_.sizes != nullptr) {
    for (const sim::Tracked& state : plan_.tracked) job_.sizes->push_back(lane[state.size]);
  }
  if (job_.scales != nullptr) {
    expr::Evaluation value([&](int variable) { return lane.at(variable); });
    for (Eigen::Index i = 0; i < job_.scales->cols(); ++i) (*job_.scales)(row, i) = value(program_.scales[i]);
  }
}

Moment Worker::moment(Lane lane) const {
  Moment now{.time = lane[plan_.system.time]};
  for (const expr::Expr probe : program_.probe_values) now.probes.push_back(lane[probe]);
  return now;
}

void Worker::instant(std::size_t place, Lane lane, bool settled) {
  if (!settled) {
    if (job_.moments != nullptr) before_ = moment(lane);
    return;
  }
  const auto [batch, row] = locate(place);
  for (int mark = 0; mark < std::ssize(batch.outputs->marks); ++mark) {
    if (lane[plan_.marks[mark + 2].picked] == 0) continue;
    auto cells = batch.outputs->marks[mark].row(row);
    cells[0] = lane[plan_.system.time];
    for (Eigen::Index i = 1; i < cells.size(); ++i) cells[i] = lane[program_.probe_values[i - 1]];
  }
  if (job_.moments == nullptr) return;
  Moment after = moment(lane);
  if (lane[plan_.frame.fresh] != 0) seen_.clear();
  after.happened = changes(lane);
  const std::optional<Moment> before = std::exchange(before_, std::nullopt);
  if (after.happened.empty() && lane[plan_.marks[model::end_mark].picked] == 0) return;
  if (before && before->probes != after.probes) job_.moments->push_back(*before);
  job_.moments->push_back(std::move(after));
}

std::vector<std::string> Worker::changes(Lane lane) {
  const auto& contacts = plan_.dynamics.contacts().all();
  seen_.resize(contacts.size() + plan_.events.size());
  auto seen = seen_.begin();
  const auto changed = [&](expr::Expr variable) {
    return std::exchange(*seen++, lane[variable]) != lane[variable];
  };
  std::vector<std::string> names;
  for (const sim::Contacts::Contact& contact : contacts) {
    if (!changed(contact.stuck)) continue;
    const bool stuck = lane[contact.stuck] != 0;
    const char* verb =
        contact.is_jump ? (stuck ? "slides along a jump" : "leaves a jump") : (stuck ? "sticks" : "slips");
    names.push_back(std::string(verb) + " in " + plan_.dynamics.guard(contact.guard).origin.brief);
  }
  for (const sim::EventState& event : plan_.events) {
    if (changed(event.source->count) && !event.condition.empty()) names.push_back(event.source->name);
  }
  for (int mark = 2; mark < std::ssize(plan_.system.marks); ++mark) {
    if (lane[plan_.marks[mark].occurred] != 0) names.push_back(plan_.system.marks[mark].origin.what);
  }
  return names;
}

void Worker::stepped(Lane lane) {
  const auto blamed = static_cast<int>(lane[plan_.frame.blame]);
  if (blamed >= 0) tally.effort.add({plan_.origins[blamed].what, plan_.origins[blamed].where, 1});
}

}  // namespace uq::ensemble
