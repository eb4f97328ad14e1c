#pragma once

#include <exception>
#include <string>
#include <vector>

#include "clyoke/error.h"

namespace clyoke::exec {

/// Any exception as an Error. One of another type counts as the device's failure.
Error as_error(const std::exception_ptr& exception);

template <class Kind>
bool is_a(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Kind&) {
    return true;
  } catch (...) {
    return false;
  }
}

/// What `work` throws, or null. The caller then holds the only reference, and can move it to
/// another thread. Inside a handler it could not, and ThreadSanitizer would take the last release
/// for a race.
template <class Work>
std::exception_ptr failure_of(const Work& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

/// An error for another thread. Copies of an exception share its message, by a count that
/// ThreadSanitizer cannot see, so it would report a race in the caller's program.
struct ErrorCopy {
  explicit ErrorCopy(const Error& error) : kind(error.kind()), message(error.what()) {}
  Error error() const { return {kind, message}; }

  ErrorKind kind;
  std::string message;
};

/// Why devices cannot run a job, by their labels, kept until it is known whether any can.
using Refusals = std::vector<std::pair<std::string, Error>>;
/// The one error for a job that no device can run. Like causes are given once.
Error combined(const Refusals& refusals);

}  // namespace clyoke::exec
