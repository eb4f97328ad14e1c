#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/source.h"
#include "job/parameters.h"

namespace clyoke::job {

/// What the compiler needs of a job: its definitions, its files and the kernels that it runs.
/// `scope` has been through `set_tuning`. Throws if a source file is missing.
compiler::Source program_source(const Plan& plan, const Target& target, const Scope& scope);

/// The same for a bare kernel's outline, whose parameters are not yet known.
compiler::Source program_source(const Spec& outline, const Target& target);

/// Gives the job a run's `-D` and `-I`. Throws ErrorKind::arguments.
void apply_source_options(Spec& spec, const RunOptions& options);

/// By their names, the `files` of the job's folder and whatever they seem to include under any
/// condition. It is a guess that needs no device. The compiler finds what else they include.
std::map<std::string, std::string> likely_sources(const Spec& spec,
                                                  const std::vector<std::string>& files);

}  // namespace clyoke::job
