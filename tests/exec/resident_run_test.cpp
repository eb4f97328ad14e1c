#include <doctest/doctest.h>

#include <map>

#include "fake_devices.h"
#include "support.h"

namespace clyoke::exec::fake {
namespace {

constexpr const char* counting = R"(
  params = { rate = 1 }
  run = [{ kernel = "count", global = [1] }]
  loop = { steps = 10 }
  buffers.v = { role = "state", type = "int", fill = 0, save = true }
)";

/// Sweeps 20 members, and checks that the steps of each count once.
Report swept(std::size_t devices, Script script) {
  const test::TempFolder folder;
  Report report =
      std::make_shared<Devices>(devices, std::move(script))
          ->run(counting, {.outputs = {{"", folder.path() / ""}}, .sweep = {{"rate", "1:20:20"}}});
  CHECK_EQ(report.records, 20);
  CHECK_EQ(report.steps, 20 * 10 + 19 * 20 / 2);
  CHECK_EQ(std::ranges::count(folder.read("members.tsv"), '\n'), 21);
  return report;
}

TEST_CASE("each member runs once, and every device takes part") {
  std::map<std::uint64_t, int> runs;
  const Report report = swept(3, [&](std::size_t, Range member) {
    ++runs[member.begin];
    return Fate::is_late;
  });
  CHECK_EQ(runs.size(), 20);
  for (const auto& [member, times] : runs) CHECK_EQ(times, 1);
  for (const DeviceReport& device : report.devices) CHECK_GT(device.records, 0);
}

TEST_CASE("the members of a device that fails run elsewhere") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const Report report =
        swept(2, [random = std::mt19937(seed)](std::size_t device, Range) mutable {
          if (device == 1 && random() % 3 == 0) return Fate::fails;
          return random() % 2 == 0 ? Fate::is_late : Fate::answers;
        });
    CHECK_LE(report.warnings.size(), 1);
  }
}

TEST_CASE("a member that brings two devices down ends the sweep, and is named") {
  const auto script = [](std::size_t, Range member) {
    return member.begin == 7 ? Fate::fails : Fate::answers;
  };
  CHECK_FAILS(swept(3, script), "failed on two devices");
  CHECK_FAILS(swept(1, script), "member 07: it is lost");
}

}  // namespace
}  // namespace clyoke::exec::fake
