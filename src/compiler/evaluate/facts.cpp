#include "compiler/evaluate/facts.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace clyoke::compiler {
namespace {

/// Forgetting an inequality is always safe. The first are the launch's, and the last the nearest.
constexpr std::size_t most_inequalities = 32;
constexpr std::ptrdiff_t kept_inequalities = 6;
constexpr int most_eliminations = 6;

/// Whether that multiple of `form` is far from wrapping.
bool scales_safely(const LinearForm& form, Wide factor) {
  const auto fits = [&](Wide it) { return magnitude(saturated_product(it, factor)) < unbounded; };
  return fits(form.constant) &&
         std::ranges::all_of(form.terms, [&](const auto& term) { return fits(term.factor); });
}

/// A form which, divided by `scale`, is at least the one that a bound is wanted for.
struct Majorant {
  LinearForm form;
  Wide scale = 1;
};

/// One step of Fourier-Motzkin elimination: adds the multiple of `inequality` that cancels `term`.
std::optional<Majorant> eliminate(const Majorant& from, const LinearForm& inequality,
                                  const LinearForm::Term& term) {
  const Wide own = from.form.factor_of(term.symbol);
  if (own == 0 || (own < 0) == (term.factor < 0)) return std::nullopt;
  const Wide common = greatest_common_divisor(own, term.factor);
  const Wide stretch = magnitude(term.factor) / common;
  const Wide weight = magnitude(own) / common;
  if (!scales_safely(from.form, stretch) || !scales_safely(from.scale, stretch) ||
      !scales_safely(inequality, weight)) {
    return std::nullopt;
  }
  return Majorant{from.form * stretch + inequality * weight, from.scale * stretch};
}

}  // namespace

LinearForm Facts::add_symbol(const Symbol& symbol) {
  shared_->symbols.push_back(symbol);
  return LinearForm::of(next_symbol() - 1);
}

const Interval& Facts::interval_of(SymbolId id) const {
  for (const auto& [narrowed, range] : narrowed_) {
    if (narrowed == id) return range;
  }
  return symbol(id).range;
}

Wide Facts::rough_highest(const LinearForm& form, Wide sign) const {
  add_work(1 + form.terms.size());
  Wide sum = sign * form.constant;
  for (const auto& [id, factor] : form.terms) {
    const Interval& range = interval_of(id);
    const Wide most = saturated_product(sign * factor, sign * factor > 0 ? range.high : range.low);
    sum = std::max(sum + most, -unbounded);
    if (most >= unbounded || sum >= unbounded) return unbounded;
  }
  return sum;
}

Interval Facts::rough_range(const LinearForm& form) const {
  return {-rough_highest(form, -1), rough_highest(form, 1)};
}

Wide Facts::greedy_highest(LinearForm form, Wide scale) const {
  const Wide rough = rough_highest(form, 1);
  Wide best = rough >= unbounded ? unbounded : floor_div(rough, scale);
  Majorant current{std::move(form), scale};
  for (int round = 0; round < most_eliminations; ++round) {
    std::optional<Majorant> better;
    for (const LinearForm& inequality : inequalities_) {
      for (const LinearForm::Term& term : inequality.terms) {
        std::optional<Majorant> next = eliminate(current, inequality, term);
        const Wide scaled = next ? rough_highest(next->form, 1) : unbounded;
        if (scaled >= unbounded || floor_div(scaled, next->scale) >= best) continue;
        best = floor_div(scaled, next->scale);
        better = std::move(next);
      }
    }
    add_work(inequalities_.size());
    if (!better) break;
    current = std::move(*better);
  }
  return best;
}

Wide Facts::tight_highest(const LinearForm& form) const {
  Wide best = highest(form);
  // The step that gains most at once may spoil a chain such as `j < end` and `end <= n`.
  for (const LinearForm& inequality : inequalities_) {
    std::optional<Majorant> first;
    for (const LinearForm::Term& term : inequality.terms | std::views::reverse) {
      if (!first) first = eliminate({form}, inequality, term);
    }
    if (first) best = std::min(best, greedy_highest(first->form, first->scale));
  }
  return best;
}

bool Facts::is_within(const LinearForm& form, const Interval& limits) const {
  const auto is_at_most = [&](const LinearForm& it, Wide limit) {
    return highest(it) <= limit || tight_highest(it) <= limit;
  };
  const Interval rough = rough_range(form);
  return (rough.low >= limits.low || is_at_most(form * -1, -limits.low)) &&
         (rough.high <= limits.high || is_at_most(form, limits.high));
}

void Facts::narrow(const LinearForm& inequality) {
  for (const auto& [id, factor] : inequality.terms) {
    const Wide rest = highest(inequality - LinearForm::of(id) * factor);
    if (rest >= unbounded) continue;
    Interval range = interval_of(id);
    if (factor > 0) {
      range.low = std::max(range.low, ceil_div(-rest, factor));
    } else {
      range.high = std::min(range.high, floor_div(rest, -factor));
    }
    if (range.low > range.high) return contradict();
    if (range == interval_of(id)) continue;
    std::erase_if(narrowed_, [symbol = id](const auto& entry) { return entry.first == symbol; });
    narrowed_.emplace_back(id, range);
  }
}

void Facts::assume(const LinearForm& form) {
  if (is_impossible_ || rough_range(form).low >= 0) return;
  if (highest(form) < 0) return contradict();
  // Symbols are integers, so 4a - 2 >= 0 says that a - 1 >= 0.
  Wide common = 0;
  for (const auto& term : form.terms) common = greatest_common_divisor(common, term.factor);
  LinearForm inequality = form;
  for (auto& term : inequality.terms) term.factor /= common;
  inequality.constant = floor_div(form.constant, common);

  narrow(inequality);
  if (inequality.terms.size() < 2 || std::ranges::count(inequalities_, inequality) > 0) return;
  if (inequalities_.size() == most_inequalities) {
    inequalities_.erase(inequalities_.begin() + kept_inequalities);
  }
  inequalities_.push_back(std::move(inequality));
}

void Facts::assume_within(const LinearForm& form, const Interval& range) {
  if (range.low > -unbounded) assume(form - range.low);
  if (range.high < unbounded) assume(range.high - form);
}

Dependence Facts::dependence_of(const LinearForm& form) const {
  Dependence all = 0;
  for (const auto& term : form.terms) all |= symbol(term.symbol).dependence;
  return all;
}

}  // namespace clyoke::compiler
