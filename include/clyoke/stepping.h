#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "clyoke/array.h"

namespace clyoke {

/// As NAME=VALUE on the command line.
using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// A state or a table. A vector's lanes, or a struct's bytes, are its last dimension.
struct ArrayInfo {
  std::string name;
  Scalar type = Scalar::u8;
  Shape shape;
};

/// What one call of `Simulation::step` did.
struct Stepped {
  std::uint64_t steps = 0;
  /// It stopped because the job's `until` held.
  bool converged = false;
  /// Set if it ran out of the job's own steps, and the job must converge.
  std::string warning;
};

}  // namespace clyoke
