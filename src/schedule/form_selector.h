#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace clyoke::schedule {

/// Chooses among the forms in which a loop's steps can run, by timing each on real steps. Form 0
/// launches every kernel by itself, and the others are fused. All give the same results.
class FormSelector {
 public:
  /// Whether fused forms could repay their build. `steps_left` is 0 if that is not known.
  bool is_worth_fusing(std::uint64_t launches_per_step, bool is_cpu,
                       std::uint64_t steps_left) const;
  void add_forms(std::size_t count) { forms_.resize(forms_.size() + count); }

  std::size_t next_form() const;
  /// The most steps for a batch in that form.
  std::uint64_t next_length() const;
  void learn(std::size_t form, std::uint64_t steps, double seconds);

 private:
  struct Form {
    /// For a step, in its latest batches. The less counts, since a batch can only be held up.
    std::array<double, 2> seconds{std::numeric_limits<double>::infinity(),
                                  std::numeric_limits<double>::infinity()};
    unsigned batches = 0;
    /// On the scale of `elapsed_s_`.
    double due_s = 0;

    double step_s() const;
  };

  std::size_t fastest() const;

  std::vector<Form> forms_{1};
  double elapsed_s_ = 0;
};

}  // namespace clyoke::schedule
