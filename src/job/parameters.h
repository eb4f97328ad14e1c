#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "job/plan.h"

// How a plan gets its parameters, files and tuning values: from the user, by default, or for a
// device.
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
  /// Of an NVIDIA GPU, such as 90. Otherwise 0.
  std::uint32_t compute_capability = 0;
};

/// Sets the device's properties and the job's tuning values for it. A value that `scope` holds
/// already stands unless it is pinned.
void choose_tuning(const Plan& plan, const Target& target, Scope& scope);
/// The same, and then checks the requirements.
void set_tuning(const Plan& plan, const Target& target, Scope& scope);

/// Applies the plan's `NAME=VALUE...`. Throws ErrorKind::arguments, also for a missing parameter.
void apply_values(Plan& plan);

bool accepts_file(const Buffer& buffer);

/// Applies `NAME=FILE`.
void name_file(Buffer& buffer, const std::string& file);

/// Applies `FILE...` and the tables' defaults, and checks that no buffer is left without a file.
void feed_files(Plan& plan);

/// `alternative` ends the message.
[[noreturn]] void refuse_for_lack_of_file(const Buffer& buffer, std::string_view alternative);

/// Gives each parameter that `scope` lacks its default, and checks the bounds. A default or bound
/// that names something else which `scope` lacks, such as a table's size, is left for a later call.
void settle_parameters(const Spec& spec, Scope& scope);

}  // namespace clyoke::job
