#pragma once

#include <string>
#include <vector>

#include "job/spec.h"

namespace clyoke::job {

/// The job that a ready job's name, a .toml file, a folder or a .cl file stands for. For a .cl file
/// that is an outline with `is_bare`, name, folder and source, which `complete_bare` fills in.
Spec locate(const std::string& job);

/// The ready jobs and starters, by name.
std::vector<Spec> embedded_jobs();

}  // namespace clyoke::job
