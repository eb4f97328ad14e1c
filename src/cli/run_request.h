#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"
#include "clyoke/analysis.h"
#include "clyoke/engine.h"

namespace clyoke::cli {

inline constexpr const char* run_usage = "JOB [FILE...] [NAME=VALUE...] [OPTION...]";

/// The flags that `engine_options` reads.
std::vector<Flag> device_flags();
/// The flags that say what to run, on which devices, and where the results go.
std::vector<Flag> run_flags();
/// The flags that say how a run is reported.
std::vector<Flag> reporting_flags();

EngineOptions engine_options(const Flags& flags);
/// Reads each FILE, DIR/ or NAME=FILE.
std::vector<Output> outputs_named(const std::vector<std::string>& words);
/// Reads the words after the first, which names the job.
RunOptions run_options(const Flags& flags);
/// The job that the first word names. A bare kernel is compiled for it.
JobDescription described_job(const Flags& flags);
std::vector<BufferPattern> described_patterns(const Flags& flags);

}  // namespace clyoke::cli
