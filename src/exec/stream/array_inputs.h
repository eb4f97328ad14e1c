#pragma once

#include <map>

#include "io/array/arrays.h"
#include "job/plan.h"

namespace clyoke::exec {

using OpenArrays = std::map<const job::Buffer*, io::ArrayInput>;

/// Opens each of the plan's inputs that holds numbers. Several may take columns of the same files.
OpenArrays open_arrays(const job::Plan& plan, const io::ReadContext& context);

}  // namespace clyoke::exec
