#pragma once

#include <cstdint>
#include <string>

#include "clyoke/run_options.h"
#include "compiler/analysis.h"
#include "job/spec.h"

// A bare kernel's range, from `--grid` and `--block`.
namespace clyoke::job {

inline constexpr std::uint64_t usual_block = 256;

/// Refuses ids in several dimensions without a grid. It is a requirement, so `--help` still works.
void require_grid(const compiler::KernelInfo& kernel, const RunOptions& options,
                  const std::string& file, Spec& spec);

void set_range(const compiler::KernelInfo& kernel, const RunOptions& options, KernelSpec& entry);

}  // namespace clyoke::job
