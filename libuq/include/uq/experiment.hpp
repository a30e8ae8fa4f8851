#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "uq/table.hpp"

namespace uq {

/// A simulator of your own. `parameters` has a row for each run and a column for each parameter. Fill the
/// same rows of `outputs`, which arrive as NaN. One study makes one call at a time, with many rows.
using ModelFunction = std::function<void(const Table& parameters, Table& outputs)>;

/// A model with its margins, and what to ask of it. Immutable, cheap to copy, and safe to share between
/// threads. Whatever makes one throws `InputError` for a mistake in the TOML.
class Experiment {
 public:
  [[nodiscard]] static Experiment load(const std::filesystem::path& file);

  /// As if `toml` were the contents of `file`, which need not exist. Paths in it start from that file's
  /// folder.
  [[nodiscard]] static Experiment parse(std::string_view toml,
                                        const std::filesystem::path& file = "experiment.toml");

  /// With more TOML laid over it, by the rules of `model =`.
  [[nodiscard]] Experiment with(std::string_view toml) const;

  /// With a function in place of equations. Each of its `outputs` is a measure, which requirements and other
  /// measures may name.
  [[nodiscard]] Experiment with_model(std::vector<std::string> outputs, ModelFunction function) const;

  struct Loaded;
  /// For the library's own use.
  [[nodiscard]] const Loaded& loaded() const { return *loaded_; }

 private:
  explicit Experiment(Loaded loaded);
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace uq
