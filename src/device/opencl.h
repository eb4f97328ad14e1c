#pragma once

#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <memory>
#include <string_view>

namespace clyoke::device {

/// Throws ErrorKind::device unless `status`, which `call` returned, is CL_SUCCESS.
void check(cl_int status, std::string_view call);

/// Makes an OpenCL object, whose constructor calls `call` and takes a place for its status last.
template <class Object, class... Arguments>
std::shared_ptr<Object> create(std::string_view call, const Arguments&... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = std::make_shared<Object>(arguments..., &status);
  check(status, call);
  return object;
}

}  // namespace clyoke::device
