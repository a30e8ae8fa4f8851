#pragma once

#include "spec/kinds/terms.hpp"
#include "spec/model.hpp"

// Reads expressions for their kinds: what each says about temperatures goes to an `AffineSolver`, and turns
// are checked on the way.
namespace uq::spec {

/// A number of a syntax tree that is in an affine unit.
struct AffineLiteral {
  int temperature;
  expr::Syntax* syntax;
};

class TermReader {
 public:
  /// `first` holds names that hide the model's variables, except inside at() and its kin.
  TermReader(Kinds& kinds, const Expression& source, std::vector<AffineLiteral>& literals,
             const std::map<std::string, Term>* first)
      : kinds_(kinds), source_(source), literals_(literals), first_(first) {}

  Term operator()(expr::Syntax& syntax);

 private:
  struct Factor {
    Term term;
    double power;  // 1 or -1
  };

  Term literal(expr::Syntax& number, double sign, const expr::Syntax& whole);
  [[nodiscard]] Term named(const std::string& name) const;
  Term sum(expr::Syntax& syntax);
  Term comparison(expr::Syntax& syntax);
  Term logic(expr::Syntax& syntax);
  Term product(const std::vector<Factor>& factors, const expr::Syntax& syntax);
  void constrain_factor(const std::vector<Factor>& factors, const Factor& factor, const expr::Syntax& syntax);
  void suspect_shift(const std::vector<Factor>& factors, const Factor& factor, const expr::Syntax& syntax);
  void note_ratio(const std::vector<Factor>& factors, Term& result) const;
  [[nodiscard]] static Coefficient coefficient_of(const std::vector<Factor>& factors, const Term& result);
  [[nodiscard]] bool is_absolute(const std::vector<Factor>& factors, const Term& result) const;
  void weigh_product(const std::vector<Factor>& factors, const expr::Syntax& syntax, Term& result);
  void anchor(const Term& term, const expr::Syntax& syntax);
  bool suspect_drop(const Term& term, const expr::Syntax& syntax);
  Term power(const Term& base, double exponent, const expr::Syntax& syntax);
  Term call(expr::Syntax& syntax);
  Term reading(expr::Syntax& syntax);
  Term choice(std::vector<Term> options, const expr::Syntax& syntax);
  Weight computed(const Term& term, const expr::Syntax& syntax, Temperature::Source source);
  [[nodiscard]] std::string text(const expr::Syntax& syntax) const;
  [[nodiscard]] Site site(const expr::Syntax& syntax) const;

  Kinds& kinds_;
  const Expression& source_;
  std::vector<AffineLiteral>& literals_;
  const std::map<std::string, Term>* first_;
};

}  // namespace uq::spec
