#include "job/parameters.h"

#include "job/messages.h"

namespace clyoke::job {
namespace {

/// A whole value takes the kind of the default, so that a definition made from it stays an integer
/// with n=1e6 and a float with dt=1. Returns whether it changed.
bool match_default(const ParameterSpec& parameter, Scope& scope) {
  const auto& given = parameter.default_value;
  const Value* value = scope.find(parameter.name);
  if (value == nullptr || !given || !given->is_known(scope) || !parameter.choices.empty())
    return false;
  const Value whole = is_word(*value) ? *value : simplest_value(to_double(*value));
  if (!std::holds_alternative<std::int64_t>(whole)) return false;
  const NumberType type = given->type(scope);
  // Only a constant quotient, such as "1 / 128", tells which kind is meant.
  if (type == NumberType::quotient && !given->names().empty()) return false;
  const bool is_float = type == NumberType::quotient
                            ? std::holds_alternative<double>(given->evaluate(scope))
                            : type == NumberType::real;
  if (is_float == std::holds_alternative<double>(*value)) return false;
  scope.set(parameter.name, is_float ? Value(to_double(*value)) : whole);
  return true;
}

void check_bound(const ParameterSpec& parameter, const Scope& scope, bool is_lower) {
  const auto& bound = is_lower ? parameter.min : parameter.max;
  const Value* value = scope.find(parameter.name);
  if (!bound || value == nullptr || !bound->is_known(scope)) return;
  const Value limit = bound->evaluate(scope);
  if (is_word(limit) || is_word(*value)) bound->fail("only numbers have bounds");
  if (!(is_lower ? at_most(limit, *value) : at_most(*value, limit))) {
    fail_as(ErrorKind::arguments, "{} must be at {} {}, not {}", parameter.name,
            is_lower ? "least" : "most", to_text(limit), to_text(*value));
  }
}

std::string advice_on_missing(const Spec& spec, const ParameterSpec& parameter) {
  if (!parameter.choices.empty()) return ", one of: " + listed(parameter.choices);
  const bool may_mean_count =
      spec.is_bare && contains({"n", "N", "len", "length", "size", "numElements"}, parameter.name);
  return may_mean_count ? ", or call it 'count' if it is the number of records" : "";
}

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

Value parse_parameter(const ParameterSpec& parameter, const std::string& text) {
  if (!parameter.choices.empty()) {
    if (contains(parameter.choices, text)) return choice_value(text);
    fail_as(ErrorKind::arguments, "{} cannot be '{}' (choices: {}){}", parameter.name, text,
            listed(parameter.choices), nearest_spelling(text, parameter.choices));
  }
  if (text == "true" || text == "false") return std::int64_t{text == "true"};
  if (parameter.is_boolean) {
    if (text == "1" || text == "0") return std::int64_t{text == "1"};
    fail_as(ErrorKind::arguments, "{} must be true or false, not '{}'", parameter.name, text);
  }
  const auto number = parse_number(text);
  if (!number) {
    fail_as(ErrorKind::arguments, "{} must be a number, not '{}'", parameter.name, text);
  }
  return *number;
}

std::int64_t parse_tuning(const TuningSpec& tuning, const std::string& text) {
  const auto number = parse_number(text);
  Words values;
  for (const std::int64_t value : tuning.values) {
    if (number == Value(value)) return value;
    values.push_back(std::to_string(value));
  }
  fail_as(ErrorKind::arguments, "the tuning value {} cannot be '{}' (values: {})", tuning.name,
          text, listed(values));
}

}  // namespace

void apply_values(Plan& plan) {
  const Spec& spec = *plan.spec;
  for (const auto& [name, text] : plan.options.values) {
    if (const ParameterSpec* parameter = spec.find_parameter(name)) {
      plan.parameters.set(name, parse_parameter(*parameter, text));
    } else if (spec.find_parameter(unshadowed(name)) != nullptr) {
      plan.parameters.set(unshadowed(name), parse_parameter({.name = name}, text));
    } else if (const TuningSpec* tuning = find_named(spec.tuning, name)) {
      plan.pinned_tuning[name] = parse_tuning(*tuning, text);
    } else if (const auto buffer = plan.find_buffer(name)) {
      name_file(plan.buffers[*buffer], text);
    } else if (name == "count" && has_built_in(spec, name)) {
      fail_as(ErrorKind::arguments, "'count' takes no value: it is set to the number of records");
    } else {
      Words valid = names_of(spec.parameters);
      for (const Buffer& candidate : plan.buffers) {
        if (accepts_file(candidate)) valid.push_back(candidate.name());
      }
      for (const TuningSpec& candidate : spec.tuning) valid.push_back(candidate.name);
      fail_as(ErrorKind::arguments, "{} has no parameter or buffer '{}'{}", spec.name, name,
              suggestion(name, valid));
    }
  }
  for (const ParameterSpec& parameter : spec.parameters) {
    if (parameter.default_value || plan.parameters.find(parameter.name) != nullptr) continue;
    fail_as(ErrorKind::arguments, "the parameter {} has no value; give it as {}=VALUE{}",
            described(parameter.name, parameter.about), parameter.name,
            advice_on_missing(spec, parameter));
  }
}

void settle_parameters(const Spec& spec, Scope& scope) {
  for (bool has_progressed = true; has_progressed;) {
    has_progressed = false;
    for (const ParameterSpec& parameter : spec.parameters) {
      has_progressed = match_default(parameter, scope) || has_progressed;
      // Bounds first, so that a bad value is reported before a default that it spoils.
      check_bound(parameter, scope, true);
      check_bound(parameter, scope, false);
    }
    for (const ParameterSpec& parameter : spec.parameters) {
      const auto& given = parameter.default_value;
      if (!given || scope.find(parameter.name) != nullptr || !given->is_known(scope)) continue;
      const Value value = given->evaluate(scope);
      if (!parameter.choices.empty() && !contains(parameter.choices, to_text(value))) {
        given->fail(fmt::format("'{}' is not a choice of {}", to_text(value), parameter.name));
      }
      scope.set(parameter.name, value);
      has_progressed = true;
    }
  }
}

void check_requirements(const Spec& spec, const Scope& scope) {
  for (const auto& [that, message] : spec.requirements) {
    if (!that.is_known(scope) || that.holds(scope)) continue;
    fail_as(ErrorKind::arguments, "{}{}",
            message.empty() ? fmt::format("{} requires that {}", spec.name, that.text()) : message,
            that.names().empty() ? "" : fmt::format(" ({})", that.values_in(scope)));
  }
}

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
