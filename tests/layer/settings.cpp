#include "settings.h"

#include <cstdlib>

namespace layer {
namespace {

std::string text(const std::string& name, const char* otherwise = "") {
  const char* given = std::getenv(("LAYER_" + name).c_str());
  return given == nullptr ? otherwise : given;
}

std::optional<long> number(const std::string& name) {
  const std::string given = text(name);
  return given.empty() ? std::nullopt : std::optional(std::stol(given));
}

bool is_on(const std::string& name) {
  return number(name).value_or(0) != 0;
}

Settings read_settings() {
  const std::string slow = text("SLOW", "0");
  return {
      .device = number("DEVICE"),
      .log = text("LOG"),
      .launch_log = text("LAUNCH_LOG"),
      .sources = text("SOURCES"),
      .gpu = is_on("GPU"),
      .no_fp64 = is_on("NO_FP64"),
      .scalar = is_on("SCALAR"),
      .twins = is_on("TWINS"),
      .oclgrind_as_gpu = is_on("OCLGRIND_AS_GPU"),
      .empty_platform = is_on("EMPTY_PLATFORM"),
      .memory = number("MEMORY"),
      .total_memory = number("TOTAL_MEMORY"),
      .private_memory = number("PRIVATE_MEMORY"),
      .no_pinning = is_on("NO_PINNING"),
      .fail_call = text("FAIL_CALL", "clEnqueueNDRangeKernel"),
      .fail_at = number("FAIL_AT"),
      .fail_count = number("FAIL_COUNT"),
      .fail_status = static_cast<cl_int>(number("FAIL_STATUS").value_or(CL_OUT_OF_RESOURCES)),
      .context_lost = is_on("CONTEXT_LOST"),
      .hang_at = number("HANG_AT"),
      .reset_at = number("RESET_AT"),
      .lazy = is_on("LAZY"),
      .strict_events = is_on("STRICT_EVENTS"),
      .slow_microseconds = slow.ends_with('x') ? 0 : std::stod(slow),
      .slow_factor = slow.ends_with('x') ? std::stod(slow) : 1,
  };
}

}  // namespace

const Settings& settings() {
  static const Settings read = read_settings();
  return read;
}

}  // namespace layer
