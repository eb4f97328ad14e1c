#pragma once

#include <memory>

#include "exec/iterate/loop.h"

namespace clyoke::exec {

/// Passes batches on to `queue`, and makes them fused ones where that measures faster.
std::shared_ptr<StepSubmitter> with_fusion(std::shared_ptr<StepSubmitter> queue,
                                           std::shared_ptr<Stepper> stepper,
                                           std::shared_ptr<DeviceSession> session);

}  // namespace clyoke::exec
