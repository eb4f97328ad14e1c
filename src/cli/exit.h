#pragma once

#include <exception>
#include <functional>
#include <string>

namespace clyoke::cli {

/// Flushes what was printed and ends the process at once. Nothing is destroyed, because a driver
/// that is still opening, compiling or running an abandoned kernel would make that wait.
[[noreturn]] void exit_now(int status);

/// Has `exit_now` call that with the status, after the flush.
void before_exit(std::function<void(int)> last_act);
/// Has `exit_with` put that before messages, unless they begin with a rank already.
void name_origin_of_errors(std::string origin);

int status_for(const std::exception& error);
const char* message_of(const std::exception& error);

/// Prints the error, and exits with the status of its kind.
[[noreturn]] void exit_with(const std::exception& error);

}  // namespace clyoke::cli
