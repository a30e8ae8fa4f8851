#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ensemble/simulator.hpp"
#include "spec/experiment.hpp"

namespace uq::test {

inline spec::Model model_of(const std::string& text) { return spec::load_text(text).model; }

inline ensemble::Rows column(const std::vector<double>& values) {
  return {Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values))};
}

/// One run, with no inputs.
inline ensemble::Rows one_run() { return {Eigen::MatrixXd(1, 0)}; }

inline std::vector<spec::Expression> probes(const std::vector<std::string>& texts) {
  std::vector<spec::Expression> all;
  all.reserve(texts.size());
  for (const std::string& text : texts) all.push_back({text, {}});
  return all;
}

inline bool same_bits(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  return (a.array() == b.array() || (a.array().isNaN() && b.array().isNaN())).all();
}

}  // namespace uq::test
