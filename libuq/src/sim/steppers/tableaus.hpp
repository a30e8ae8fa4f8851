#pragma once

#include <array>
#include <boost/array.hpp>
#include <boost/fusion/include/vector.hpp>

namespace uq::sim {

/// A method of order 8 in 12 stages, the last at the end of the step, in the form that Odeint's generic
/// stepper takes. Unlike that of Fehlberg's 7(8), its estimates see a rate that depends on time alone.
struct Tableau {
  template <std::size_t Size>
  using Row = boost::array<double, Size>;

  boost::fusion::vector<Row<1>, Row<2>, Row<3>, Row<4>, Row<5>, Row<6>, Row<7>, Row<8>, Row<9>, Row<10>,
                        Row<11>>
      a;
  Row<12> b;
  Row<12> c;
  Row<12> fifth_order_error;
  Row<12> third_order_error;
  std::array<std::size_t, 2> inner_stages;  // Accurate ones, near where a cubic's slope is furthest off.
  double error_scale;                       // Of the squared estimate.
};

Tableau dormand_prince();
Tableau verner();

}  // namespace uq::sim
