#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "uq/error.hpp"

// Points and differences of an affine unit (Celsius, Fahrenheit). If the zero of the scale were moved by one
// degree, a point would move by 1 and a difference by 0. Call that an expression's weight. It is linear in
// the weights of the temperatures that the expression is made of, so a weighted mean of points has weight 1,
// and the sum of two has weight 2, which is neither. Each use of an expression constrains its weight, and the
// weights of values in kelvin and of Celsius literals are found from these constraints by propagation.
//
// Arithmetic in kelvin is right whatever the weights are. So a constraint that cannot be met is an error only
// if something in it is written in an affine unit.
namespace uq::spec {

enum class Affine { difference, point };

// Sizes in kelvin. They never overrule a use, and never take an offset from an answer: where uses leave a
// choice, they decide only between keeping it and refusing.
// Taking less than this from a temperature is taking a difference: no one works in Celsius so near to 0 K.
inline constexpr double surely_small = 50;
// A value above this (-73 degC) is not taken for a difference on a mere likelihood, nor one below for a
// point.
inline constexpr double surely_large = 200;
inline constexpr double ice_point = 273.15;

/// A temperature whose kind is to be found.
struct Temperature {
  enum class Source {
    stated,    // A value or a variable, which is a point unless its use says otherwise.
    computed,  // A product of other things, such as power * resistance, which might be anything.
    literal,   // An affine literal or channel, which loses its offset if it is a difference.
    constant,  // An affine parameter, which is always a point.
  };
  Source source = Source::stated;
  std::string name;
  double offset = 0;             // Of the unit that it is written in.
  std::optional<double> kelvin;  // Its value as a point, if that is known.
  std::optional<Affine> kind;
  bool is_certain = false;  // Its kind was known before any use.
  bool is_guessed = false;  // It is taken for a difference only because it is small.

  /// Its value as it is written, in kelvin-sized degrees from the zero of its scale. 0 if that is not known.
  [[nodiscard]] double reading() const { return kelvin.value_or(offset) - offset; }
  /// Whether it is 0 degC or 0 degF, or freezing on any scale: where readings count from.
  [[nodiscard]] bool is_origin() const;
};

/// An expression's weight, by those of its temperatures.
struct Weight {
  /// A point times a variable ratio, as in T * (p2 / p1)^0.286, is a point again, though its exact weight is
  /// the ratio. The `nominal` share leaves such ratios out.
  struct Share {
    double exact = 1;
    double nominal = 1;
    /// A multiple was subtracted. In T - ratio * T0, that may be a point or a step, so the rest may be
    /// either.
    bool is_unsure = false;

    [[nodiscard]] bool is_multiple() const { return exact != nominal; }
  };
  std::map<int, Share> shares;

  void add(const Weight& other, double sign);
  /// Adds a term of a sum of temperatures. Multiples of one temperature are collected, so that T + x * T
  /// weighs as T * (1 + x) does. But whatever has all of T taken from it leaves a difference, and if the term
  /// `may_be_point`, so may taking it from T.
  void collect(const Weight& term, double sign, bool may_be_point);
  /// If it is a weighted mean, its ratios are no longer left out.
  void note_mean();
  /// The exact weight if all of its temperatures are points.
  [[nodiscard]] double total() const;
  /// Whether that is 0, as for a - b.
  [[nodiscard]] bool cancels() const;
  /// Its temperature, if it has just one.
  [[nodiscard]] std::optional<int> sole() const;
  [[nodiscard]] bool empty() const { return shares.empty(); }
};

/// Where an expression stands, for messages.
struct Site {
  Location where;
  std::string what;
};

class AffineSolver {
 public:
  struct Constraint {
    enum class Is {
      either,   // A point or a difference.
      alike,    // Of the same kind as `other`.
      follows,  // The same, but it is only worked out from `other`, so nothing is assumed or refused for it.
      difference,
      point,
      signed_difference,  // A difference, since it is set against a bare 0, which as a point is absolute
                          // zero.
      reading,            // A difference from freezing, since 273.15 K is added to it.
      per_degree,         // A difference, since a coefficient per degree multiplies it.
    };
    /// A constraint that is not `required` is used if it can be met, after all stronger ones. The last
    /// three kinds are also enforced then, but only on what is affine.
    enum class Strength { required, likely, weak };
    Is is;
    Weight weight;
    Site site;
    Strength strength = Strength::required;
    Weight other;
    double factor = 1;  // For `either`: it may also be a point once it is multiplied by this.

