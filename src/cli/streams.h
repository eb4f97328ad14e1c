#pragma once

#include <string>
#include <string_view>

// The process's standard streams.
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

}  // namespace clyoke::cli
