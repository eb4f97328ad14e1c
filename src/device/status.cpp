#include "device/status.h"

#include <fmt/core.h>

#include "clyoke/error.h"
#include "device/opencl.h"

namespace clyoke::device {

std::string status_name(int status) {
#define CLYOKE_NAME(code) \
  case code:              \
    return #code
  switch (status) {
    CLYOKE_NAME(CL_DEVICE_NOT_FOUND);
    CLYOKE_NAME(CL_DEVICE_NOT_AVAILABLE);
    CLYOKE_NAME(CL_COMPILER_NOT_AVAILABLE);
    CLYOKE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CLYOKE_NAME(CL_OUT_OF_RESOURCES);
    CLYOKE_NAME(CL_OUT_OF_HOST_MEMORY);
    CLYOKE_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    CLYOKE_NAME(CL_MEM_COPY_OVERLAP);
    CLYOKE_NAME(CL_BUILD_PROGRAM_FAILURE);
    CLYOKE_NAME(CL_MAP_FAILURE);
    CLYOKE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    CLYOKE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CLYOKE_NAME(CL_DEVICE_PARTITION_FAILED);
    CLYOKE_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    CLYOKE_NAME(CL_INVALID_VALUE);
    CLYOKE_NAME(CL_INVALID_PLATFORM);
    CLYOKE_NAME(CL_INVALID_DEVICE);
    CLYOKE_NAME(CL_INVALID_CONTEXT);
    CLYOKE_NAME(CL_INVALID_QUEUE_PROPERTIES);
    CLYOKE_NAME(CL_INVALID_COMMAND_QUEUE);
    CLYOKE_NAME(CL_INVALID_HOST_PTR);
    CLYOKE_NAME(CL_INVALID_MEM_OBJECT);
    CLYOKE_NAME(CL_INVALID_BINARY);
    CLYOKE_NAME(CL_INVALID_BUILD_OPTIONS);
    CLYOKE_NAME(CL_INVALID_PROGRAM);
    CLYOKE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    CLYOKE_NAME(CL_INVALID_KERNEL_NAME);
    CLYOKE_NAME(CL_INVALID_KERNEL_DEFINITION);
    CLYOKE_NAME(CL_INVALID_KERNEL);
    CLYOKE_NAME(CL_INVALID_ARG_INDEX);
    CLYOKE_NAME(CL_INVALID_ARG_VALUE);
    CLYOKE_NAME(CL_INVALID_ARG_SIZE);
    CLYOKE_NAME(CL_INVALID_KERNEL_ARGS);
    CLYOKE_NAME(CL_INVALID_WORK_DIMENSION);
    CLYOKE_NAME(CL_INVALID_WORK_GROUP_SIZE);
    CLYOKE_NAME(CL_INVALID_WORK_ITEM_SIZE);
    CLYOKE_NAME(CL_INVALID_EVENT);
    CLYOKE_NAME(CL_INVALID_OPERATION);
    CLYOKE_NAME(CL_INVALID_BUFFER_SIZE);
    CLYOKE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    CLYOKE_NAME(CL_INVALID_DEVICE_PARTITION_COUNT);
    default:
      return fmt::format("the driver's own status {}", status);
  }
#undef CLYOKE_NAME
}

bool is_memory_refusal(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const MemoryRefused&) {
    return true;
  } catch (const std::bad_alloc&) {
    return true;
  } catch (...) {
    return false;
  }
}

void check(int status, std::string_view call) {
  if (status == CL_SUCCESS) return;
  const std::string message = fmt::format("{} failed with {}", call, status_name(status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    throw MemoryRefused(message);
  throw Error(ErrorKind::device, message);
}

}  // namespace clyoke::device
