#pragma once

#include <span>
#include <vector>

#include "bench/recording.hpp"
#include "model/channels.hpp"

namespace uq::measure {

/// A step by which a channel blurs the signal that it stands for.
struct Blur {
  model::Column::Kind kind = model::Column::Kind::smooth;  // Or `derivative`, or a centred `past_mean`.
  double width = 0;                                        // Seconds, or rows to each side.

  [[nodiscard]] bool is_mean() const { return kind != model::Column::Kind::derivative; }

  /// What the step makes of that signal itself. A derivative is taken of its integral.
  [[nodiscard]] std::vector<double> operator()(const std::vector<double>& signal,
                                               const std::vector<double>& times) const;
};

/// Whether the means among `blurs` mostly turn one series into the other, as they do unless something
/// nonlinear lies between them.
bool blurs_into(const std::vector<double>& sharp, std::span<const Blur> blurs,
                const std::vector<double>& times, const std::vector<double>& blurred);

/// The columns that a recorded system makes of one log, for one row of inputs. A gap, or a missing channel,
/// is NaN.
class Columns {
 public:
  /// `times` are those of the log's rows, as `t`. With `sharp`, no centred mean is taken.
  Columns(const model::RecordedSystem& recorded, const bench::Recording& log, std::span<const double> inputs,
          std::span<const double> times, bool sharp = false);

  [[nodiscard]] std::size_t rows() const { return columns_[0].size(); }
  [[nodiscard]] const std::vector<double>& operator[](std::size_t column) const { return columns_[column]; }

  /// An expression of columns and inputs, at every row.
  [[nodiscard]] std::vector<double> evaluate(expr::Expr x) const;

  /// The steps that blur such an expression, as far as it is a chain of them on one column.
  [[nodiscard]] std::vector<Blur> blurs(expr::Expr x) const;

 private:
  [[nodiscard]] std::vector<double> derive(const model::Column& column) const;

  const model::RecordedSystem& recorded_;
  std::span<const double> inputs_;
  bool sharp_;
  std::vector<std::vector<double>> columns_;
};

}  // namespace uq::measure
