#pragma once

#include <string>
#include <string_view>

#include "job/setting.h"
#include "job/spec.h"

namespace clyoke::job {

/// Reads and checks `text`, the content of `file` in `folder`, as the job called `name`.
Spec parse_job_file(std::string_view text, const Folder& folder, const std::string& file,
                    std::string name);

// Some of its steps have a file of their own.

/// Reads one entry of a job file's `[buffers]`.
BufferSpec read_buffer(const Setting& entry, const std::vector<BufferSpec>& earlier);

/// Gives whole arrays their X_nx, X_ny and X_nz, unless the job has declared those names.
void name_axes(Spec& spec);

/// An entry of `[derived]`, in a job whose parameters and buffers have been read.
DerivedSpec read_derived(const Setting& entry, const Spec& spec);

/// Checks that a job declares each name once, and uses only names that it has.
void check_names(const Spec& spec);

}  // namespace clyoke::job
