#pragma once

#include <vector>

#include "measure/marks.hpp"

namespace uq::measure {

/// Something for the solver to integrate beside the states.
struct Integral {
  Expr variable;
  Expr rate;
  Expr open;  // It must stay as it is unless this holds, whatever the rate.
  model::Origin origin;
};

/// Something whose greatest value the solver must keep in `best`, which is infinite while it does not matter.
struct Peak {
  Expr best;
  Expr value;
  Expr smooth;
  Expr open;
  model::Origin origin;
};

/// An instant at which the measures depend on the digits of a value.
struct Read {
  Expr when;
  Expr value;
  Expr least;  // It does not matter far below this.
};

/// What a run gathers at and between its marks, and the measures that come of it.
class Readings {
 public:
  Readings(const model::System& system, const Marks& marks, Path& path, expr::Memory& memory);

  [[nodiscard]] const std::vector<Integral>& integrals() const { return integrals_; }
  [[nodiscard]] const std::vector<Peak>& peaks() const { return peaks_; }
  [[nodiscard]] const std::vector<Read>& reads() const { return reads_; }

  /// Follows `Marks::settle`. Accumulators begin again at their first mark and are copied at their second.
  void settle(expr::Updates& updates, Expr now) const;

  /// At the end of a run. NaN is absent.
  [[nodiscard]] const std::vector<Expr>& measures() const { return measures_; }
  /// For each measure of a recorded run, the condition that the log cannot say.
  [[nodiscard]] const std::vector<Expr>& unrecorded() const { return unrecorded_; }

  /// For each measure, the size against which its numerical error counts, given the sizes of the states and
  /// integrals over the run. A difference of large terms is as uncertain as they are.
  [[nodiscard]] std::vector<Expr> scales(std::span<const Expr> variables, std::span<const Expr> sizes) const;

 private:
  struct Kept {
    Expr source;  // What is copied at the mark: an expression or an accumulator.
    Expr copy;
    Expr value;  // Of a maximum.
    Expr result;
  };

  void keep(const model::Reading& reading, Path& path, expr::Memory& memory);

  const model::System& system_;
  const Marks& marks_;
  std::vector<Kept> kept_;
  std::vector<Integral> integrals_;
  std::vector<Peak> peaks_;
  std::vector<Read> reads_;
  std::vector<Expr> measures_;
  std::vector<Expr> unrecorded_;
};

}  // namespace uq::measure
