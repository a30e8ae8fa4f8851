#pragma once

#include <deque>

#include "spec/kinds/term_reader.hpp"

namespace uq::spec {

/// Reads expressions, and once their kinds are settled, takes the offset from each literal that is a
/// difference.
class Rewriter {
 public:
  explicit Rewriter(Kinds& kinds) : kinds_(kinds) {}

  Term read(Expression& source, const std::map<std::string, Term>* first = nullptr) {
    std::optional<expr::Syntax> syntax = parsed(source);
    return syntax ? read(source, std::move(*syntax), first) : Term{};
  }

  Term read(Expression& source, expr::Syntax syntax, const std::map<std::string, Term>* first) {
    Read& read = reads_.emplace_back(Read{&source, std::move(syntax)});
    Term term = TermReader(kinds_, source, read.literals, first)(read.syntax);
    if (read.literals.empty()) reads_.pop_back();
    return term;
  }

  void finish() {
    kinds_.solver.solve();
    for (Read& read : reads_) {
      std::erase_if(read.literals, [&](const AffineLiteral& literal) {
        return kinds_.solver[literal.temperature].kind != Affine::difference;
      });
      for (const AffineLiteral& literal : read.literals) {
        literal.syntax->value *= units::find_unit(literal.syntax->name)->scale;
        literal.syntax->name = "K";
      }
      if (!read.literals.empty()) read.source->derived = std::move(read.syntax);
    }
    reads_.clear();
  }

  /// Nothing if it is malformed, which `model` will say in its turn.
  static std::optional<expr::Syntax> parsed(const Expression& source) {
    try {
      return source.syntax();
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

 private:
  struct Read {
    Expression* source;
    expr::Syntax syntax;
    std::vector<AffineLiteral> literals;  // They point into `syntax`, so a `Read` must stay where it is.
  };
  Kinds& kinds_;
  std::deque<Read> reads_;
};

}  // namespace uq::spec
