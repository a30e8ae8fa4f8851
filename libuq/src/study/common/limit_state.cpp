#include "study/common/limit_state.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "model/derived.hpp"
#include "stats/describe.hpp"

namespace uq::study {
namespace {

constexpr double certain = std::numeric_limits<double>::max();  // The margin of what is only yes or no.

}  // namespace

struct LimitState::Reader {
  using Syntax = expr::Syntax;
  static constexpr int most_expansions = 64;

  const spec::Model& model;
  std::vector<spec::Measure>& more;
  int expansions = 0;

  Eigen::Index add(const spec::Expression& is) {
    more.push_back({.name = spec::hidden_name("part " + std::to_string(more.size() + 1), "the requirements"),
                    .is = is,
                    .where = is.where});
    return std::ssize(model.measures) + std::ssize(more) - 1;
  }

  /// What a name stands for, if it is a measure or a static model's signal.
  [[nodiscard]] const spec::Expression* definition(const std::string& name) const {
    const auto measure = std::ranges::find(model.measures, name, &spec::Measure::name);
    if (measure != model.measures.end()) return &measure->is;
    const auto signal = std::ranges::find(model.signals, name, &spec::Signal::name);
    return signal != model.signals.end() && model.is_static() ? &signal->is : nullptr;
  }

  Term read(const spec::Expression& source) { return read(source.syntax(), source); }

  Term read(const Syntax& syntax, const spec::Expression& source) {
    if (syntax.kind == Syntax::Kind::name && expansions++ < most_expansions) {
      if (const spec::Expression* defined = definition(syntax.name)) return read(*defined);
    }
    const std::string sign = syntax.kind == Syntax::Kind::chain    ? syntax.operators.front()
                             : syntax.kind == Syntax::Kind::prefix ? syntax.name
                                                                   : "";
    if (sign == "and" || sign == "or" || sign == "not") {
      Term joined{sign == "and" ? Term::Kind::all : sign == "or" ? Term::Kind::any : Term::Kind::negation};
      for (const Syntax& part : syntax.parts) joined.parts.push_back(read(part, source));
      return joined;
    }
    if (!sign.starts_with('<') && !sign.starts_with('>'))
      return {.column = add({source.text, source.where, syntax})};
    const std::size_t larger = sign.starts_with('<') ? 1 : 0;
    const spec::Expression gap = model::difference(source, syntax.parts[larger], syntax.parts[1 - larger]);
    return {.kind = Term::Kind::gap, .column = add(gap), .strict = sign.size() == 1};
  }
};

LimitState::LimitState(const spec::Requirement& requirement, const spec::Model& model,
                       std::vector<spec::Measure>& more) {
  Reader reader{model, more};
  column_ = reader.add(requirement.holds);
  root_ = reader.read(requirement.holds);
  columns_ = std::ssize(model.measures) + std::ssize(more) - column_;
}

void LimitState::learn(Term& term, const Eigen::MatrixXd& measures, bool& guided, bool& unguided) {
  for (Term& part : term.parts) learn(part, measures, guided, unguided);
  if (!term.parts.empty()) return;
  std::vector<double> gaps;
  if (term.kind == Term::Kind::gap) {
    std::ranges::copy_if(measures.col(term.column), std::back_inserter(gaps),
                         [](double x) { return std::isfinite(x); });
    std::ranges::sort(gaps);
  }
  if (std::ranges::any_of(gaps, [&](double gap) { return gap != gaps.front() && gap != gaps.back(); })) {
    term.scale = stats::quantile(gaps, 0.95) - stats::quantile(gaps, 0.05);
    if (term.scale == 0) term.scale = gaps.back() - gaps.front();
    const double median = stats::quantile(gaps, 0.5);
    if (2 * std::ranges::count(gaps, median) > std::ssize(gaps)) term.plateau = median;
  }
  guided = guided || term.scale > 0;
  unguided = unguided || term.scale == 0 || !std::isnan(term.plateau);
}

stats::Guidance LimitState::learn(const Eigen::MatrixXd& measures) {
  bool guided = false;
  bool unguided = false;
  learn(root_, measures, guided, unguided);
  if (!guided) return stats::Guidance::none;
  return unguided ? stats::Guidance::partial : stats::Guidance::full;
}

Eigen::ArrayXd LimitState::margins(const Term& term, const Eigen::MatrixXd& measures,
                                   const Eigen::VectorXd& errors) {
  if (term.parts.empty()) {
    const double error = errors.size() > 0 ? errors[term.column] : 0;
    return measures.col(term.column).array().unaryExpr([&](double x) {
      if (term.kind == Term::Kind::flag)
        return (error != 0 ? error > 0 : std::abs(x) > 0) ? certain : -certain;
      const double gap = x + error;
      if (term.scale > 0 && x != term.plateau && std::isfinite(gap))
        return std::clamp(gap / term.scale, -certain, certain);
      return gap > 0 || (gap == 0 && !term.strict) ? certain : -certain;
    });
  }
  if (term.kind == Term::Kind::negation) return -margins(term.parts.front(), measures, -errors);
  Eigen::ArrayXd joined = margins(term.parts.front(), measures, errors);
  for (const Term& part : std::span(term.parts).subspan(1)) {
    const Eigen::ArrayXd next = margins(part, measures, errors);
    joined = term.kind == Term::Kind::all ? joined.min(next).eval() : joined.max(next).eval();
  }
  return joined;
}

Eigen::VectorXd LimitState::margins(const Eigen::MatrixXd& measures, const Eigen::VectorXd& errors) const {
  if (!errors.allFinite()) return Eigen::VectorXd::Constant(measures.rows(), std::min(errors[0], certain));
  const auto condition = measures.col(column_).array();
  const Eigen::ArrayXd found = margins(root_, measures, errors);
  Eigen::ArrayX<bool> holds = condition.abs() > 0;
  if (errors.sum() > 0) holds = holds || (!condition.isNaN() && found > 0);
  if (errors.sum() < 0) holds = holds && found >= 0;
  return holds.select(found, stats::failing);
}

Eigen::VectorXd LimitState::margins(const ensemble::Differences& runs, double allowed, double factor) const {
  Eigen::VectorXd found = margins(runs.measures);
  for (Eigen::Index row = 0; row < found.size(); ++row) {
    const auto relative = runs.relative.row(row).segment(column_, columns_);
    if (relative.maxCoeff() <= allowed) continue;
    Eigen::VectorXd errors = Eigen::VectorXd::Zero(runs.measures.cols());
    const auto absolute = runs.absolute.row(row).segment(column_, columns_);
    errors.segment(column_, columns_) = factor * (relative > 0).select(absolute, 0).transpose();
    if (!errors.allFinite()) errors.setConstant(factor * HUGE_VAL);
    found[row] = margins(runs.measures.row(row), errors)[0];
  }
  return found;
}

std::vector<LimitState> limit_states(const spec::Experiment& experiment, std::vector<spec::Measure>& more) {
  std::vector<LimitState> margins;
  margins.reserve(experiment.requirements.size());
  for (const spec::Requirement& requirement : experiment.requirements)
    margins.emplace_back(requirement, experiment.model, more);
  return margins;
}

Extras requirements_with_gaps(const spec::Experiment& experiment) {
  Extras extras;
  const std::vector<LimitState> limits = limit_states(experiment, extras.measures);
  for (const LimitState& limit : std::views::reverse(limits))
    extras.measures.erase(extras.measures.begin() + limit.column() - std::ssize(experiment.model.measures));
  std::ranges::move(requirement_measures(experiment).measures, std::back_inserter(extras.measures));
  return extras;
}

}  // namespace uq::study
