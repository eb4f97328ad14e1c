#pragma once

#include "job/setting.h"
#include "job/spec.h"

namespace clyoke::job {

/// Reads one entry of a job file's `[buffers]`.
BufferSpec read_buffer(const Setting& entry);

}  // namespace clyoke::job
