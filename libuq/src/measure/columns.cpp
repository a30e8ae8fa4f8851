// The derived columns of a log: moving means by prefix sums, phase unwrapping, three-point derivatives on an
// uneven grid, and a centred boxcar filter by the trapezoid rule. No window reaches across a gap.

#include "measure/columns.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>

#include "expr/arithmetic.hpp"
#include "expr/fold.hpp"
#include "measure/intersample.hpp"

namespace uq::measure {
namespace {

using Values = std::vector<double>;
using Row = std::ptrdiff_t;

/// Means of runs of rows, each in constant time. One that holds a gap is a gap.
class RunningMeans {
 public:
  explicit RunningMeans(const Values& x) : x_(x), sums_(x.size() + 1), gaps_(x.size() + 1) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      sums_[i + 1] = sums_[i] + (std::isfinite(x[i]) ? x[i] : 0);
      gaps_[i + 1] = gaps_[i] + (std::isfinite(x[i]) ? 0 : 1);
    }
  }

  double operator()(Row first, Row last) const {
    if (first == last) return x_[first];
    if (gaps_[last + 1] != gaps_[first]) return expr::not_a_number;
    return static_cast<double>((sums_[last + 1] - sums_[first]) / static_cast<long double>(last - first + 1));
  }

 private:
  const Values& x_;
  std::vector<long double> sums_;
  std::vector<std::size_t> gaps_;
};

Values past_means(const Values& x, int from, int to) {
  const RunningMeans mean(x);
  const auto within = [&](Row row) { return std::clamp<Row>(row, 0, std::ssize(x) - 1); };
  Values result(x.size());
  for (Row i = 0; i < std::ssize(x); ++i) result[i] = mean(within(i - to), within(i - from));
  return result;
}

Values unwrapped(Values x) {
  constexpr double turn = 2 * std::numbers::pi;
  double last = expr::not_a_number;
  for (double& angle : x) {
    if (!std::isfinite(angle)) continue;
    if (!std::isnan(last)) angle -= turn * std::round((angle - last) / turn);
    last = angle;
  }
  return x;
}

/// The slope of the parabola through a sample and its neighbours, or of the line to the only neighbour.
Values slopes(const Values& x, const Values& time) {
  const auto slope = [&](Row i) {
    return i >= 0 && i + 1 < std::ssize(x) ? (x[i + 1] - x[i]) / (time[i + 1] - time[i]) : expr::not_a_number;
  };
  Values result(x.size());
  for (Row i = 0; i < std::ssize(x); ++i) {
    const double before = slope(i - 1);
    const double after = slope(i);
    if (std::isnan(before) || std::isnan(after)) {
      result[i] = std::isnan(before) ? after : before;
    } else {
      result[i] = std::lerp(before, after, (time[i] - time[i - 1]) / (time[i + 1] - time[i - 1]));
    }
  }
  return result;
}

/// The mean of the interpolated path over a window centred on each sample, so that nothing is delayed,
/// however uneven the samples. The window narrows to fit near an end or a gap.
Values smoothed(const Values& x, const Values& time, double width) {
  Values result = x;
  std::vector<long double> area(x.size());
  for (Row first = 0, last = 0; first < std::ssize(x); first = ++last) {
    if (!std::isfinite(x[first])) continue;
    for (; last + 1 < std::ssize(x) && std::isfinite(x[last + 1]); ++last) {
      area[last + 1] = area[last] + 0.5L * (x[last] + x[last + 1]) * (time[last + 1] - time[last]);
    }
    const auto area_until = [&](double t) {
      const Row i = std::upper_bound(time.begin() + first + 1, time.begin() + last, t) - time.begin() - 1;
      const double there = std::lerp(x[i], x[i + 1], (t - time[i]) / (time[i + 1] - time[i]));
      return area[i] + 0.5L * (x[i] + there) * (t - time[i]);
    };
    for (Row i = first + 1; i < last; ++i) {
      const double half = std::min({width / 2, time[i] - time[first], time[last] - time[i]});
      const double from = time[i] - half;
      const double to = time[i] + half;
      if (to > from) result[i] = static_cast<double>((area_until(to) - area_until(from)) / (to - from));
    }
  }
  return result;
}

/// What `slopes` gives for the integral of `x`, by Simpson's rule.
Values slopes_of_integral(const Values& x, const Values& time) {
  Values result = x;
  for (Row i = 0; i < std::ssize(x) && x.size() > 1; ++i) {
    if (i == 0 || i + 1 == std::ssize(x)) {
      result[i] = std::midpoint(x[i], x[i == 0 ? 1 : i - 1]);
      continue;
    }
    const double before = time[i] - time[i - 1];
    const double after = time[i + 1] - time[i];
    result[i] += ((x[i + 1] - x[i]) * before - (x[i] - x[i - 1]) * after) / (3 * (before + after));
  }
  return result;
}

