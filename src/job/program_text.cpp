#include "job/program_text.h"

#include <cmath>
#include <limits>

#include "job/messages.h"
#include "job/syntax.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

std::string opencl_literal(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    const char* special = std::isnan(*real) ? "NAN" : "INFINITY";
    const std::string size = std::isfinite(*real) ? real_text(std::abs(*real)) : special;
    return std::signbit(*real) ? "(-" + size + ")" : size;
  }
  if (const auto* large = std::get_if<std::uint64_t>(&value)) {
    return to_text(value) + (std::in_range<std::int64_t>(*large) ? "" : "UL");
  }
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr || *whole >= 0) return to_text(value);
  if (*whole == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807L - 1)";
  return "(" + to_text(value) + ")";
}

std::string preamble_for(const Target& target) {
  return fmt::format(
      "#line 1 \"<definitions>\"\n"
      "#ifdef cl_khr_fp64\n"
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
      "#endif\n"
      // Wide vectors draw this warning from CPU drivers, though nothing crosses an ABI.
      "#ifdef __has_warning\n"
      "#if __has_warning(\"-Wpsabi\")\n"
      "#pragma clang diagnostic ignored \"-Wpsabi\"\n"
      "#endif\n"
      "#endif\n"
      "#define CLYOKE_{} 1\n",
      target.is_cpu ? "CPU" : "GPU");
}

std::string definition_of(const std::string& name, const Expression& expression,
                          const Scope& scope) {
  const Value value = expression.evaluate(scope);
  if (is_word(value) && !is_identifier(to_text(value))) {
    expression.fail(fmt::format("'{}' cannot be defined as {}: it is not a plain identifier",
                                to_text(value), name));
  }
  return fmt::format("#define {} {}\n", name, opencl_literal(value));
}

}  // namespace

std::string program_text(const Plan& plan, const Target& target, const Scope& scope) {
  const Spec& spec = *plan.spec;
  if (spec.is_bare) return program_text(spec, target);
  std::string text = preamble_for(target);
  for (const TuningSpec& tuning : spec.tuning) {
    text += definition_of(tuning.name, {tuning.name, tuning.gpu.origin()}, scope);
  }
  for (const auto& [name, value] : spec.defines) text += definition_of(name, value, scope);
  const Words sources = transformed(
      spec.sources, [&](auto& source) { return fill_in(source, scope, spec.source_origin); });
  return text + expand_sources(spec.folder, sources, spec.source_origin);
}

std::string program_text(const Spec& outline, const Target& target) {
  return preamble_for(target) +
         expand_sources(outline.folder, outline.sources, outline.source_origin);
}

}  // namespace clyoke::job
