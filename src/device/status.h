#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "clyoke/error.h"

namespace clyoke::device {

/// A driver's failure that asking for less memory might avoid.
class MemoryRefused : public Error {
 public:
  explicit MemoryRefused(const std::string& message) : Error(ErrorKind::device, message) {}
};

/// An OpenCL status by name, such as "CL_OUT_OF_RESOURCES".
std::string status_name(int status);

/// Throws ErrorKind::device unless `status`, which `call` returned, is CL_SUCCESS.
void check(int status, std::string_view call);

}  // namespace clyoke::device
