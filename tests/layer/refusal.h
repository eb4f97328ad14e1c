#pragma once

#include <tuple>
#include <type_traits>

#include "driver.h"

namespace layer {

/// Fails as an OpenCL function does: by its result, or through its last argument.
template <class Result, class... Arguments>
Result refusal(cl_int status, Arguments... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    cl_int* into = std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
    if (into != nullptr) *into = status;
    return nullptr;
  } else {
    return status;
  }
}

}  // namespace layer
