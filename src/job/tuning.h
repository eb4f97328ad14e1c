#pragma once

#include <cstdint>

#include "job/plan.h"

namespace clyoke::job {

/// What a job may know of a device.
struct Target {
  bool is_cpu = false;
  /// `device_units` in expressions.
  std::uint32_t units = 1;
  /// `device_lanes` in expressions: the floats in one of its vector registers, and 1 on a GPU.
  std::uint32_t lanes = 1;
  /// The bytes of local memory that a work-group may have.
  std::uint64_t local_memory = UINT64_MAX;
};

/// Sets the device's facts and the job's tuning values for it. A value that `scope` holds already
/// stands unless it is pinned.
void choose_tuning(const Plan& plan, const Target& target, Scope& scope);
/// The same, and then checks the requirements.
void set_tuning(const Plan& plan, const Target& target, Scope& scope);

}  // namespace clyoke::job
