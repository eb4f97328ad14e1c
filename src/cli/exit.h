#pragma once

#include <exception>

namespace clyoke::cli {

/// Flushes what was printed and ends the process at once. Nothing is destroyed, because a driver
/// that is still opening, compiling or running an abandoned kernel would make that wait.
[[noreturn]] void exit_now(int status);

int status_for(const std::exception& error);

/// Prints the error, and exits with the status of its kind.
[[noreturn]] void exit_with(const std::exception& error);

}  // namespace clyoke::cli
