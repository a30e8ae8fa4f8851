#pragma once

#include "fit/problem.hpp"
#include "sampling/random.hpp"

namespace uq::fit {

/// A rough idea of where some of the probability lies.
struct Guess {
  VectorXd centre;
  MatrixXd covariance;
  double weight = 1;
};

/// A mixture of Student's t distributions with an even number of degrees of freedom.
class Mixture {
 public:
  Mixture(const std::vector<Guess>& guesses, int freedom);

  MatrixXd draw(Index count, sampling::Stream& random) const;
  [[nodiscard]] VectorXd log_density(const MatrixXd& points) const;

 private:
  struct Part {
    VectorXd centre;
    MatrixXd root;
    MatrixXd inverse_root;
    double weight;
    double log_norm;
  };

  int freedom_;
  std::vector<Part> parts_;
};

/// As many clusters as it takes to follow the bends and the modes of a cloud. Their weights add up to 1.
std::vector<Guess> clusters_of(const MatrixXd& points, sampling::Stream& random);

}  // namespace uq::fit
