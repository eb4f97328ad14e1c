#pragma once

#include <span>

namespace clyoke::cli {

/// A command's words, beginning with its own name.
using Arguments = std::span<const char* const>;

// Each throws clyoke::Error if it fails.
void batch_command(Arguments arguments);
void bench_command(Arguments arguments);
void check_command(Arguments arguments);
void tune_command(Arguments arguments);
void devices_command(Arguments arguments);
void jobs_command(Arguments arguments);
void new_command(Arguments arguments);
void run_command(Arguments arguments);

}  // namespace clyoke::cli
