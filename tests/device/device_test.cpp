#include <doctest/doctest.h>

#include "device/info.h"
#include "support.h"

namespace clyoke::device {
namespace {

std::vector<Info> crowded_machine() {
  std::vector<Info> all;
  const auto add = [&](std::size_t platform, std::size_t index, DeviceType type, const char* name,
                       const char* platform_name) {
    Info& info = all.emplace_back();
    info.id = std::to_string(platform) + ":" + std::to_string(index);
    info.platform_index = platform;
    info.index = index;
    info.type = type;
    info.name = name;
    info.platform = platform_name;
  };
  add(0, 0, DeviceType::cpu, "pthread-Xeon", "Portable Computing Language");
  add(1, 0, DeviceType::gpu, "NVIDIA H100", "NVIDIA CUDA");
  add(1, 1, DeviceType::gpu, "NVIDIA T4", "NVIDIA CUDA");
  add(2, 0, DeviceType::cpu, "Intel Xeon", "Intel(R) OpenCL");
  add(3, 0, DeviceType::accelerator, "Oclgrind Simulator", "Oclgrind");
  return all;
}

std::string selected(const std::string& platform, const std::string& devices) {
  std::string ids;
  for (const Info& info : select(crowded_machine(), platform, devices)) ids += info.id + " ";
  return ids;
}

TEST_CASE("the default is every GPU and one driver for the CPU") {
  CHECK(selected("", "") == "0:0 1:0 1:1 ");
  CHECK(selected("", "cpu") == "0:0 ");
  CHECK(selected("intel", "") == "2:0 ");
  CHECK(selected("oclgrind", "") == "3:0 ");
}

TEST_CASE("devices are selected by type, id, number and name") {
  CHECK(selected("", "gpu") == "1:0 1:1 ");
  CHECK(selected("", "all") == "0:0 1:0 1:1 2:0 3:0 ");
  CHECK(selected("", "2:0, h100,GPU") == "1:0 1:1 2:0 ");
  CHECK(selected("1", "1") == "1:1 ");
  CHECK(selected("PoCL", "0") == "0:0 ");
}

TEST_CASE("a driver that cuts loops short runs nothing unless it is named") {
  std::vector<Info> all = crowded_machine();
  all.front().name = "llvmpipe (LLVM 15.0.6, 256 bits)";
  CHECK(select(all, "", "cpu").at(0).id == "2:0");
  CHECK(select(all, "", "").at(0).id == "1:0");
  all.resize(1);
  CHECK(test::error_of([&] { select(all, "", ""); }).starts_with("llvmpipe gives wrong results"));
  CHECK(select(all, "", "llvmpipe").size() == 1);
}

TEST_CASE("a selection that matches nothing lists what exists") {
  for (const char* devices : {"radeon", "gpu,radeon", "9:9", "0", ","}) {
    const std::string message = test::error_of([&] { selected("", devices); });
    CHECK(message.find("1:1  gpu  NVIDIA T4") != std::string::npos);
  }
  CHECK(test::error_of([] { selected("7", ""); }).starts_with("no platform matches '7'"));
  CHECK(test::error_of([] { selected("nvidia", "cpu"); }).starts_with("no device matches 'cpu'"));
}

}  // namespace
}  // namespace clyoke::device
