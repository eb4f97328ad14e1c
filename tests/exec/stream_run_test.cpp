#include <doctest/doctest.h>

#include <numeric>

#include "fake_devices.h"
#include "support.h"

namespace clyoke::exec::fake {
namespace {

constexpr int record_count = 5000;
constexpr const char* tripling = R"(
  run = [{ kernel = "triple" }]
  [buffers]
  x = { role = "input", type = "int" }
  y = { role = "output", type = "int" }
  sum = { role = "total", type = "int" }
)";

Output into(void* memory, std::string name) {
  return {std::move(name), "", [memory](std::uint64_t offset, std::span<const std::byte> bytes) {
            std::ranges::copy(bytes, static_cast<std::byte*>(memory) + offset);
          }};
}

/// Runs the job, and checks each of its results.
Report tripled(Devices& devices, std::optional<std::uint64_t> chunk = {}) {
  std::vector<int> x(record_count);
  std::iota(x.begin(), x.end(), 1);
  std::vector<int> y(record_count);
  std::int64_t sum = 0;
  Report report = devices.run(tripling, {.inputs = {{"x", std::as_bytes(std::span(x))}},
                                         .outputs = {into(y.data(), "y"), into(&sum, "sum")},
                                         .chunk = chunk});
  for (int& value : x) value *= 3;
  CHECK(y == x);
  CHECK_EQ(sum, 3 * record_count * (record_count + 1) / 2);
  std::uint64_t credited = 0;
  for (const DeviceReport& device : report.devices) credited += device.records;
  CHECK_EQ(credited, record_count);
  return report;
}

Report tripled(std::size_t devices, Script script, std::optional<std::uint64_t> chunk = {}) {
  return tripled(*std::make_shared<Devices>(devices, std::move(script)), chunk);
}

bool holds_record(Range work, std::uint64_t record) {
  return work.begin <= record && record < work.end;
}

TEST_CASE("each record comes out once and in order, whatever the devices do") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    tripled(3, [random = std::mt19937(seed)](std::size_t device, Range) mutable {
      const auto choice = random() % 100;
      // Just one device may fail for good, since work that brings two down ends the run.
      if (device == 1 && choice < 5) return Fate::fails;
      if (device == 2 && choice < 5) return Fate::refuses_memory;
      if (choice < 25) return Fate::cuts_short;
      return choice < 40 ? Fate::is_late : Fate::answers;
    });
  }
}

TEST_CASE("a device that fails is retired with a warning, and its chunks run elsewhere") {
  const auto script = [](std::size_t device, Range) {
    return device == 0 ? Fate::fails : Fate::answers;
  };
  const Report report = tripled(2, script, 100);
  CHECK_EQ(report.devices[0].records, 0);
  REQUIRE_EQ(report.warnings.size(), 1);
  CHECK(report.warnings[0].find("retired: it is lost, in the chunk at") != std::string::npos);
}

TEST_CASE("the chunks of a device that hangs run elsewhere") {
  const auto script = [](std::size_t device, Range work) {
    return device == 0 && work.end > 100 ? Fate::hangs : Fate::is_late;
  };
  CHECK_LE(tripled(2, script).devices[0].records, 100);
}

TEST_CASE("a device that cannot build the job is left out") {
  const auto devices = std::make_shared<Devices>(2, [](auto...) { return Fate::answers; });
  devices->cannot_build = 1;
  CHECK_EQ(tripled(*devices, 100).devices[1].note, "left out: it does not compile");
}

TEST_CASE("refused memory leads to chunks that fit") {
  const auto script = [](std::size_t, Range work) {
    return work.size() > 40 ? Fate::refuses_memory : Fate::answers;
  };
  CHECK_EQ(tripled(1, script).devices[0].note, "it refused memory, so it got smaller chunks");
  CHECK_FAILS(tripled(1, script, 100), "no memory, in the chunk at records");
}

TEST_CASE("a record that brings two devices down ends the run, although a third is left") {
  const auto script = [](std::size_t, Range work) {
    return holds_record(work, 1234) ? Fate::fails : Fate::answers;
  };
  CHECK_FAILS(tripled(3, script, 100), "failed on two devices");
  CHECK_FAILS(tripled(1, script, 100), "records 1200 to 1299");
}

}  // namespace
}  // namespace clyoke::exec::fake
