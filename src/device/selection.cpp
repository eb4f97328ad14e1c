#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>

#include "base/letter_case.h"
#include "clyoke/error.h"
#include "device/info.h"
#include "device/quirks.h"

namespace clyoke::device {
namespace {

bool mentions(const std::string& name, const std::string& part) {
  return in_lower_case(name).find(part) != std::string::npos;
}

bool consists_of(const std::string& text, const char* letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string::npos;
}

bool is_number(const std::string& text) {
  return consists_of(text, "0123456789");
}

[[noreturn]] void refuse_selection(const std::string& problem, const std::vector<Info>& all) {
  std::string message = problem + ". There are:";
  for (const Info& info : all) {
    message +=
        fmt::format("\n  {}  {}  {}  [{}]", info.id, name_of(info.type), info.name, info.platform);
  }
  throw Error(ErrorKind::arguments, message);
}

bool on_platform(const Info& info, const std::string& platform) {
  if (is_number(platform)) return std::to_string(info.platform_index) == platform;
  // PoCL is known by that name, but spells it out.
  if (platform == "pocl") return mentions(info.platform, "portable computing language");
  return mentions(info.platform, platform);
}

bool answers_to(const Info& info, const std::string& word) {
  if (word == "all") return true;
  // Every CPU driver drives the same cores, so "cpu" means one of them.
  if (word == "cpu") return info.is_cpu() && info.is_default;
  if (word == "gpu" || word == "accelerator") return name_of(info.type) == word;
  if (is_number(word)) return std::to_string(info.index) == word;
  if (consists_of(word, "0123456789:")) return info.id == word;
  return !word.empty() && mentions(info.name, word);
}

}  // namespace

void mark_defaults(std::vector<Info>& devices) {
  std::optional<std::size_t> cpu_platform;
  for (Info& info : devices) {
    if (quirks::cuts_loops_short(info.name)) {
      info.is_default = false;
    } else if (info.is_cpu()) {
      if (!cpu_platform) cpu_platform = info.platform_index;
      info.is_default = info.platform_index == cpu_platform;
    } else {
      info.is_default = !quirks::is_simulator(info.platform) && !quirks::is_emulator(info.platform);
    }
  }
  if (std::ranges::none_of(devices, &Info::is_default)) {
    for (Info& info : devices) info.is_default = !quirks::cuts_loops_short(info.name);
  }
}

std::vector<Info> select(const std::vector<Info>& all, const std::string& platform,
                         const std::string& devices) {
  std::vector<Info> candidates = all;
  std::erase_if(candidates,
                [&](const Info& info) { return !on_platform(info, in_lower_case(platform)); });
  if (candidates.empty()) refuse_selection(fmt::format("no platform matches '{}'", platform), all);
  mark_defaults(candidates);

  if (devices.empty()) {
    std::erase_if(candidates, [](const Info& info) { return !info.is_default; });
    if (candidates.empty()) {
      refuse_selection(
          "llvmpipe gives wrong results for some kernels, so only --device llvmpipe selects it. "
          "For the CPU, install PoCL (apt install pocl-opencl-icd)",
          all);
    }
    return candidates;
  }
  const bool one_platform = candidates.front().platform_index == candidates.back().platform_index;
  std::set<std::string> chosen;
  std::istringstream list(in_lower_case(devices));
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    word.erase(word.find_last_not_of(' ') + 1);
    if (is_number(word) && !one_platform) {
      refuse_selection(
          fmt::format("--device {0} needs one platform: add --platform, or write P:{0}", word),
          all);
    }
    bool matched = false;
    for (const Info& info : candidates) {
      if (!answers_to(info, word)) continue;
      chosen.insert(info.id);
      matched = true;
    }
    if (!matched) refuse_selection(fmt::format("no device matches '{}'", word), all);
  }
  std::erase_if(candidates, [&](const Info& info) { return !chosen.contains(info.id); });
  if (candidates.empty()) refuse_selection("--device names no device", all);
  return candidates;
}

}  // namespace clyoke::device
