#pragma once

#include <cstdint>
#include <string>

#include "job/instance.h"

namespace clyoke::job {

/// What a job may know of a device.
struct Target {
  bool is_cpu = false;
  /// `device_units` in expressions.
  std::uint32_t units = 1;
  /// `device_lanes` in expressions: the floats in one of its vector registers, and 1 on a GPU.
  std::uint32_t lanes = 1;
};

/// Sets the device's facts and the job's tuning values for it. A value that `scope` holds already
/// stands unless it is pinned.
void choose_tuning(const Instance& instance, const Target& target, Scope& scope);
/// The same, and then checks the requirements.
void set_tuning(const Instance& instance, const Target& target, Scope& scope);

/// The whole text for the compiler: definitions, then the sources with their includes expanded and
/// `#line` marks that lead back to the user's files. `scope` has been through `set_tuning`.
std::string program_text(const Instance& instance, const Target& target, const Scope& scope);

/// The same for a bare kernel's outline, whose parameters are not yet known.
std::string program_text(const Spec& outline, const Target& target);

}  // namespace clyoke::job
