#pragma once

#include <map>
#include <memory>

#include "clyoke/stepping.h"
#include "exec/prepare/device_job.h"
#include "io/store/byte_store.h"

namespace clyoke::exec {

/// What NAME=VALUE and NAME=FILE make of a resident job between two steps.
struct Steering {
  /// Reads the files, and leaves the job as it is. Throws for what cannot change.
  Steering(const DeviceJob& job, const NamedValues& values, const io::ReadContext& context);

  /// Null if no parameter is given.
  std::shared_ptr<const job::Plan> plan;
  /// The buffers' new contents, by their index.
  std::map<std::size_t, Bytes> contents;
};

/// Whether a buffer is a state or a table that lies on the device as one array.
bool is_steerable(const DeviceJob& job, std::size_t buffer);

}  // namespace clyoke::exec
