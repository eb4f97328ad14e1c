#include <fmt/core.h>

#include "cli/flags.h"
#include "cli/json.h"
#include "cli/process.h"
#include "cli/text.h"
#include "clyoke/engine.h"

namespace clyoke::cli {

void devices_command(Arguments arguments) {
  const Flags flags(arguments, "[--json]", "List this machine's OpenCL devices.",
                    {{Flag{"json", "", "print a list of JSON objects"}}});
  flags.help_or_expect_words(0, 0);

  const std::vector<DeviceInfo> devices = Engine::all_devices();
  for (const std::string& it : Engine::driver_failures())
    tell_user("clyoke: warning: " + it + "\n");
  if (flags.has("json")) return fmt::print("{}", to_json(devices));
  Grid rows = {{"id", "type", "units", "memory", "fp64", "default", "name", "platform"}};
  for (const DeviceInfo& device : devices) {
    rows.push_back({device.id, std::string(name_of(device.type)), std::to_string(device.units),
                    fmt::format("{:.1f} GiB", static_cast<double>(device.memory_bytes) / (1 << 30)),
                    device.fp64 ? "yes" : "no", device.is_default ? "yes" : "no", device.name,
                    device.platform});
  }
  fmt::print("{}", aligned(rows));
}

}  // namespace clyoke::cli
