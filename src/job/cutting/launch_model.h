#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "compiler/evaluate/evaluator.h"
#include "compiler/structure.h"
#include "job/binding.h"

namespace clyoke::job {

using compiler::Wide;

/// What the results may depend on, beside the data.
inline constexpr compiler::Dependence on_position = 1;
inline constexpr compiler::Dependence on_length = 2;

/// The least step by which a launch can be cut: so many work-items, which go with so many records.
struct Granule {
  std::uint64_t ids = 1;
  std::uint64_t records = 1;
  /// Granule q begins at the id `q * ids - lag`.
  std::int64_t lag = 0;
};

/// Which launches over a whole input to consider, and which of their granules.
struct Lengths {
  /// The input has at most this many records, or exactly so many.
  std::uint64_t records = 0;
  bool is_exact = false;
  /// How many records come before the granule, and how many there are from its start on.
  compiler::Interval before{-compiler::unbounded, compiler::unbounded};
  compiler::Interval remaining{-compiler::unbounded, compiler::unbounded};
  /// Includes the work-items that rounding a range up would add.
  bool is_rounded = false;
};

/// One kernel's launch over a whole input, in terms of a granule's position and the input's length.
class LaunchModel {
 public:
  /// The arguments must outlive it, and the kernel must have a footprint.
  LaunchModel(const Plan& plan, const BoundKernel& kernel, const Scope& scope);

  const compiler::Footprint& footprint() const { return *kernel_.signature.footprint; }
  const compiler::Queries& queries() const { return queries_; }
  /// With its dimension and its group, and a granule that is still to be found.
  const KernelCut& geometry() const { return geometry_; }
  /// The work-items for each record, or 0 if the range is not such a multiple.
  std::uint64_t ids_per_record() const { return ids_per_record_; }
  /// Something follows the length other than in proportion, so it must be exact.
  bool needs_exact_length() const { return needs_exact_length_; }
  /// The range and the group are known, and the range grows in one dimension at most.
  bool has_one_dimension_to_cut() const { return has_one_dimension_to_cut_; }

  /// Its `position` counts granules.
  compiler::SymbolicLaunch launch(const Granule& granule, const Lengths& lengths) const;

 private:
  void choose_dimension();
  void choose_group();
  compiler::LaunchValues values(const Scope& sized) const;
  void place_ids(compiler::SymbolicLaunch& launch, const compiler::LinearForm& size,
                 const Granule& granule, const Lengths& lengths) const;

  const Plan& plan_;
  const BoundKernel& kernel_;
  const Scope& scope_;
  compiler::Queries queries_;
  KernelCut geometry_;
  std::uint64_t ids_per_record_ = 0;
  bool needs_exact_length_ = false;
  bool has_one_dimension_to_cut_ = true;
};

}  // namespace clyoke::job
