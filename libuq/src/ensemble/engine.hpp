#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "ensemble/course.hpp"
#include "ensemble/job.hpp"
#include "model/system.hpp"
#include "sim/frame.hpp"

namespace uq::sim {
class Program;
enum class Falls;
}  // namespace uq::sim

namespace uq::ensemble {

/// Makes the runs of one system, on threads. Every run begins with the first of some methods, and goes on
/// with another where it finds that one unsuited. Each is compiled when first needed. Safe to share.
class Engine {
 public:
  Engine(std::function<model::System()> lower, std::vector<sim::Method> methods, double fixed_step);
  ~Engine();

  /// Gives `outputs` room for so many runs of a job.
  void shape(Outputs& outputs, Eigen::Index runs, const Job& job) const;

  /// Fills in the rows of each batch's outputs. The effort goes to the first.
  void run(const Job& job) const;

  /// Whether runs like one that has `finished` should begin with the stiff method.
  [[nodiscard]] bool suits_stiff_beginning(const Course& finished, const Job& job) const;

 private:
  [[nodiscard]] const sim::Program& program(const Course& course, const Job& job) const;
  [[nodiscard]] sim::StiffCost stiff_cost(const sim::Program& program) const;

  std::function<model::System()> lower_;
  std::vector<sim::Method> methods_;
  double fixed_step_;
  mutable std::mutex mutex_;
  mutable std::map<std::tuple<sim::Method, sim::Falls, bool>, std::unique_ptr<const sim::Program>> programs_;
  mutable std::optional<sim::StiffCost> stiff_cost_;
};

}  // namespace uq::ensemble
