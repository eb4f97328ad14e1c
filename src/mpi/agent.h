#pragma once

#include "cli/commands.h"
#include "clyoke/engine.h"
#include "mpi/host_share.h"

namespace clyoke::mpi {

/// What lies behind the public types.
struct Access {
  static const auto& resources(Engine& engine) { return engine.resources_; }
  static const auto& spec(const Job& job) { return job.spec_; }
};

/// The whole life of a rank other than 0: it lends its devices until rank 0 dismisses it. It prints
/// nothing, and sends its errors to rank 0.
[[noreturn]] void serve(Link& link, const HostShare& share, cli::Arguments arguments);

}  // namespace clyoke::mpi
