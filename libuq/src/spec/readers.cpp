#include "spec/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "spec/kinds/turns.hpp"
#include "spec/limits.hpp"

namespace uq::spec {

std::vector<Value> named_entries(const Table& document, std::string_view key) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
  std::vector<Value> entries = document.table(key).entries();
  for (const Value& entry : entries) {
    const std::string& name = entry.key();
    if (name.empty() || (name.front() >= '0' && name.front() <= '9') ||
        !std::ranges::all_of(name, is_letter)) {
      throw InputError(entry.where(), fmt::format("'{}' cannot be a name in an expression", name),
                       "use letters, digits and '_', and start with a letter");
    }
  }
  return entries;
}

std::vector<Value> labelled_entries(const Table& document, std::string_view key) {
  const auto is_barred = [](unsigned char c) { return c == '/' || c < ' '; };
  std::vector<Value> entries = document.table(key).entries();
  if (entries.size() > most_variants) {
    throw InputError(entries[most_variants].where(), fmt::format("there are over {} {}", most_variants, key),
                     "share them out among several files");
  }
  for (const Value& entry : entries) {
    if (entry.key().empty() || entry.key() == "." || std::ranges::any_of(entry.key(), is_barred)) {
      throw InputError(entry.where(), fmt::format("'{}' cannot name one of the {}", entry.key(), key),
                       "use a word or two, without '/'");
    }
  }
  return entries;
}

std::vector<std::string> known_names(const Table& table, std::string_view key,
                                     const std::vector<std::string>& known) {
  const std::optional<Value> value = table.find(key);
  if (!value) return {};
  std::set<std::size_t> seen;
  for (const Value& item : value->list()) {
    if (!seen.insert(item.one_of(known)).second) {
      throw InputError(item.where(), fmt::format("'{}' names '{}' twice", key, item.text()),
                       "name each once");
    }
  }
  return value->texts();
}

std::optional<Clock> read_clock(const Table& table) {
  const std::optional<Value> clock = table.find("clock");
  if (!clock) return std::nullopt;
  return static_cast<Clock>(clock->one_of({"log", "first_sample"}));
}

Alike::Alike(std::string key, const units::Quantity& first) : unit_(first.unit) {
  if (first.value != 0 || !first.unit.text.empty()) key_ = std::move(key);
  if (first.unit.is_affine()) affine_ = first;
}

void Alike::admit(const Value& value, const units::Quantity& quantity) {
  const units::Unit& unit = quantity.unit;
  const bool is_bare_zero = quantity.value == 0 && unit.text.empty();
  if (is_bare_zero) zero_key_ = value.key();
  if (unit.is_affine() && !affine_) affine_ = quantity;
  if (affine_ && !zero_key_.empty()) {
    throw InputError(
        value.where(),
        fmt::format("'{}' has a bare 0 beside a value in {}, where it would be absolute zero", zero_key_,
                    affine_->unit.text),
        fmt::format(R"(write "0 {}" or "0 K"; and give a difference in K throughout)", affine_->unit.text));
  }
  if (is_bare_zero) return;
  if (key_.empty()) {
    key_ = value.key();
    unit_ = unit;
  } else if (unit.dimension != unit_.dimension || unit.stated() != unit_.stated()) {
    const auto kind = [](const units::Unit& of) {
      return of.text.empty() ? "has no unit" : "is in " + of.text;
    };
    throw InputError(value.where(),
                     fmt::format("'{}' {}, but '{}' {}", value.key(), kind(unit), key_, kind(unit_)),
                     "give them units of one kind");
  } else {
    meet(Turns::of(unit_), Turns::of(unit),
         {value.where(),
          fmt::format("'{}' in {}, beside '{}' in {},", value.key(), unit.text, key_, unit_.text)});
  }
}

double Alike::level(const Value& value) {
  const units::Quantity quantity = value.quantity();
  admit(value, quantity);
  if (affine_ && (quantity.unit.is_difference || unit_.is_difference)) {
    throw InputError(value.where(),
                     fmt::format("'{}' and '{}' mix a difference with a temperature in {}", key_, value.key(),
                                 affine_->unit.text),
                     "give both as differences, or both as temperatures");
  }
  return quantity.value;
}

double Alike::magnitude(const Value& value) {
  const units::Quantity quantity = value.quantity();
  if (!quantity.unit.is_affine()) return level(value);
  throw InputError(
      value.where(),
      fmt::format("this distribution counts from 0, so its '{}' in {} is unclear", value.key(),
                  quantity.unit.text),
      fmt::format(R"(give it in kelvin: "{:.6g} K" for a difference, or "{:.6g} K" for a temperature)",
                  quantity.value - quantity.unit.offset, quantity.value));
}

double Alike::spread(const Value& value, double relative_to) {
  const units::Quantity quantity = value.difference();
  if (quantity.value < 0) {
    throw InputError(value.where(), fmt::format("'{}' is negative", value.key()),
                     "give a spread of 0 or more");
  }
  if (quantity.unit.text.empty() || quantity.unit.stated()) {
    if (quantity.value != 0 || quantity.unit.stated()) admit(value, quantity);
    return quantity.value;
  }
  if (affine_ && quantity.value != 0) {
    throw InputError(
        value.where(),
        fmt::format("'{}' is a share of a temperature in {}, which depends on where its scale starts",
                    value.key(), affine_->unit.text),
        fmt::format(R"(give it as a difference, as in {} = "{:.3g} K")", value.key(),
                    quantity.value * std::abs(relative_to - affine_->unit.offset)));
  }
  if (relative_to == 0 && quantity.value != 0) {
    throw InputError(value.where(),
                     fmt::format("'{}' is a share of a centre that is 0 or not given", value.key()),
                     "give it as a quantity");
  }
  return quantity.value * std::abs(relative_to);
}

}  // namespace uq::spec
