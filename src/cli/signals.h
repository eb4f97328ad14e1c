#pragma once

#include <optional>

#include "clyoke/error.h"

namespace clyoke::cli {

/// Takes SIGINT, SIGTERM and SIGHUP out of the hands of drivers, which install handlers of their
/// own, by blocking them in every thread. It must be called before any thread starts.
void hold_stop_signals();

/// The stop signal that has arrived, if one has.
std::optional<int> stop_signal();
/// Ends the process if one has, for where there is nothing to clean up.
void exit_if_stopped();

/// Catches the faults of other threads: SIGBUS, which a mapped file raises when it shrinks, and
/// those of a kernel that goes astray on a CPU. A driver may replace the handler at any time, so
/// call it often.
void catch_faults();

/// The error for such a fault, if there has been one. The thread that met it is parked for good.
std::optional<Error> fault();
/// Points to `clyoke check` if the fault may be a kernel's.
Error with_advice(const Error& fault);

}  // namespace clyoke::cli
