#include "compiler/bounds.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compiler/analysis_of.h"
#include "compiler/bounds_cache.h"

namespace clyoke::compiler {
namespace {

/// The elements of x that the ids from 256 to 511 of 1,024 may touch, with n = 400 and r = 3.
std::string touched(const std::string& body) {
  const auto analysis = analysis_of(
      "kernel void k(global int* x, global const int* data, int n, int r) {\n"
      "int i = get_global_id(0), l = get_local_id(0), g = get_group_id(0);\n" +
      body + "}");
  REQUIRE(analysis->errors.empty());
  const KernelInfo& kernel = analysis->kernels.at(0);
  REQUIRE_MESSAGE(kernel.footprint, kernel.obstacle);
  LaunchValues launch{.arguments = {{}, {}}};
  launch.dimensions[0] = {256, 512, 1024, 64};
  for (const std::int32_t value : {400, 3}) {
    std::memcpy(launch.arguments.emplace_back(sizeof(value)).data(), &value, sizeof(value));
  }
  const std::vector<AccessBounds> bounds = bounds_of(*kernel.footprint, launch);
  std::int64_t low = INT64_MAX;
  std::int64_t high = INT64_MIN;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const MemoryObject& object = kernel.footprint->objects[kernel.footprint->accesses[i].object];
    if (object.argument != 0U || !bounds[i].happens()) continue;
    low = std::min(low, bounds[i].begin / 4);
    high = std::max(high, (bounds[i].end - 1) / 4);
  }
  if (low > high) return "none";
  return high - low > 1 << 30 ? "any" : fmt::format("{}..{}", low, high);
}

void check_touched(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& each : cases) CHECK_MESSAGE(touched(each.first) == each.second, each.first);
}

TEST_CASE("bounds follow arithmetic and guards") {
  check_touched({{"x[i] = 0;", "256..511"},
                 {"if (i < n) x[2 * i + 1] = 0;", "513..799"},
                 {"if (i >= n || i == 256) return; x[i - 1] = 0;", "256..398"},
                 {"if (i > 2 * n) x[i] = 0;", "none"},
                 {"x[clamp(i + r, 300, n - 1)] = 0;", "300..399"},
                 {"x[i / r] = x[i % 7];", "0..170"},
                 {"x[g * 100 + (l ^ 1)] = 0;", "400..763"},
                 {"uint j = i - 300; if (j < 10) x[(int)j] = 0;", "0..9"},
                 {"int2 p = (int2)(i, r); x[p.x - p.y] = 0;", "253..508"},
                 {"switch (i) { case 300: x[i] = 0; break; case 5: x[0] = 0; }", "300..300"}});
}

TEST_CASE("bounds follow what is read from memory as far as it is tested") {
  check_touched({{"x[data[i]] = 0;", "any"},
                 {"x[data[i] & 15] = 0;", "0..15"},
                 {"x[data[i] % 10] = 0;", "-9..9"},
                 {"x[i + (char)data[i]] = 0;", "128..638"},
                 {"int j = data[i]; if (j >= 0 && j < n) x[j] = 0;", "0..399"},
                 {"int j = data[i]; if (j < n) x[j] = 0;", "any"}});
}

TEST_CASE("bounds follow loops") {
  check_touched({{"for (int j = -r; j <= r; j++) x[i + j] = 0;", "253..514"},
                 {"for (int j = max(i - r, 0); j < min(i + r, n); j++) x[j] = 0;", "253..399"},
                 {"for (int j = i; j < n; j += get_global_size(0)) x[j] = 0;", "256..399"},
                 {"global int* p = x + i; for (int j = 0; j != 5; j++) *p++ = 0;", "256..515"},
                 {"for (int j = i - 2, end = i + 3; j != end; j++) x[j] = 0;", "254..513"},
                 {"for (global int* p = x + i + r; p != x + i; p--) *p = 0;", "257..514"},
                 {"for (int j = i; j != 2 * i; j += 2) x[j] = 0;", "any"},
                 {"for (int j = i; j < n; j += 1024) x[300] = 0; x[i] = 0;", "256..511"},
                 {"int j = i; for (; j < n; j += 1024) x[300] = 0; x[j] = 0;", "300..1535"},
                 {"int j = 0; do x[j] = 0; while (++j < r);", "0..2"},
                 {"for (int s = 32; s > 0; s >>= 1) if (l < s) x[l + s] = 0;", "1..63"},
                 {"for (int s = 1; s < 64; s *= 2) if (l >= s) x[l - s] = 0;", "0..62"},
                 {"int j = i; while (data[j]) j++; x[j] = 0;", "any"}});
}

TEST_CASE("a range of any size may be as short as its first id allows") {
  const auto analysis = analysis_of("kernel void k(global char* x) { x[get_global_size(0)] = 0; }");
  LaunchValues launch{.arguments = {{}}};
  launch.dimensions[0] = {0, 5000, std::nullopt, std::nullopt};
  CHECK(bounds_of(*analysis->kernels.at(0).footprint, launch).at(0).begin == 1);
}

TEST_CASE("a cache's bounds hold each launch's own, and suffice whenever those do") {
  const auto analysis = analysis_of(
      "kernel void k(global int* x, global const int* data, int n) {\n"
      "int i = get_global_id(0), own[8] = {1, 2};\n"
      "for (int j = 0; j < 3 && data[j]; j++) if (i + j < n) x[i + j] += own[data[i] & 7];\n"
      "if (i < n) x[i] = x[data[i]]; }");
  const auto footprint = analysis->kernels.at(0).footprint;
  BoundsCache cache(footprint);
  for (const std::int32_t n : {100, 7, 100, 5000, 64, 7}) {
    LaunchValues launch{.arguments = {{}, {}, std::vector<std::byte>(sizeof n)}};
    std::memcpy(launch.arguments[2].data(), &n, sizeof n);
    const std::uint64_t size = (n + 63) / 64 * 64UL;
    launch.dimensions[0] = {0, size, size, 64};
    const auto suffices = [&](std::uint32_t, const AccessBounds& it) {
      return it.is_within(0, 4L * n);
    };
    const auto own = bounds_of(*footprint, launch);
    const auto kept = cache.bounds(launch, suffices);
    for (std::uint32_t i = 0; i < own.size(); ++i) {
      CHECK(own[i].is_within(kept[i].begin, kept[i].end));
      CHECK(suffices(i, kept[i]) == suffices(i, own[i]));
    }
  }
}

TEST_CASE("bounds allow for overflow") {
  check_touched({{"x[(uchar)(i + 100)] = 0;", "0..255"},
                 {"x[(short)(i * 100)] = 0;", "-32768..32764"},
                 {"x[(uint)i * 0x1000000u >> 24] = 0;", "0..255"},
                 {"for (uchar j = 250; j != 4; j++) x[j] = 0;", "0..255"}});
}

}  // namespace
}  // namespace clyoke::compiler
