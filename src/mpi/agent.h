#pragma once

#include "cli/commands.h"
#include "mpi/host_share.h"

namespace clyoke::mpi {

/// The whole life of a rank other than 0: it lends its devices until rank 0 dismisses it. It prints
/// nothing, and sends its errors to rank 0.
[[noreturn]] void serve(Link& link, const HostShare& share, cli::Arguments arguments);

}  // namespace clyoke::mpi
