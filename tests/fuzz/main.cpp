#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "clyoke/error.h"
#include "fuzz/targets.h"

namespace clyoke::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*feed)(std::string_view input);
};

constexpr std::array targets = {Target{"npy", npy},
                                Target{"text-array", text_array},
                                Target{"lines", lines},
                                Target{"graph", graph},
                                Target{"job-file", job_file},
                                Target{"expression", expression},
                                Target{"kernel-source", kernel_source},
                                Target{"option-text", option_text},
                                Target{"batch-line", batch_line},
                                Target{"oclgrind-log", oclgrind_log},
                                Target{"journal", journal}};

const Target* chosen = nullptr;

}  // namespace

void expect(bool holds, std::source_location place) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: a wrong result\n", place.file_name(), place.line());
  std::abort();
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer sets these names.

/// Picks the target by --target=NAME, which libFuzzer passes over, or else lists them all.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const Target& target : targets) {
    const std::span<char*> given(*arguments, *count);
    if (std::ranges::count(given, fmt::format("--target={}", target.name)) > 0) chosen = &target;
  }
  if (chosen != nullptr) return 0;
  for (const Target& target : targets) fmt::print("{}\n", target.name);
  std::exit(*count == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->feed({reinterpret_cast<const char*>(data), size});
  } catch (const Error& refusal) {
    expect(*refusal.what() != 0);
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace clyoke::fuzz
