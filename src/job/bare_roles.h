#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/run_options.h"
#include "compiler/analysis.h"
#include "job/spec.h"

// What a bare kernel's footprint says of its arguments.
namespace clyoke::job {

struct PointerUse {
  /// Otherwise the rest goes by its qualifiers.
  bool is_known = false;
  bool is_read = false;
  bool is_written = false;
  /// Somewhere its index grows with the id.
  bool follows_id = false;
  /// Set if all that touches it is one commutative atomic, whose result is unused.
  std::optional<Combine> combine;
};

/// By argument. Nothing is known of one that the kernel never uses, or if it has no footprint.
std::vector<PointerUse> pointer_uses(const compiler::KernelInfo& kernel);

/// The elements of that argument that the kernel can reach with the user's values, if they are few
/// enough for a total.
std::optional<std::uint64_t> elements_reached(const compiler::KernelInfo& kernel,
                                              std::size_t argument, const RunOptions& options);

/// Whether the kernel reads each of the `inputs` up to the record that the argument `bound` gives,
/// and never beyond.
bool is_bound_of_inputs(const compiler::KernelInfo& kernel, std::size_t bound,
                        const std::vector<std::size_t>& inputs, const RunOptions& options);

}  // namespace clyoke::job
