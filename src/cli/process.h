#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

// The process's standard streams, and how it ends.
namespace clyoke::cli {

/// A file opened later would take the place of a closed standard stream. The stand-in is opened the
/// wrong way round, so that using it still fails.
void plug_closed_streams();

/// Writes to standard error. If that is closed or full, it is no reason to fail.
void tell_user(const std::string& text);

/// Drivers send a kernel's printf to descriptor 1, so that becomes standard error. Returns the
/// real standard output.
int set_standard_output_aside();

/// Writes all of `text` to what `set_standard_output_aside` returned, or throws.
void print_to(int standard_output, std::string_view text);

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
