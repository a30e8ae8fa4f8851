#include "expr/functions.hpp"

#include <cmath>

namespace uq::expr {
namespace {

/// `std::lgamma` writes a global, so two threads may not call it.
double log_gamma(double x, double /*unused*/) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

}  // namespace

std::span<const FunctionInfo> functions() {
  static constexpr FunctionInfo table[] = {
      {"sin", 1, false, [](double x, double) { return std::sin(x); }},
      {"cos", 1, false, [](double x, double) { return std::cos(x); }},
      {"tan", 1, false, [](double x, double) { return std::tan(x); }},
      {"asin", 1, true, [](double x, double) { return std::asin(x); }},
      {"acos", 1, true, [](double x, double) { return std::acos(x); }},
      {"atan", 1, false, [](double x, double) { return std::atan(x); }},
      {"sinh", 1, false, [](double x, double) { return std::sinh(x); }},
      {"cosh", 1, false, [](double x, double) { return std::cosh(x); }},
      {"tanh", 1, false, [](double x, double) { return std::tanh(x); }},
      {"asinh", 1, false, [](double x, double) { return std::asinh(x); }},
      {"acosh", 1, true, [](double x, double) { return std::acosh(x); }},
      {"atanh", 1, true, [](double x, double) { return std::atanh(x); }},
      {"exp", 1, false, [](double x, double) { return std::exp(x); }},
      {"exp2", 1, false, [](double x, double) { return std::exp2(x); }},
      {"expm1", 1, false, [](double x, double) { return std::expm1(x); }},
      {"log", 1, true, [](double x, double) { return std::log(x); }},
      {"log2", 1, true, [](double x, double) { return std::log2(x); }},
      {"log10", 1, true, [](double x, double) { return std::log10(x); }},
      {"log1p", 1, true, [](double x, double) { return std::log1p(x); }},
      {"cbrt", 1, false, [](double x, double) { return std::cbrt(x); }},
      {"erf", 1, false, [](double x, double) { return std::erf(x); }},
      {"erfc", 1, false, [](double x, double) { return std::erfc(x); }},
      {"tgamma", 1, true, [](double x, double) { return std::tgamma(x); }},
      {"lgamma", 1, false, log_gamma},
      {"pow", 2, true, [](double x, double y) { return std::pow(x, y); }},
      {"atan2", 2, false, [](double x, double y) { return std::atan2(x, y); }},
      {"hypot", 2, false, [](double x, double y) { return std::hypot(x, y); }},
      {"fmod", 2, false, [](double x, double y) { return std::fmod(x, y); }},
  };
  return table;
}

}  // namespace uq::expr
