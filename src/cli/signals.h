#pragma once

#include <optional>

namespace clyoke::cli {

/// Takes SIGINT, SIGTERM and SIGHUP out of the hands of drivers, which install handlers of their
/// own, by blocking them in every thread. It must be called before any thread starts.
void hold_stop_signals();

/// The stop signal that has arrived, if one has.
std::optional<int> stop_signal();

/// Catches SIGBUS, which a mapped file raises when it shrinks. A driver may replace the handler at
/// any time, so call it often.
void catch_shrinking_files();

/// Whether that has happened. The thread that met it is parked for good.
bool has_file_shrunk();

}  // namespace clyoke::cli
