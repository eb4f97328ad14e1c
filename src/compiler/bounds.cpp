#include "compiler/bounds.h"

namespace clyoke::compiler {

std::vector<AccessBounds> bounds_of(const Footprint& footprint, const LaunchValues&) {
  return {footprint.accesses.size(), {INT64_MIN, INT64_MAX, UINT64_MAX}};
}

}  // namespace clyoke::compiler
