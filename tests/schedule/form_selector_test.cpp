#include "schedule/form_selector.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace clyoke::schedule {
namespace {

/// Runs the loop for a while, given each form's time for a step. Returns the time spent in each.
std::vector<double> time_in_forms(FormSelector& selector, const std::vector<double>& step_s,
                                  double seconds) {
  std::vector<double> spent(step_s.size());
  while (std::reduce(spent.begin(), spent.end()) < seconds) {
    const std::size_t form = selector.next_form();
    const std::uint64_t steps = std::min(selector.next_length(), form == 0 ? 512UL : 8192UL);
    spent[form] += static_cast<double>(steps) * step_s[form];
    selector.learn(form, steps, static_cast<double>(steps) * step_s[form]);
  }
  return spent;
}

TEST_CASE("only a long loop of short launches is worth fusing") {
  FormSelector brief;
  CHECK_FALSE(brief.is_worth_fusing(2, false, 1'000'000));
  time_in_forms(brief, {10e-6}, 0.02);
  CHECK(brief.is_worth_fusing(2, false, 1'000'000));
  CHECK_FALSE(brief.is_worth_fusing(2, false, 1000));
  CHECK_FALSE(brief.is_worth_fusing(2, false, 0));
  time_in_forms(brief, {10e-6}, 0.1);
  CHECK(brief.is_worth_fusing(2, false, 0));

  FormSelector heavy;
  time_in_forms(heavy, {1e-3}, 3);
  CHECK_FALSE(heavy.is_worth_fusing(2, true, 1'000'000));
}

TEST_CASE("a batch that seemed to take no time does not lengthen the trials") {
  FormSelector selector;
  time_in_forms(selector, {17e-6}, 0.02);
  selector.learn(0, 512, 50e-6);
  selector.add_forms(1);
  CHECK_LT(time_in_forms(selector, {17e-6, 50e-6}, 0.2)[1], 0.005);
}

TEST_CASE("the fastest form gets nearly all the time, also once it is another") {
  FormSelector selector;
  time_in_forms(selector, {10e-6}, 0.02);
  selector.add_forms(3);
  CHECK_GT(time_in_forms(selector, {10e-6, 30e-6, 2e-6, 3e-6}, 10)[2], 9.75);
  // A member's thread is put aside at each meeting.
  CHECK_GT(time_in_forms(selector, {10e-6, 30e-6, 40e-6, 50e-6}, 20)[0], 18);
  CHECK_GT(time_in_forms(selector, {10e-6, 30e-6, 40e-6, 1e-6}, 20)[3], 18);
}

}  // namespace
}  // namespace clyoke::schedule
