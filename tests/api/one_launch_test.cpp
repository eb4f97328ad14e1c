#include <doctest/doctest.h>

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include "clyoke/engine.h"

namespace clyoke {
namespace {

constexpr const char* gather_source = R"(
  kernel void k(global const int* x, global int* y, global int* sum) {
    size_t i = get_global_id(0);
    y[i] = x[i - (x[i] < 0 ? -x[i] : 0)];
    atomic_add(sum, x[i]);
  })";

constexpr const char* in_place_source = R"(
  kernel void k(global int* x, int n) {
    int i = get_global_id(0);
    if (i < n) x[i] += i;
  })";

struct OneLaunch {
  OneLaunch() { std::iota(x.begin(), x.end(), 0); }

  static Engine two_pocl_devices() {
    setenv("POCL_DEVICES", "pthread pthread cpu cpu", 1);
    return Engine({.platform = "pocl", .device = "0,1"});
  }

  Engine engine = two_pocl_devices();
  std::vector<int> x = std::vector<int>(1009);
};

TEST_CASE_FIXTURE(OneLaunch, "a receiver gets each row once though the run goes on whole") {
  const Job job = Job::from_source(gather_source);
  // The Engine keeps the job of each cut, and neither may serve the other.
  for (const bool escapes : {true, false, true}) {
    x[900] = escapes ? -899 : 900;
    std::vector<int> y;
    const auto receive = [&y](std::uint64_t offset, std::span<const std::byte> bytes) {
      CHECK(offset == y.size() * sizeof(int));
      const auto* values = reinterpret_cast<const int*>(bytes.data());
      const std::size_t count = bytes.size() / sizeof(int);
      y.insert(y.end(), values, values + count);
    };
    std::vector<std::int64_t> sum(1);
    const RunOptions options{
        .inputs = {Input::of(x)},
        .outputs = {{.name = "y", .receiver = receive}, Output::into(sum, "sum")},
        .chunk = 37};
    const Report report = engine.submit(job, options).wait();
    std::vector<int> expected = x;
    if (escapes) expected[900] = x[1];
    CHECK(y == expected);
    CHECK(sum[0] == std::accumulate(x.begin(), x.end(), 0));
    CHECK(report.whole_reason.empty() == !escapes);
    CHECK(report.records == x.size());
  }
}

TEST_CASE_FIXTURE(OneLaunch, "a buffer that is changed in place leaves the caller's as it was") {
  std::vector<int> y(x.size());
  const RunOptions options{.inputs = {Input::of(x)}, .outputs = {Output::into(y)}, .chunk = 37};
  CHECK(engine.submit(Job::from_source(in_place_source), options).wait().length_parameter == "n");
  std::vector<int> before(x.size());
  std::iota(before.begin(), before.end(), 0);
  CHECK(x == before);
  for (int& value : before) value *= 2;
  CHECK(y == before);
}

}  // namespace
}  // namespace clyoke
