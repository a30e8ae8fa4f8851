#include "study/calibrate/unknowns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fit/linear.hpp"
#include "study/calibrate/table_prior.hpp"
#include "study/common/fittable.hpp"

namespace uq::study {
namespace {

constexpr std::size_t most_unknowns = 400;

/// Coordinates in which the parameter's distribution is normal or flat between bounds, as a fit needs it.
fit::Variable variable_for(const spec::Experiment& experiment, std::size_t index, bool correlated) {
  const spec::Parameter& parameter = experiment.parameters[index];
  const double start = experiment.model.parameters[index].quantity.value;
  if (!parameter.distribution) return {start, parameter.min, parameter.max};
  const sampling::Distribution& law = *parameter.distribution;
  const sampling::Margin margin{law};
  if (law.family == sampling::Family::choice || !(margin.highest() > margin.lowest()) || margin.sd() == 0) {
    throw InputError(parameter.where,
                     fmt::format("'{}' cannot be fitted, since its distribution allows only separate values",
                                 parameter.name),
                     "give it a starting value or a continuous distribution");
  }
  if (law.family == sampling::Family::normal)
    return {start, law.min, law.max, law.arguments[0], law.arguments[1]};
  if (law.family == sampling::Family::uniform && !correlated) return {start, law.min, law.max};
  if (law.family == sampling::Family::samples) return table_prior(margin);
  if (law.family == sampling::Family::lognormal) {
    const double variance = std::log1p(std::pow(law.arguments[1] / law.arguments[0], 2));
    return {std::log(start),     std::log(std::max(law.min, 0.0)),
            std::log(law.max),   std::log(law.arguments[0]) - variance / 2,
            std::sqrt(variance), [](double u) { return std::exp(u); }};
  }
  return {0, -30, 30, 0, 1, [margin](double z) { return margin.from_normal(z); }};
}

bool is_noise(const spec::Calibrate& calibrate, const std::string& name) {
  return std::ranges::count(calibrate.noise, name, &spec::Calibrate::Noise::parameter) > 0;
}

bool sets_parameter(const Matcher& matcher, const std::string& name) {
  const Prepared& prepared = matcher.prepared();
  const bool column = prepared.model().is_static() && has_named(prepared.model().channels, name);
  return column || has_named(prepared.setup().parameters, name);
}

/// One unknown, or with `per = "run"` one for each run in which the setup leaves it free.
std::vector<Unknown> unknowns_for(const spec::Experiment& experiment, const spec::Parameter& parameter,
                                  std::span<const Matcher* const> fitted) {
  const Location& where = experiment.calibrate->where;
  if (std::ranges::all_of(fitted,
                          [&](const Matcher* matcher) { return sets_parameter(*matcher, parameter.name); })) {
    throw InputError(where,
                     fmt::format("'{}' cannot be fitted, since every fitted setup or a bench channel sets it",
                                 parameter.name),
                     "leave it out of 'fit', or out of the setup's 'parameters'");
  }
  if (!parameter.per_run) return {{parameter.name}};
  if (experiment.model.is_static()) {
    throw InputError(
        where,
        fmt::format("'{}' is drawn for each run, and a table has one observation a run", parameter.name),
        "remove per = \"run\" from it, or leave it out of 'fit'");
  }
  std::vector<Unknown> unknowns;
  for (const Matcher* matcher : fitted) {
    if (sets_parameter(*matcher, parameter.name)) continue;
    const Prepared& prepared = matcher->prepared();
    for (std::size_t run = 0; run < prepared.bench_runs().size(); ++run)
      unknowns.push_back({parameter.name, prepared.setup().name, run});
  }
  return unknowns;
}

/// The correlation of two parameters' coordinates under the prior.
double prior_correlation_of(const sampling::Sampler& sampler, const std::string& first,
                            const std::string& second) {
  const std::vector<std::string> names = sampler.names();
  const auto i = std::ranges::find(names, first) - names.begin();
  const auto j = std::ranges::find(names, second) - names.begin();
  if (i == std::ssize(names) || j == std::ssize(names)) return 0;
  const sampling::Distribution& a = sampler.variables()[i].distribution;
  const sampling::Distribution& b = sampler.variables()[j].distribution;
  if (a.table.empty() || a.table != b.table) return sampler.copula()(i, j);
  Eigen::MatrixXd columns(2, std::ssize(*a.values));
  const auto scores = [](const sampling::Distribution& law) -> Eigen::RowVectorXd {
    const sampling::Margin margin{law};
    return Eigen::Map<const Eigen::RowVectorXd>(law.values->data(), std::ssize(*law.values))
        .unaryExpr([&](double value) { return margin.to_normal(value); });
  };
  columns << scores(a), scores(b);
  return fit::correlation_of(fit::sample_covariance(columns))(0, 1);
}

Eigen::MatrixXd prior_correlations(const spec::Experiment& experiment, std::span<const Unknown> unknowns) {
  const sampling::Sampler sampler{experiment.drawn(), experiment.correlations};
  Eigen::MatrixXd correlation = Eigen::MatrixXd::Identity(std::ssize(unknowns), std::ssize(unknowns));
  for (Eigen::Index i = 0; i < correlation.rows(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      if (unknowns[i].run != unknowns[j].run || unknowns[i].setup != unknowns[j].setup) continue;
      correlation(i, j) = correlation(j, i) =
          prior_correlation_of(sampler, unknowns[i].name, unknowns[j].name);
    }
  }
  return correlation.isIdentity() ? Eigen::MatrixXd{} : correlation;
}

}  // namespace

Trial Unknowns::trial(const Eigen::MatrixXd& points) const {
  Trial result{unknowns, points};
  for (Eigen::Index k = 0; k < points.rows(); ++k) {
    if (!variables[k].meaning) continue;
    for (double& value : result.values.row(k)) value = variables[k].meaning(value);
  }
  return result;
}

std::vector<Eigen::Index> Unknowns::places(const std::string& name) const {
  std::vector<Eigen::Index> found;
  for (Eigen::Index k = 0; k < std::ssize(unknowns); ++k) {
    if (unknowns[k].name == name) found.push_back(k);
  }
  return found;
}

Unknowns unknowns_of(const spec::Experiment& experiment, std::span<const Matcher* const> fitted) {
  const spec::Calibrate& calibrate = *experiment.calibrate;
  const auto is_fitted = [&](const std::string& name) { return std::ranges::count(calibrate.fit, name) > 0; };
  Unknowns result;
  for (const bool noises : {false, true}) {
    if (noises) result.of_model = result.unknowns.size();
    for (const std::string& name : calibrate.fit) {
      if (is_noise(calibrate, name) != noises) continue;
      const std::size_t index = *experiment.find_parameter(name);
      const bool correlated =
          std::ranges::any_of(experiment.correlations, [&](const sampling::Correlation& pair) {
            return (pair.first == name && is_fitted(pair.second)) ||
                   (pair.second == name && is_fitted(pair.first));
          });
      fit::Variable variable = variable_for(experiment, index, correlated);
      if (noises && !variable.meaning) variable.low = std::max(variable.low, 0.0);
      for (Unknown& unknown : noises ? std::vector<Unknown>{{name}}
                                     : unknowns_for(experiment, experiment.parameters[index], fitted)) {
        result.unknowns.push_back(std::move(unknown));
        result.variables.push_back(variable);
      }
    }
  }
  if (result.of_model == 0) {
    throw InputError(calibrate.where, "'fit' names only the sizes of noises",
                     "add a parameter of the model to it");
  }
  if (result.unknowns.size() > most_unknowns) {
    throw InputError(calibrate.where,
                     fmt::format("the fit has {} unknowns, counting one for each run; the limit is {}",
                                 result.unknowns.size(), most_unknowns),
                     "fit fewer runs, or take values from each log in the setup's 'parameters'");
  }
  result.prior_correlation =
      prior_correlations(experiment, std::span{result.unknowns}.first(result.of_model));
  return result;
}

}  // namespace uq::study
