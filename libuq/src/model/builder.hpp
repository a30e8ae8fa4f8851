#pragma once

#include <map>
#include <set>

#include "model/lower.hpp"
#include "model/translate.hpp"

namespace uq::model {

/// The dimensions of held values that start as a bare 0, as their events give them.
using Inferred = std::map<std::string, units::Dimension>;

/// One pass of `lower` over a model. Its parts are in lower.cpp, events.cpp and measures.cpp.
class Builder {
 public:
  Builder(const spec::Model& model, const LowerOptions& options, Inferred& inferred)
      : model_(model), options_(options), inferred_(inferred) {}

  System build() &&;

 private:
  void declare(const std::string& name, Value value, const Location& where);
  void declare_parameters();
  void declare_states();
  void declare_held();
  void define_signals();
  void define_states();
  void define_probes();

  void define_events();
  void define_clock(const spec::Event& source, Event& event);
  void define_update(const spec::Expression& line, Event& event);
  Value noise(const expr::Syntax& call, Translator& translate, const std::string& target, const Event& event);
  Value history(const expr::Syntax& call, Translator& translate, Event& event);
  Expr replayed_value(const std::string& name, Expr sample);
  void define_replay();
  Expr add_held(expr::Pace pace);

  void define_marks();
  int find_mark(const std::string& name, const Location& where) const;
  void define_measures();
  Scope measure_scope(const std::string& own_name);
  std::optional<Value> gather(const expr::Syntax& call, Translator& translate);
  Expr reading(Reading::Kind kind, int from, int to, Expr is, bool stands_in = false);

  /// Where the model's own variables and signals are meant.
  Scope variables();
  Translator translator(const spec::Expression& source, Scope scope) {
    if (graph_.size() > most_nodes) refuse_size(source.where);
    return {graph_, check_, source, std::move(scope)};
  }
  [[noreturn]] static void refuse_size(const Location& where);
  [[nodiscard]] std::vector<std::string> known_names() const;

  const spec::Model& model_;
  const LowerOptions& options_;
  Inferred& inferred_;
  System system_;
  expr::Graph& graph_ = *system_.graph;
  DimensionCheck check_;
  std::map<std::string, Value> measures_;  // Those defined so far.
  std::set<std::string> settable_;
  std::map<std::string, std::vector<Expr>> replayed_terms_;  // Of each polynomial, from the constant up.
  Expr replayed_at_;  // The time of the last row, if any replayed value moves.
  std::map<std::string, int> marks_;
  std::map<std::array<int, 4>, Expr> readings_;
  Origin measure_;  // The one being defined.
};

}  // namespace uq::model
