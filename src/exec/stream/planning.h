#pragma once

#include <optional>

#include "exec/resources.h"
#include "exec/stream/source.h"

namespace clyoke::exec {

/// Decides how the open `source` is cut, sets the plan's `cut`, and has the source adopt it. No
/// device opens for that. The input is counted first if the cut depends on its length, or is whole.
void settle_cut(job::Plan& plan, Source& source, const Resources& resources,
                const Interrupt& interrupt);

/// The same for a run that cannot be cut, or not any longer. `reason` is "file:line: cause". Throws
/// ErrorKind::input as soon as the input is known to fit no device.
void settle_whole(job::Plan& plan, std::string reason, Source& source, const Resources& resources,
                  const Interrupt& interrupt);

/// What the Engine keeps a job under. Nothing if the tables are so large that hashing them would
/// slow each run down.
std::optional<PlanKey> key_of(const job::Plan& plan);

}  // namespace clyoke::exec
