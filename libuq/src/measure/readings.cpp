#include "measure/readings.hpp"

#include "expr/calculus.hpp"

namespace uq::measure {

using Kind = model::Reading::Kind;

namespace {

/// Whether a span's end can move later while its beginning stays.
bool outlasts(const model::System& system, const model::Reading& reading) {
  for (int mark = reading.to; mark != reading.from && mark != model::start_mark;
       mark = system.marks[mark].after) {
    if (system.marks[mark].pick_last) return true;
  }
  return false;
}

}  // namespace

Readings::Readings(const model::System& system, const Marks& marks, Path& path, expr::Memory& memory)
    : system_(system), marks_(marks) {
  expr::Substitution results;
  const Expr never = system.graph->truth(false);
  expr::Rewriter unrecorded([&](Expr, const expr::Rewriter::Args& args) {
    Expr any = never;
    for (const Expr arg : args) any = arg.empty() ? any : any | arg;
    return any;
  });
  for (const model::Reading& reading : system.readings) {
    keep(reading, path, memory);
    Kept& own = kept_.back();
    const Marks::State& from = marks[reading.from];
    Expr lost = holds(from.miscounted);
    if (reading.kind == Kind::count) {
      own.result = select(lost, expr::not_a_number, from.count);
    } else {
      // `copy` is infinitely low until the span has closed after it last opened, and NaN if it met a gap.
      const Expr there = reading.kind == Kind::at ? marks.has(reading.from)
                                                  : marks.has(reading.from) & marks.has(reading.to) &
                                                        differ(own.copy, -expr::infinity);
      lost = holds(from.lost) | holds(marks[reading.to].lost);
      own.result = select(there & !lost, own.copy, expr::not_a_number);
      lost = lost | (there & is_nan(own.copy));
    }
    results.set(reading.result, own.result);
    unrecorded.set(reading.result, lost);
  }
  for (const model::Value& measure : system.measures) {
    const Expr value = results(measure.node);
    measures_.push_back(select(is_finite(value), value, expr::not_a_number));
    if (system.is_recorded)
      unrecorded_.push_back(system.is_static ? is_nan(value) : is_nan(value) & unrecorded(measure.node));
  }
}

void Readings::keep(const model::Reading& reading, Path& path, expr::Memory& memory) {
  Kept& own = kept_.emplace_back();
  if (reading.kind == Kind::count) return;
  own.copy = memory.keep(expr::Pace::settled, -expr::infinity);
  const Expr value = path.instant(reading.is);
  if (reading.from != model::start_mark && !reading.stands_in)
    reads_.push_back({holds(marks_[reading.from].picked), value, system_.graph->constant(0)});
  if (reading.kind == Kind::at) {
    own.source = value;
    return;
  }
  Expr open = reading.from == model::start_mark ? system_.graph->truth(true) : marks_.has(reading.from);
  if (reading.to != model::end_mark && !outlasts(system_, reading)) open = open & !marks_.has(reading.to);
  const Expr smooth = path.smooth(reading.is, reading.origin);
  path.watch(smooth, open);
  if (reading.kind == Kind::integral) {
    own.source = memory.keep(expr::Pace::continuous);
    integrals_.push_back({own.source, smooth, open, reading.origin});
  } else {
    own.source = memory.keep(expr::Pace::tick, expr::infinity);
    own.value = path.one_sided(reading.is);
    peaks_.push_back({own.source, own.value, smooth, open, reading.origin});
    reads_.push_back({holds(marks_[reading.to].picked), value, abs(own.copy)});
  }
}

void Readings::settle(expr::Updates& updates, Expr now) const {
  expr::Rewriter current = updates.view();
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    const model::Reading& reading = system_.readings[i];
    const Kept& own = kept_[i];
    if (reading.kind == Kind::count) continue;
    const Expr begins = updates.flag(marks_[reading.from].picked);
    if (reading.kind == Kind::at) {
      updates.set_if(begins, own.copy, current(own.source));
      continue;
    }
    const Expr ends = updates.flag(marks_[reading.to].picked);
    if (reading.kind == Kind::integral) {
      updates.set_if(begins, own.source, 0.0);
    } else {
      updates.set_if(now, own.source,
                     select(begins, current(own.value), max(own.source, current(own.value))));
    }
    updates.set_if(begins, own.copy, -expr::infinity);
    updates.set_if(ends, own.copy, updates[own.source]);
    if (reading.kind == Kind::maximum && !outlasts(system_, reading)) {
      updates.set_if(updates[marks_[reading.to].count] > 0, own.source, expr::infinity);
    }
  }
}

std::vector<Expr> Readings::scales(std::span<const Expr> variables, std::span<const Expr> sizes) const {
  expr::Magnitude along;
  along.set(system_.time, system_.graph->constant(0));  // A time is as uncertain as it is late.
  expr::Substitution at_sizes(variables, sizes);
  expr::Magnitude of_measure;
  expr::Substitution results;
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    const model::Reading& reading = system_.readings[i];
    results.set(reading.result, kept_[i].result);
    if (reading.kind == Kind::count) continue;
    const Expr terms = along(at_sizes(reading.kind == Kind::integral ? kept_[i].source : reading.is));
    of_measure.set(reading.result, greater(terms, abs(reading.result)));
  }
  std::vector<Expr> scales;
  scales.reserve(system_.measures.size());
  for (const model::Value& measure : system_.measures) scales.push_back(results(of_measure(measure.node)));
  return scales;
}

}  // namespace uq::measure
