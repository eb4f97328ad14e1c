#pragma once

#include <memory>

#include "clyoke/run_options.h"
#include "io/source/store/byte_store.h"
#include "job/spec.h"
#include "run/inbox.h"
#include "run/monitor.h"
#include "run/resources.h"

namespace clyoke::run {

/// Runs a resident job, or each member of its sweep, and returns once the outputs are complete.
void run_resident(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                  Resources& resources, Monitor& monitor, const std::shared_ptr<Inbox>& inbox,
                  const io::ReadContext& context);

}  // namespace clyoke::run
