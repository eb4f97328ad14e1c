#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clyoke/run_options.h"
#include "job/spec.h"

// Checks a run's options, and reads the small languages of --sweep and --probe.
namespace clyoke::job {

/// Throws ErrorKind::arguments for options that are out of range, or not for this kind of job.
void check_options(const Spec& spec, const RunOptions& options);

inline constexpr std::size_t most_members = 100'000;

[[noreturn]] void refuse_sweep(const std::string& name, const std::string& problem);

/// The values that "a,b,c" or "from:to:count" gives `name`. Throws ErrorKind::arguments.
std::vector<std::string> sweep_values(const std::string& name, const std::string& text);

/// Reads "[15,0]", or "" as the index 0.
std::optional<std::vector<std::uint64_t>> probe_index(std::string_view text);

}  // namespace clyoke::job
