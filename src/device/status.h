#pragma once

#include <string>
#include <string_view>

namespace clyoke::device {

/// An OpenCL status by name, such as "CL_OUT_OF_RESOURCES".
std::string status_name(int status);

/// Throws ErrorKind::device unless `status`, which `call` returned, is CL_SUCCESS.
void check(int status, std::string_view call);

}  // namespace clyoke::device
