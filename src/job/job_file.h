#pragma once

#include <string>
#include <string_view>

#include "job/spec.h"

namespace clyoke::job {

/// Reads and checks `text`, the content of `file` in `folder`, as the job called `name`.
Spec parse_job_file(std::string_view text, const Folder& folder, const std::string& file,
                    std::string name);

}  // namespace clyoke::job
