#include "spec/kinds/affine.hpp"

#include <algorithm>
#include <cmath>

namespace uq::spec {
namespace {

using Is = AffineSolver::Constraint::Is;
using Strength = AffineSolver::Constraint::Strength;

constexpr double weight_rounding = 1e-9;
constexpr std::size_t most_open =
    8;  // A constraint with more unsettled temperatures waits: 2^n ways are tried.

bool is_large(const Temperature& temperature) {
  return temperature.source != Temperature::Source::literal && temperature.kelvin.value_or(0) >= surely_large;
}

bool is_small(const Temperature& temperature) {
  return std::abs(temperature.kelvin.value_or(surely_small)) < surely_small;
}

std::optional<Affine> kind_of_weight(double weight) {
  if (std::abs(weight - 1) < weight_rounding) return Affine::point;
  if (std::abs(weight) < weight_rounding) return Affine::difference;
  return std::nullopt;
}

double size_of(const Weight& weight) {
  double size = 0;
  for (const auto& [index, share] : weight.shares) size += std::abs(share.exact);
  return size;
}

}  // namespace

bool Temperature::is_origin() const {
  return kelvin && (*kelvin == offset || std::abs(*kelvin - ice_point) < weight_rounding);
}

void Weight::add(const Weight& other, double sign) {
  for (const auto& [index, share] : other.shares) {
    Share& own = shares.try_emplace(index, Share{0, 0}).first->second;
    own.exact += sign * share.exact;
    own.nominal += sign * share.nominal;
    own.is_unsure = own.is_unsure || share.is_unsure;
    if (own.exact == 0 && own.nominal == 0) shares.erase(index);
  }
}

void Weight::collect(const Weight& term, double sign, bool may_be_point) {
  const Weight before = *this;
  add(term, sign);
  if (term.cancels()) return;
  for (const auto& [index, share] : term.shares) {
    const auto found = shares.find(index);
    if (found == shares.end() || share.nominal == 0) continue;
    Share& own = found->second;
    const Share added{sign * share.exact, sign * share.nominal};
    const auto earlier = before.shares.find(index);
    if (earlier == before.shares.end() || earlier->second.nominal == 0 || before.cancels()) {
      own.is_unsure = own.is_unsure || (added.nominal < 0 && added.is_multiple());
      continue;
    }
    const Share& first = earlier->second;
    const Share& lesser = first.nominal < added.nominal ? first : added;
    const bool is_taken = first.nominal * added.nominal < 0;
    if (!(first.is_multiple() || added.is_multiple()) || (is_taken && !lesser.is_multiple())) continue;
    own.is_unsure = is_taken && (may_be_point || own.exact <= 0);
    own.nominal = own.is_unsure ? 0 : std::copysign(1.0, is_taken ? 1 : first.nominal);
  }
}

void Weight::note_mean() {
  if (kind_of_weight(total()) != Affine::point) return;
  for (auto& [index, share] : shares) share = {share.exact, share.exact};
}

std::optional<int> Weight::sole() const {
  return shares.size() == 1 ? std::optional(shares.begin()->first) : std::nullopt;
}

double Weight::total() const {
  double total = 0;
  for (const auto& [index, share] : shares) total += share.exact;
  return total;
}

bool Weight::cancels() const { return std::abs(total()) <= weight_rounding * size_of(*this); }

std::vector<int> AffineSolver::Constraint::temperatures() const {
  std::vector<int> all;
  all.reserve(weight.shares.size() + other.shares.size());
  for (const auto& [index, share] : weight.shares) all.push_back(index);
  for (const auto& [index, share] : other.shares) {
    if (!weight.shares.contains(index)) all.push_back(index);
  }
  return all;
}

Weight AffineSolver::add(Temperature temperature) {
  if (temperature.source == Temperature::Source::constant) temperature.kind = Affine::point;
  if (temperature.source == Temperature::Source::stated && temperature.offset == 0 &&
      temperature.kelvin.value_or(0) < 0)
    temperature.kind = Affine::difference;  // No point lies below absolute zero.
  temperature.is_certain = temperature.kind.has_value();
  temperatures_.push_back(std::move(temperature));
  uses_.emplace_back();
  Weight weight;
  weight.shares.emplace(static_cast<int>(uses_.size()) - 1, Weight::Share{});
  return weight;
}

void AffineSolver::constrain(Constraint constraint) {
  const auto place = static_cast<int>(constraints_.size());
  for (const int index : constraint.temperatures()) uses_[index].push_back(place);
  pending_.emplace(constraint.strength, place);
  constraints_.push_back(std::move(constraint));
}

void AffineSolver::scale(Weight& weight, double factor, double number) const {
  // 0.9 times a value in kelvin is plain enough. Of one in Celsius, it may be meant of the reading.
  for (auto& [index, share] : weight.shares) {
    share.exact *= factor;
    share.nominal *= temperatures_[index].offset != 0 ? number : std::copysign(1.0, number);
  }
  weight.note_mean();
}

std::vector<int> AffineSolver::unsettled(const Weight& weight) const {
  std::vector<int> open;
  for (const auto& [index, share] : weight.shares) {
    if (!temperatures_[index].kind) open.push_back(index);
  }
  return open;
}

Weight::Share AffineSolver::sum(const Weight& weight) const {
  Weight::Share sum{0, 0};
  for (const auto& [index, share] : weight.shares) {
    if (temperatures_[index].kind != Affine::point) continue;
    sum.exact += share.exact;
    sum.nominal += share.nominal;
    sum.is_unsure = sum.is_unsure || share.is_unsure;
  }
  return sum;
}

bool AffineSolver::is_unsure(const Weight& weight) const {
  const auto [exact, nominal, unsure] = sum(weight);
  return unsure && !kind_of_weight(exact) && kind_of_weight(nominal) == Affine::difference &&
         unsettled(weight).empty();
}

std::optional<Affine> AffineSolver::kind(const Weight& weight) const {
  if (!unsettled(weight).empty() || is_unsure(weight)) return std::nullopt;
  const Weight::Share total = sum(weight);
  const std::optional<Affine> exactly = kind_of_weight(total.exact);
  return exactly ? exactly : kind_of_weight(total.nominal);
}

std::optional<double> AffineSolver::kelvin(const Weight& weight) const {
  double value = 0;
  for (const auto& [index, share] : weight.shares) {
    if (!temperatures_[index].kelvin) return std::nullopt;
    value += share.exact * *temperatures_[index].kelvin;
  }
  return value;
}

bool AffineSolver::has_affine(const Weight& weight) const {
  return std::ranges::any_of(weight.shares,
                             [&](const auto& entry) { return temperatures_[entry.first].offset != 0; });
}

bool AffineSolver::meets_affine(int temperature) const {
  return std::ranges::any_of(uses_[temperature], [&](int place) {
    const Constraint& constraint = constraints_[place];
    return constraint.is == Is::alike && (has_affine(constraint.weight) || has_affine(constraint.other));
  });
}

bool AffineSolver::holds(const Constraint& constraint, bool allow_sums) const {
  const std::optional<Affine> own = kind(constraint.weight);
  const double exact = sum(constraint.weight).exact;
  if (constraint.is != Is::per_degree && is_unsure(constraint.weight))
    return constraint.is != Is::alike || kind(constraint.other) || is_unsure(constraint.other);
  if (own && is_unsure(constraint.other)) return true;
  switch (constraint.is) {
    case Is::either:
      return own || kind_of_weight(exact * constraint.factor) == Affine::point;
    case Is::alike:
      // In a + b > 2 * limit, the scale's zero cancels.
      return (own && own == kind(constraint.other)) ||
             (allow_sums && std::abs(exact - sum(constraint.other).exact) < weight_rounding);
    case Is::follows:
      return own && own == kind(constraint.other);
    case Is::difference:
    case Is::signed_difference:
    case Is::reading:
      return own == Affine::difference;
    case Is::point:
      return own == Affine::point;
    case Is::per_degree:
      break;
  }
  return std::abs(exact) <= weight_rounding * size_of(constraint.weight);
}

std::optional<AffineSolver::Ways> AffineSolver::ways_to_meet(const Constraint& constraint, bool allow_sums) {
  Ways found{.open = constraint.temperatures()};
  std::erase_if(found.open, [&](int index) { return temperatures_[index].kind.has_value(); });
  if (found.open.size() > most_open) return std::nullopt;
  for (unsigned way = 0; way < 1U << found.open.size(); ++way) {
    for (std::size_t i = 0; i < found.open.size(); ++i)
      temperatures_[found.open[i]].kind = ((way >> i) & 1U) != 0 ? Affine::point : Affine::difference;
    if (holds(constraint, allow_sums)) found.ways.push_back(way);
  }
  for (const int index : found.open) temperatures_[index].kind.reset();
  return found;
}

void AffineSolver::settle(int temperature, Affine kind) {
  temperatures_[temperature].kind = kind;
  for (const int place : uses_[temperature]) pending_.emplace(constraints_[place].strength, place);
}

void AffineSolver::apply(const Constraint& constraint) {
  const std::optional<Ways> found = ways_to_meet(constraint, false);
  if (!found || found->ways.empty()) return;
  for (std::size_t i = 0; i < found->open.size(); ++i) {
    const auto points =
        std::ranges::count_if(found->ways, [&](unsigned way) { return ((way >> i) & 1U) != 0; });
    const Temperature& temperature = temperatures_[found->open[i]];
    if (points == 0 && (constraint.strength == Strength::required || !is_large(temperature)))
      settle(found->open[i], Affine::difference);
    // That power * resistance is compared with a point is as likely a mistake as a sign that it is one.
    const bool unproven = temperature.source == Temperature::Source::computed && constraint.is == Is::alike;
    if (points == std::ssize(found->ways) && !unproven) settle(found->open[i], Affine::point);
  }
}

void AffineSolver::propagate() {
  while (!pending_.empty()) apply(constraints_[pending_.extract(pending_.begin()).value().second]);
}

/// Settles the values in kelvin that no use has settled, as far as the kind of `weight` hangs on them.
void AffineSolver::assume(const Weight& weight, const Site& site, bool may_be_cold) {
  const auto take = [&](int index, Affine kind) {
    if (!temperatures_[index].kind) settle(index, kind);
    propagate();
  };
  const auto is_added = [&](int index) { return weight.shares.at(index).exact > 0; };
  const bool is_mean =
      kind_of_weight(weight.total()) == Affine::point &&
      std::ranges::all_of(weight.shares, [](const auto& entry) { return entry.second.exact > 0; });
  std::vector<int> open = unsettled(weight);
  std::ranges::stable_sort(open, std::greater(),
                           [&](int index) { return temperatures_[index].kelvin.value_or(surely_large); });
  for (const int index : open) {
    const Temperature& temperature = temperatures_[index];
    const bool is_warm = !temperature.kelvin || is_large(temperature) || (may_be_cold && is_mean);
    if (temperature.source != Temperature::Source::stated || !is_added(index) || !is_warm) continue;
    if (is_mean || sum(weight).exact == 0) take(index, Affine::point);
  }
  for (const int index : open) {
    Temperature& temperature = temperatures_[index];
    if (temperature.kind) {
      // In a + b, it is the smaller, but not so small that it could not be the point.
      temperature.is_guessed =
          temperature.kind == Affine::difference && temperature.kelvin && !is_small(temperature);
      continue;
    }
    const bool is_step = is_added(index) || is_small(temperature) ||
                         (temperature.source == Temperature::Source::computed && !is_large(temperature));
    if (sum(weight).exact <= 0 || !is_step) doubt(index, site);
    temperature.is_guessed = !is_added(index) && temperature.source == Temperature::Source::stated;
    take(index, Affine::difference);
  }
}

void AffineSolver::assume_compared(const Constraint& constraint) {
  if (constraint.is != Is::alike) return;
  for (const auto& [side, other] :
       {std::pair(&constraint.weight, &constraint.other), std::pair(&constraint.other, &constraint.weight)}) {
    const auto is_literal = [&](int index) {
      return temperatures_[index].source == Temperature::Source::literal;
    };
    if (!has_affine(*other) || std::ranges::any_of(unsettled(*side), is_literal)) continue;
    assume(*side, constraint.site, kelvin(*other).value_or(surely_large) < surely_large);
  }
}

/// An affine literal is a point unless its use says otherwise. In "300 K" + 5[degC], either could be the
/// point.
void AffineSolver::assume_literal(int literal) {
  // Nobody adds a difference of 0[degC].
  const bool is_freezing = temperatures_[literal].kelvin == temperatures_[literal].offset;
  std::vector<std::pair<int, int>> large;  // Each with the constraint in which it meets the literal.
  for (const int place : uses_[literal]) {
    for (const int index : constraints_[place].temperatures()) {
      const Temperature& other = temperatures_[index];
      if (other.source == Temperature::Source::stated && !other.kind && is_large(other) && !is_freezing)
        large.emplace_back(index, place);
    }
  }
  assumed_.insert(literal);
  settle(literal, Affine::point);
  propagate();
  for (const auto& [index, place] : large) {
    if (temperatures_[index].kind == Affine::difference) doubt(index, constraints_[place].site);
  }
}

void AffineSolver::solve() {
  propagate();
  for (const Constraint& constraint : constraints_) check(constraint);
  for (const Constraint& constraint : constraints_) assume_compared(constraint);
  // In 5[degC] * sin(w * t) + 20[degC], the one that stands alone is the point.
  for (const bool scaled_too : {false, true}) {
    for (int index = 0; index < std::ssize(temperatures_); ++index) {
      if (temperatures_[index].source != Temperature::Source::literal || temperatures_[index].kind) continue;
      const bool scaled = std::ranges::any_of(uses_[index], [&](int place) {
        const Constraint& use = constraints_[place];
        const Weight& side = use.weight.shares.contains(index) ? use.weight : use.other;
        return std::abs(side.shares.at(index).exact) != 1;
      });
      if (scaled_too || !scaled) assume_literal(index);
    }
  }
  for (const Constraint& constraint : constraints_) {
    assume_compared(constraint);
    check(constraint);
  }
  for (const Suspect& suspect : suspects_) check(suspect);
}

Affine AffineSolver::shown(const Weight& weight, double offset, const Site& site) {
  assume(weight, site, true);
  if (is_unsure(weight)) doubt_multiple(site);
  check_drop(weight, offset, site);
  check_differences(Constraint{.weight = weight}.temperatures(), site);
  if (const std::optional<Affine> found = kind(weight)) return *found;
  refuse({.is = Is::either, .weight = weight, .site = site});
}

void AffineSolver::check(const Constraint& constraint) {
  const bool is_hint = constraint.is == Is::either || constraint.is == Is::follows ||
                       constraint.is == Is::difference || constraint.is == Is::point;
  if (is_hint && constraint.strength != Strength::required) return;
  if (!has_affine(constraint.weight) && !has_affine(constraint.other)) return;
  const std::optional<Ways> found = ways_to_meet(constraint, true);
  if (found && found->ways.empty()) refuse(constraint);

  check_scales(constraint.weight, constraint.site);
  check_scales(constraint.other, constraint.site);

  if (constraint.is != Is::alike) return;
  const auto is_open = [&](const auto& entry) {
    const Temperature& temperature = temperatures_[entry.first];
    return temperature.source == Temperature::Source::literal && assumed_.contains(entry.first);
  };
  if ((is_unsure(constraint.weight) && std::ranges::any_of(constraint.other.shares, is_open)) ||
      (is_unsure(constraint.other) && std::ranges::any_of(constraint.weight.shares, is_open)))
    doubt_multiple(constraint.site);
  check_differences(constraint.temperatures(), constraint.site);
  for (const auto& [side, other] :
       {std::pair(&constraint.weight, &constraint.other), std::pair(&constraint.other, &constraint.weight)}) {
    const std::optional<int> limit = other->sole();
    if (limit && temperatures_[*limit].source == Temperature::Source::literal)
      check_drop(*side, temperatures_[*limit].offset, constraint.site);
  }
}

/// T - 5[degC] reads the same in Celsius whichever kind the literal is. On another scale it does not.
void AffineSolver::check_drop(const Weight& weight, double offset, const Site& site) const {
  if (kind(weight) != Affine::difference) return;
  for (const auto& [index, share] : weight.shares) {
    const Temperature& drop = temperatures_[index];
    if (share.exact < 0 && assumed_.contains(index) && drop.offset != offset && drop.reading() > 0 &&
        !drop.is_origin())
      doubt_drop(index, site);
  }
}

/// In T < 0.9 * 100[degC], the literal can be a difference only because all that it meets is made one too. An
/// offset is not dropped on such grounds if a value looks like a temperature, or is a difference by a guess.
void AffineSolver::check_differences(const std::vector<int>& temperatures, const Site& site) const {
  const auto is_difference = [&](int index) { return temperatures_[index].kind == Affine::difference; };
  if (!std::ranges::all_of(temperatures, is_difference)) return;
  for (const int index : temperatures) {
    const Temperature& temperature = temperatures_[index];
    if (temperature.source != Temperature::Source::stated || temperature.is_certain) continue;
    if (is_large(temperature) || temperature.is_guessed) doubt(index, site);
  }
}

/// On one scale, a sum is the same whichever term is the point. In 68[degF] + band, with a band in Celsius,
/// it is not, and the larger term is no sure difference.
void AffineSolver::check_scales(const Weight& weight, const Site& site) const {
  for (const auto& [index, share] : weight.shares) {
    const Temperature& step = temperatures_[index];
    if (step.source != Temperature::Source::literal || step.kind != Affine::difference || share.exact < 0)
      continue;
    for (const auto& [other, other_share] : weight.shares) {
      const Temperature& point = temperatures_[other];
      if (point.source == Temperature::Source::stated || point.kind != Affine::point || point.offset == 0 ||
          point.offset == step.offset || other_share.exact != share.exact || !point.kelvin)
        continue;
      if (!step.kelvin || std::abs(step.reading()) > std::abs(point.reading())) doubt(other, site);
    }
  }
}

void AffineSolver::check(const Suspect& suspect) const {
  const Temperature& temperature = temperatures_[suspect.temperature];
  const bool is_anchored = std::ranges::any_of(uses_[suspect.temperature], [&](int place) {
    return constraints_[place].temperatures().size() > 1 || constraints_[place].is == Is::point;
  });
  const bool is_literal = temperature.source == Temperature::Source::literal;
  const bool is_unproven = is_literal ? assumed_.contains(suspect.temperature)
                                      : temperature.source == Temperature::Source::constant && !is_anchored;
  switch (suspect.is) {
    case Suspect::Is::factor:
      if (is_unproven && (suspect.other.cancels() || kind(suspect.other) == Affine::difference))
        refuse(suspect);
      break;
    case Suspect::Is::heat:
      if (is_unproven) refuse(suspect);
      break;
    case Suspect::Is::sloped:
    case Suspect::Is::reference:
      if (temperature.offset != 0 && temperature.kind == Affine::point) refuse(suspect);
      break;
    case Suspect::Is::degrees:
      if (temperature.kind == Affine::point && unsettled(suspect.other).empty() && !suspect.other.cancels() &&
          std::abs(sum(suspect.other).nominal) > weight_rounding)
        refuse(suspect);
      break;
    case Suspect::Is::shift:
      if (kind(suspect.other) == Affine::point && (is_literal || temperature.kind == Affine::difference))
        refuse(suspect);
      break;
  }
}

}  // namespace uq::spec