    [[nodiscard]] std::vector<int> temperatures() const;
  };

  /// A use of an affine temperature that is refused, once kinds are settled, if it leaves its meaning open.
  struct Suspect {
    enum class Is {
      factor,     // It multiplies or divides `other`, a difference, and nothing else shows it to be a point.
      heat,       // A heat capacity multiplies it, and nothing else shows it to be a point.
      sloped,     // It is a point that a coefficient per kelvin multiplies.
      reference,  // It is a point, and divides a difference from itself.
      shift,      // It is added to the point `other` in a factor, as a formula for Celsius readings would.
      degrees,    // It is in `other`, which is shown in a unit such as degC*h and is no difference.
    };
    Is is;
    int temperature;
    Site site;
    Weight other;
  };

  Weight add(Temperature temperature);
  void constrain(Constraint constraint);
  void suspect(Suspect suspect) { suspects_.push_back(std::move(suspect)); }
  /// It is not to be taken for a point unless a use shows that it is one.
  void distrust(int temperature) { temperatures_[temperature].source = Temperature::Source::computed; }
  /// `number` is the part of `factor` that is written in figures.
  void scale(Weight& weight, double factor, double number) const;

  /// Draws what follows from the constraints so far.
  void propagate();
  /// Also settles every affine literal, and refuses what cannot be met or is in doubt.
  void solve();
  /// The kind of something that is to be shown in the affine unit of that `offset`. It settles what it must,
  /// or refuses.
  Affine shown(const Weight& weight, double offset, const Site& site);

  /// Nothing if it is neither kind, or not yet settled.
  [[nodiscard]] std::optional<Affine> kind(const Weight& weight) const;
  /// Its value, if those of all its temperatures are known.
  [[nodiscard]] std::optional<double> kelvin(const Weight& weight) const;
  /// Whether it is compared with, or given, something affine.
  [[nodiscard]] bool meets_affine(int temperature) const;
  [[nodiscard]] const Temperature& operator[](int temperature) const { return temperatures_[temperature]; }

 private:
  /// Each way of settling `open` that meets a constraint. Bit i is set if open[i] is a point.
  struct Ways {
    std::vector<int> open;
    std::vector<unsigned> ways;
  };

  [[nodiscard]] std::vector<int> unsettled(const Weight& weight) const;
  [[nodiscard]] Weight::Share sum(const Weight& weight) const;
  [[nodiscard]] bool is_unsure(const Weight& weight) const;
  [[nodiscard]] bool has_affine(const Weight& weight) const;
  [[nodiscard]] bool holds(const Constraint& constraint, bool allow_sums) const;
  std::optional<Ways> ways_to_meet(const Constraint& constraint, bool allow_sums);
  void apply(const Constraint& constraint);
  void settle(int temperature, Affine kind);
  void assume(const Weight& weight, const Site& site, bool may_be_cold);
  void assume_literal(int literal);
  void assume_compared(const Constraint& constraint);
  void check(const Constraint& constraint);
  void check(const Suspect& suspect) const;
  void check_scales(const Weight& weight, const Site& site) const;
  void check_drop(const Weight& weight, double offset, const Site& site) const;
  void check_differences(const std::vector<int>& temperatures, const Site& site) const;
  [[noreturn]] void refuse(const Constraint& constraint);
  [[noreturn]] void doubt(int temperature, const Site& site) const;
  [[noreturn]] void doubt_drop(int temperature, const Site& site) const;
  [[noreturn]] static void doubt_multiple(const Site& site);
  [[noreturn]] void refuse(const Suspect& suspect) const;

  std::vector<Temperature> temperatures_;
  std::vector<Constraint> constraints_;
  std::vector<std::vector<int>> uses_;  // The constraints that each temperature stands in.
  std::vector<Suspect> suspects_;
  std::set<int> assumed_;  // The literals that are points only because no use said otherwise.
  std::set<std::pair<Constraint::Strength, int>> pending_;
};

}  // namespace uq::spec
