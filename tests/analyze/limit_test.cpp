#include "analyze/analyze.h"

#include <doctest/doctest.h>

namespace clyoke::analyze {
namespace {

/// Ten seconds on a GPU that was ready after half a second, with everything a little busy.
Report long_run() {
  return {.wall_s = 10,
          .discovery_s = 0.3,
          .records = 1000,
          .read_s = 2,
          .write_s = 1,
          .devices = {{.id = "0:0", .type = DeviceType::cpu},
                      {.id = "1:0",
                       .type = DeviceType::gpu,
                       .records = 1000,
                       .chunks = 500,
                       .ready_s = 0.5,
                       .upload_s = 1,
                       .kernel_s = 1,
                       .download_s = 1,
                       .open_s = 0.2,
                       .launches = 500,
                       .occupancy = 1}}};
}

Limit limit_of(Report report) {
  name_limit(report);
  CHECK_FALSE(report.advice.empty());
  return report.limit;
}

TEST_CASE("the limit is what was busy for most of the run") {
  Report report = long_run();
  DeviceReport& gpu = report.devices[1];
  SUBCASE("a slow pipe") {
    report.read_s = 9.4;
    CHECK(limit_of(report) == Limit::reading);
  }
  SUBCASE("a slow consumer") {
    report.write_s = 9.4;
    CHECK(limit_of(report) == Limit::writing);
  }
  SUBCASE("the bus, which keeps the readers busy too") {
    gpu.upload_s = 9;
    report.read_s = 9.2;
    CHECK(limit_of(report) == Limit::bus);
  }
  SUBCASE("a kernel, wide or narrow") {
    gpu.kernel_s = 9.3;
    CHECK(limit_of(report) == Limit::kernel);
    gpu.occupancy = 0.004;
    CHECK(limit_of(report) == Limit::work_items);
  }
  SUBCASE("tiny chunks") {
    gpu.launches = 200'000;
    CHECK(limit_of(report) == Limit::launch_overhead);
  }
  SUBCASE("tiny steps, however narrow") {
    report.steps = gpu.launches = 2'000'000;
    gpu.kernel_s = 9.3;
    gpu.occupancy = 0.001;
    CHECK(limit_of(report) == Limit::launch_overhead);
  }
  SUBCASE("fused steps, once they take most of the time") {
    report.steps = gpu.launches = 2'000'000;
    gpu.kernel_s = 9.3;
    gpu.occupancy = 0.001;
    gpu.fused_s = 1;
    CHECK(limit_of(report) == Limit::launch_overhead);
    gpu.fused_s = 9;
    CHECK(limit_of(report) == Limit::work_items);
  }
  SUBCASE("a table that took long to read is no start-up") {
    gpu.ready_s = report.read_s = 9;
    CHECK(limit_of(report) == Limit::reading);
  }
  SUBCASE("a short run") {
    report = {.wall_s = 0.6, .discovery_s = 0.3, .records = 1000, .devices = report.devices};
    CHECK(limit_of(report) == Limit::start_up);
  }
}

}  // namespace
}  // namespace clyoke::analyze
