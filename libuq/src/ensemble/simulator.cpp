#include "ensemble/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/backend.hpp"
#include "ensemble/backends/methods.hpp"
#include "ensemble/cluster/spread.hpp"
#include "ensemble/self_check.hpp"
#include "model/linearity.hpp"
#include "model/lower.hpp"
#include "sim/dynamics.hpp"

namespace uq::ensemble {
namespace {

Checked describe(const model::System& system) {
  Checked checked{.has_units = system.has_units,
                  .has_noise = !system.noise_keys.empty(),
                  .may_be_steep = may_be_steep(system),
                  .is_linear = model::is_linear(system)};
  // A condition is 1 or 0, but where it is absent.
  expr::Fold<bool> is_yes_or_no([](expr::Expr node, const expr::Fold<bool>::Args& args) {
    if (node.op() == expr::Op::select) return args[1] && args[2];
    return node.is(0) || node.is(1) || (node.is_constant() && std::isnan(node.value()));
  });
  for (const model::Reading& reading : system.readings) {
    if (reading.kind == model::Reading::Kind::at) is_yes_or_no.set(reading.result, is_yes_or_no(reading.is));
  }
  for (const model::Value& measure : system.measures) {
    checked.measures.push_back(measure.dimension.value_or(units::Dimension{}));
    checked.yes_or_no.push_back(!measure.node.is_constant() && is_yes_or_no(measure.node));
  }
  for (const model::Value& probe : system.probes)
    checked.probes.push_back(probe.dimension.value_or(units::Dimension{}));
  return checked;
}

}  // namespace

Capabilities capabilities(const spec::Model& model) {
  // A static model's row costs less to work out than to send, and a function cannot be sent.
  const bool integrated = !model.is_static() && !model.external;
  return {.has_rates = integrated, .distributable = integrated};
}

Rows nominal_row(const spec::Model& model, const Request& request) {
  Rows nominal{Eigen::MatrixXd(1, std::ssize(request.inputs))};
  for (Eigen::Index i = 0; i < nominal.values.cols(); ++i) {
    nominal.values(0, i) = model.nominal(request.inputs[i]).value;
  }
  return nominal;
}

Checked check(const spec::Model& model, const Request& request) {
  const model::System system = model::lower(model, {request.inputs, request.probes, request.replay});
  expr::Memory memory(*system.graph);
  const sim::Dynamics refuses_unsolvable_friction(system, memory);
  return describe(system);
}

Simulator::Simulator(const spec::Model& model, const Request& request)
    : model_(model),
      request_(request),
      checked_(check(model, request)),
      backend_((model.external ? function_backend : compiled_backend)(model, request, checked_)) {}

Outputs Simulator::run(const Rows& rows, const RunOptions& options) const {
  if (!request_.replay.empty() && options.replay == nullptr) throw std::logic_error("no log to replay");
  if (!capabilities(model_).distributable || options.profile || !worth_spreading(rows))
    return backend_->run(rows, options);
  const Order order{.model = model_,
                    .request = request_,
                    .replay = options.replay == nullptr ? Replay{} : *options.replay,
                    .duration = options.duration,
                    .tolerance = options.tolerance,
                    .seed = options.seed,
                    .threads = options.threads,
                    .sample_times = options.sample_times,
                    .mark_probes = options.mark_probes,
                    .impatient = options.impatient};
  return std::move(
      spread(order, rows, [&](const Rows& share) { return std::vector{run(share, options)}; })[0]);
}

Accuracy Simulator::check_accuracy(const Rows& rows, const RunOptions& options) const {
  const auto all_alike = [&](const Rows& some, const Repeater::Work& work) {
    work(row_range(0, some.values.rows()), options);
  };
  return check_sample({this, all_alike}, rows, options.tolerance, options.tolerance);
}

std::vector<Moment> Simulator::trace(const Rows& rows, const RunOptions& options, Outputs& outputs) const {
  std::vector<Moment> instants;
  RunOptions followed = options;
  followed.instants = &instants;
  outputs = run(pick_rows(rows, {0}), followed);
  if (instants.empty()) return instants;
  std::vector<Moment> moments;
  auto instant = instants.begin();
  for (Eigen::Index sample = 0; sample < std::ssize(options.sample_times); ++sample) {
    const double time = options.sample_times[sample];
    for (; instant != instants.end() && instant->time <= time * (1 + sim::rounding); ++instant)
      moments.push_back(*instant);
    if (instant == instants.end()) break;
    if (!moments.empty() && moments.back().time >= time * (1 - sim::rounding)) continue;
    Moment& moment = moments.emplace_back(Moment{time});
    for (const Eigen::MatrixXd& probe : outputs.samples) moment.probes.push_back(probe(sample, 0));
  }
  moments.insert(moments.end(), instant, instants.end());
  return moments;
}

}  // namespace uq::ensemble
