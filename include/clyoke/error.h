#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace clyoke {

enum class ErrorKind : std::uint8_t {
  arguments,  ///< An option, parameter or device selection is wrong.
  job,        ///< The job file or its kernel is wrong, or does not compile.
  input,      ///< A file cannot be read, or does not hold what the job needs.
  device,     ///< A device or its driver failed.
  result,     ///< The kernels ran, but what they gave cannot stand, such as an overflowed total.
  output,     ///< A result cannot be written.
  output_closed,  ///< The reader of a pipe has gone away.
  cancelled,
};

/// Every failure that clyoke reports. The message is for people and names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace clyoke
