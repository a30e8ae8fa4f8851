#pragma once

#include "study/match/matcher.hpp"

namespace uq::study {

/// Multiple shooting: the traces of one setup in pieces, each simulated from a start of its own, so that an
/// unstable model cannot fall away from the log.
///
/// The starts begin at the logged states and are then fitted, so the log's noise does not bias the result.
/// They are no variables of the fit: each piece's residuals are projected off the directions in which its
/// start could move them (variable projection).
class MultipleShooting {
 public:
  /// Whether the states say all there is to say at a restart: no controller has a memory that the log lacks.
  static bool possible(const Matcher& matcher, const spec::Calibrate& calibrate);

  /// `matcher` must outlive this.
  MultipleShooting(const Matcher& matcher, const spec::Calibrate& calibrate, int threads);

  /// Cuts each trace into pieces of about `seconds`, and starts them from the log.
  void cut(double seconds, const Trial& trial);

  /// Improves the starts at one point, and takes the projections there. `noise` has each match's sd.
  void refit_starts(const Trial& trial, const Eigen::VectorXd& noise);

  /// As `Matcher::residuals`, over the whole span.
  void residuals(const Trial& trial, Eigen::Ref<Eigen::MatrixXd> out) const;

  /// How many numbers were fitted in the starts of a part's pieces.
  [[nodiscard]] Eigen::Index starts_in(std::size_t part) const;

 private:
  struct Piece {
    Eigen::Index first = 0;  // Sample
    Eigen::Index size = 0;
    Eigen::RowVectorXd start;
    Eigen::MatrixXd moves;  // Of its residuals, by each state of the start.
    Eigen::MatrixXd gain;   // From its residuals to the change of start that would best remove them.
  };
  struct Run {
    std::vector<Piece> pieces;
    Eigen::RowVectorXd spread;  // Of each state.
  };

  [[nodiscard]] ensemble::Outputs simulate(const Matcher::Part& part, const Piece& piece,
                                           const Eigen::MatrixXd& parameters, const Eigen::MatrixXd& starts,
                                           const ensemble::Replay* replay, std::uint32_t draw = 0) const;
  [[nodiscard]] Eigen::MatrixXd misses(const Matcher::Part& part, const Piece& piece,
                                       const ensemble::Outputs& model,
                                       const std::vector<Eigen::MatrixXd>& bench,
                                       std::span<const Eigen::Index> rows) const;
  [[nodiscard]] Eigen::MatrixXd logged_states(const Matcher::Part& part, const ensemble::Rows& rows) const;
  void refit_start(const Matcher::Part& part, const Run& run, Piece& piece, const ensemble::Rows& rows,
                   const std::vector<Eigen::MatrixXd>& bench, const ensemble::Replay* replay,
                   const Eigen::VectorXd& noise) const;

  const Matcher& matcher_;
  int threads_;
  std::size_t matches_;
  ensemble::Simulator simulator_;  // Its probes are the matches, then the states.
  ensemble::Recorded states_;
  std::vector<Run> runs_;  // One for each of the matcher's parts.
};

}  // namespace uq::study
