#pragma once

#include <string>
#include <vector>

#include "clyoke/run_options.h"
#include "compiler/analysis.h"
#include "job/spec.h"

namespace clyoke::job {

/// The job that a ready job's name, a .toml file, a folder or a kernel's file stands for. For the
/// last that is an outline with `is_bare`, name, folder and source, which `complete_bare` fills in.
Spec locate(const std::string& job);

/// The same for a kernel's source, called `file`, and perhaps a job file for it.
Spec job_from_text(std::string source, std::optional<std::string> job_file,
                   const std::string& file = "kernel.cl");

/// The stream job that a bare kernel implies under those options.
Spec complete_bare(Spec outline, const std::vector<compiler::KernelInfo>& kernels,
                   const RunOptions& options);

/// A bare kernel's job without what `complete_bare` has filled in.
Spec outline_of(const Spec& bare);

/// The ready jobs and starters, by name.
std::vector<Spec> embedded_jobs();

}  // namespace clyoke::job
