#pragma once

#include "run/peers.h"
#include "run/tenancy.h"

namespace clyoke::run {

/// Runs and saves a member that another process has dealt, with no rival. It blocks, and reports
/// through the functions of `dealt`.
void run_lone_member(const Members& members, const RemoteMember& dealt,
                     std::shared_ptr<Tenancy> tenancy, Monitor& monitor,
                     const io::ReadContext& context);

}  // namespace clyoke::run
