#pragma once

#include "run/stream/worker.h"

namespace clyoke::run {

/// Runs the first records whole and in two parts, and throws ErrorKind::job if the results differ.
/// A bare kernel declares nothing, so this is how one that looks beyond its own record is caught.
/// It waits for the first input, and nothing else may use the source meanwhile.
void check_sample(Worker& worker, Source& source, const job::Instance& instance,
                  const io::Interrupt& interrupt);

}  // namespace clyoke::run
