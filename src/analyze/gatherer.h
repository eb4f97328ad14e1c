#pragma once

#include <functional>

#include "analyze/answers.h"
#include "analyze/workload.h"
#include "exec/iterate/stepper.h"

namespace clyoke::analyze {

/// Has `run` give each chunk of a sample its results, and joins those as a run would commit them.
/// Throws ErrorKind::result where a run would.
Answers gather_answers(const Workload& workload, const Sample& sample,
                       const std::function<exec::Chunk(const exec::Chunk&)>& run);

/// The answers that the saved buffers of a resident job make.
Answers saved_answers(const exec::DeviceJob& job, const exec::HostCopies& copies);

}  // namespace clyoke::analyze
