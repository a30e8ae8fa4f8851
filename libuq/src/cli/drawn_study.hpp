#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/common.hpp"
#include "text/shell.hpp"

// What the commands `sensitivity` and `risk` have in common.
namespace uq::cli {

struct DrawnArguments {
  StudyArguments study;
  std::string setup;
};

inline Action declare_drawn_study(CLI::App& parser, int (*act)(const DrawnArguments&)) {
  const auto arguments = std::make_shared<DrawnArguments>();
  add_study_options(parser, arguments->study);
  parser.add_option("--setup", arguments->setup, "Default: the first")->type_name("NAME");
  add_output_options(parser, arguments->study);
  return [arguments, act] { return act(*arguments); };
}

inline results::Provenance provenance_in_setup(const Session& session, const DrawnArguments& arguments) {
  results::Provenance provenance = session.provenance;
  if (!arguments.setup.empty()) provenance.command += " --setup " + text::shell_word(arguments.setup);
  return provenance;
}

/// Stores each column under `group`, by its name.
template <typename Named>
void store_columns(store::ResultsFile& file, std::vector<std::string> group, const std::vector<Named>& names,
                   const Eigen::MatrixXd& values) {
  group.emplace_back();
  for (Eigen::Index i = 0; i < values.cols(); ++i) {
    group.back() = names[i].name;
    file.add_array(group, values.col(i), names[i].display.si);
  }
}

}  // namespace uq::cli
