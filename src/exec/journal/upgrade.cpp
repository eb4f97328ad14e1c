#include "exec/journal/identity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/array.h"

namespace clyoke::exec {
namespace {

/// Whether `name` may stand for the values of a float or half buffer.
bool names_floats(const job::Plan& plan, const std::string& name) {
  return std::ranges::any_of(plan.buffers, [&](const job::Buffer& buffer) {
    const bool is_result = buffer.role() != job::Role::input && buffer.role() != job::Role::table;
    return is_result && is_float(buffer.type.scalar) && buffer.type.scalar != Scalar::f64 &&
           (name == buffer.name() || name.starts_with(buffer.name() + "_") ||
            std::ranges::count(buffer.spec->columns, name) > 0);
  });
}

/// 0.1 wrote such a value as an integer.
bool computes_whole_float(const job::Expression& formula, const job::Scope& scope) {
  if (formula.is_name() || job::parse_number(formula.text()) || !formula.is_known(scope)) {
    return false;
  }
  const job::Value value = formula.evaluate(scope);
  const double* real = std::get_if<double>(&value);
  return real != nullptr && std::floor(*real) == *real;
}

}  // namespace

std::string_view current_checksum(std::string_view checksum) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> earlier_and_now = {
      {{"2c83e743", "b7f504f6"},
       {"d8272688", "420e56a1"},
       {"a9364b8e", "f2a02129"},
       {"3d232975", "2792be1b"}}};
  for (const auto& [earlier, now] : earlier_and_now) {
    if (checksum == earlier) return now;
  }
  return checksum;
}

std::optional<std::string> wrong_in_first_release(const job::Plan& plan,
                                                  const RunOptions& options) {
  const job::Spec& spec = *plan.spec;
  if (!options.where.empty()) {
    const job::Expression condition(options.where, "--where");
    for (const std::string& name : condition.names()) {
      if (names_floats(plan, name)) return "--where on the floats of '" + name + "'";
    }
  }
  for (const auto& [name, formula] : spec.defines) {
    if (computes_whole_float(formula, plan.parameters)) return "the type of " + name;
  }
  if (!spec.is_stream() && !spec.loop && spec.find_parameter("step") != nullptr) {
    return "the value of step";
  }
  return std::nullopt;
}

}  // namespace clyoke::exec
