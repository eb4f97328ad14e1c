#include "job/tuning.h"

#include "job/parameters.h"

namespace clyoke::job {
namespace {

/// The largest of the values that is not above the wish, or else the smallest.
std::int64_t tuning_for(const TuningSpec& tuning, const Target& target, const Scope& scope) {
  const Expression& expression = target.is_cpu ? tuning.cpu : tuning.gpu;
  const Value wish = expression.evaluate(scope);
  if (is_word(wish)) expression.fail("a tuning value must be a number");
  std::int64_t best = std::ranges::min(tuning.values);
  for (const std::int64_t value : tuning.values) {
    if (at_most(value, wish)) best = std::max(best, value);
  }
  return best;
}

}  // namespace

void choose_tuning(const Plan& plan, const Target& target, Scope& scope) {
  const Spec& spec = *plan.spec;
  scope.set("device_units", std::int64_t{target.units});
  scope.set("device_lanes", std::int64_t{target.lanes});
  for (const auto& [name, value] : plan.pinned_tuning) scope.set(name, value);
  settle_parameters(spec, scope);
  for (const TuningSpec& tuning : spec.tuning) {
    if (scope.find(tuning.name) != nullptr) continue;
    scope.set(tuning.name, tuning_for(tuning, target, scope));
  }
  settle_parameters(spec, scope);
}

void set_tuning(const Plan& plan, const Target& target, Scope& scope) {
  choose_tuning(plan, target, scope);
  check_requirements(*plan.spec, scope);
}

}  // namespace clyoke::job