/// Any other count of rows may be there to undo a delay.
bool is_centred_mean(const model::Column& column) {
  return column.kind == model::Column::Kind::smooth ||
         (column.kind == model::Column::Kind::past_mean && column.to > 0 && column.from == -column.to);
}

Values spline_terms(const Values& x, const Values& time, std::size_t power) {
  Values terms(x.size());
  std::ranges::transform(between_samples(time, x, Intersample::smooth), terms.begin(),
                         [&](const RowPolynomial& row) { return row.terms[power]; });
  return terms;
}

}  // namespace

Values Blur::operator()(const Values& signal, const Values& times) const {
  if (kind == model::Column::Kind::derivative) return slopes_of_integral(signal, times);
  if (kind == model::Column::Kind::smooth) return smoothed(signal, times, width);
  return past_means(signal, -static_cast<int>(width), static_cast<int>(width));
}

bool blurs_into(const Values& sharp, std::span<const Blur> blurs, const Values& times,
                const Values& blurred) {
  constexpr double near = 0.1;
  Values made = sharp;
  for (const Blur& blur : blurs) {
    if (blur.is_mean()) made = blur(made, times);
  }
  std::size_t far = 0;
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (std::abs(made[i] - blurred[i]) > near * std::abs(sharp[i] - blurred[i]) + 1e-9 * std::abs(blurred[i]))
      ++far;
  }
  return 4 * far < made.size();
}

Columns::Columns(const model::RecordedSystem& recorded, const bench::Recording& log,
                 std::span<const double> inputs, std::span<const double> times, bool sharp)
    : recorded_(recorded), inputs_(inputs), sharp_(sharp) {
  Values& time = columns_.emplace_back(times.begin(), times.end());
  if (log.time.empty() && !log.channels.empty()) {
    for (std::size_t row = 0; row < log.channels[0].values.size(); ++row)
      time.push_back(static_cast<double>(row));
  }
  for (const model::Column& column : std::span(recorded.columns).subspan(1)) {
    if (column.kind != model::Column::Kind::logged) {
      columns_.push_back(derive(column));
      continue;
    }
    const auto channel = std::ranges::find(log.channels, column.name, &bench::Channel::name);
    columns_.push_back(channel == log.channels.end() ? Values(rows(), expr::not_a_number) : channel->values);
  }
}

Values Columns::derive(const model::Column& column) const {
  Values x = evaluate(column.argument);
  if (sharp_ && is_centred_mean(column)) return x;
  switch (column.kind) {
    case model::Column::Kind::past_mean:
      return past_means(x, column.from, column.to);
    case model::Column::Kind::unwrap:
      return unwrapped(x);
    case model::Column::Kind::derivative:
      return slopes(x, columns_[0]);
    case model::Column::Kind::spline_square:
      return spline_terms(x, columns_[0], 2);
    case model::Column::Kind::spline_cube:
      return spline_terms(x, columns_[0], 3);
    default:
      return x.empty() ? x : smoothed(x, columns_[0], evaluate(column.width)[0]);
  }
}

std::vector<Blur> Columns::blurs(expr::Expr x) const {
  using enum model::Column::Kind;
  std::vector<const model::Column*> read;
  for (const expr::Expr part : nodes_under(std::span(&x, 1))) {
    for (const model::Column& column : recorded_.columns) {
      if (column.kind != time && part.same(column.variable)) read.push_back(&column);
    }
  }
  if (read.size() != 1 || read[0]->kind == logged) return {};
  const model::Column& column = *read[0];
  std::vector<Blur> steps = blurs(column.argument);
  if (column.kind == derivative) steps.push_back({derivative});
  if (is_centred_mean(column) && rows() > 0)
    steps.push_back({column.kind, column.kind == smooth ? evaluate(column.width)[0] : column.to});
  return steps;
}

Values Columns::evaluate(expr::Expr x) const {
  using Shared = std::shared_ptr<const Values>;
  expr::Fold<Shared> by_row([&](expr::Expr part, const expr::Fold<Shared>::Args& args) {
    const expr::Node node = part.node();
    Values values(rows());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto at = [&](int i) { return args[i] ? (*args[i])[row] : 0; };
      values[row] = compute(node, {at(0), at(1), at(2)});
    }
    return std::make_shared<const Values>(std::move(values));
  });
  for (const expr::Expr part : nodes_under(std::span(&x, 1))) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (part.same(recorded_.columns[i].variable)) by_row.set(part, Shared(Shared(), &columns_[i]));
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (part.same(recorded_.system.inputs[i]))
        by_row.set(part, std::make_shared<const Values>(rows(), inputs_[i]));
    }
  }
  return *by_row(x);
}

}  // namespace uq::measure
