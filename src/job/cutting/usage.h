#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/cutting/launch_model.h"

namespace clyoke::job {

/// The bytes of a buffer that granule q touches: from `q * stride + low` up to `q * stride + high`.
struct Reach {
  Wide stride = 0;
  Wide low = 0;
  Wide high = 0;
  /// The rows that all granules together touch, if something other than the input's length limits
  /// them, such as a bound that the user gives. Otherwise `compiler::unbounded`.
  Wide most_rows = 0;
};

/// An access that does not move along with the granules.
struct Stray {
  const compiler::MemoryAccess* access = nullptr;
  /// It is a read that may well stay in its chunk, so the run can try.
  bool is_tolerable = false;
  /// It is a read whose place the data play no part in, so it may be near at the true length.
  bool is_computed = false;
  bool follows_length = false;
  /// Such as "it writes 'y' at places that depend on the data".
  std::string cause;
};

struct Usage {
  /// By the buffer's index.
  std::map<std::size_t, Reach> reaches;
  std::vector<Stray> strays;
};

/// Answers what the planner asks about one kernel's accesses.
class KernelUsage {
 public:
  /// `written` holds the buffers that any of the job's kernels writes. The arguments must outlive
  /// it.
  KernelUsage(const Plan& plan, const BoundKernel& kernel, const Scope& scope,
              const std::set<std::size_t>& written);

  const LaunchModel& model() const { return model_; }

  /// Finds the least granule in which the buffers are indexed linearly. The rest use it.
  void find_granule(std::optional<std::uint64_t> exact_length);
  const Granule& granule() const { return granule_; }

  Usage usage(const Lengths& lengths) const;
  /// The first place whose behaviour changes with `quantity`, apart from touching other rows.
  std::optional<compiler::SourceLine> dependence(const Lengths& lengths,
                                                 compiler::Dependence quantity) const;
  /// Whether the granules that begin past the input's end do nothing.
  bool is_idle_past_end(Lengths lengths) const;

 private:
  /// An access to a buffer with a row for some records.
  struct RowAccess {
    const compiler::MemoryAccess* access = nullptr;
    std::size_t buffer = 0;
    Wide row = 1;
  };
  /// What a trial shows of each of them.
  struct Slope {
    Wide bytes = 0;
    Wide low = 0;
    bool is_nonlinear = false;
  };

  std::vector<Slope> slopes(const Lengths& lengths, std::set<Wide>& divisors) const;
  void refine_granule(const Lengths& lengths);
  void match_records(const std::vector<Slope>& found, const Lengths& lengths);
  void find_lag(const std::vector<Slope>& found);
  Wide stride_of(const RowAccess& access) const;
  bool has_own_length(std::size_t buffer) const;
  /// It is a bare kernel's output only for lack of a length.
  bool could_be_total(const RowAccess& access) const;
  std::optional<Stray> stray(const RowAccess& each, const compiler::Evaluated& offset,
                             const compiler::LinearForm& position, const Lengths& lengths,
                             Usage& usage) const;

  const Plan& plan_;
  const BoundKernel& kernel_;
  const std::set<std::size_t>& written_;
  LaunchModel model_;
  std::vector<RowAccess> row_accesses_;
  Granule granule_;
  /// In bytes for each granule, where that is not a row for each record.
  std::map<std::size_t, Wide> own_strides_;
};

}  // namespace clyoke::job
