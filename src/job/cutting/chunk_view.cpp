#include "job/cutting/chunk_view.h"

#include <algorithm>

#include "compiler/evaluate/linear_form.h"
#include "job/cutting.h"
#include "job/cutting/lengths.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

using compiler::Wide;

/// No expression can spell these names. The records count from the origin.
constexpr const char* cutting_name = "(cutting)";
constexpr const char* origin_name = "(origin)";
constexpr const char* begin_name = "(begin)";
constexpr const char* end_name = "(end)";
constexpr const char* length_name = "(length)";

std::uint64_t origin_for(const Cut& cut, const ChunkPlace& place) {
  if (cut.how == Cutting::rebased) return place.first;
  if (!cut.margin || place.first < 2 * cut.most_records) return 0;
  const std::uint64_t origin = place.first - *cut.margin;
  return origin - origin % cut.multiple;
}

}  // namespace

bool needs_first(const Plan& plan) {
  const Cut& cut = plan.cut;
  if (cut.how != Cutting::rebased) return cut.how == Cutting::shifted || cut.needs_first;
  // A range of a fixed size ends somewhere in the input.
  return std::ranges::any_of(plan.spec->run, [&](const KernelSpec& entry) {
    return std::ranges::none_of(entry.global, [&](auto& it) { return follows_length(plan, it); });
  });
}

std::uint64_t enter_chunk(const Plan& plan, const ChunkPlace& place, Scope& scope) {
  const Cut& cut = plan.cut;
  set_built_in(*plan.spec, scope, "first", place.first);
  if (cut.how == Cutting::for_chunks) {
    set_length(plan, place.count, scope);
    return place.first;
  }
  const std::uint64_t end = place.first + place.count;
  const bool is_shifted = cut.how == Cutting::shifted;
  std::uint64_t length = end;
  if (is_shifted) {
    length = std::max(end, cut.records.value_or(end + std::min(place.following, cut.lookahead)));
  }
  if (is_shifted && !cut.margin && place.first > 0 && length > cut.most_countable) {
    fail_as(ErrorKind::job,
            "{}, and its types count only {} records; make the id, and the length, a long",
            cut.reason, cut.most_countable);
  }
  const std::uint64_t origin = origin_for(cut, place);
  set_length(plan, length - origin, scope);
  scope.set(cutting_name, static_cast<std::uint64_t>(cut.how));
  scope.set(origin_name, origin);
  scope.set(begin_name, place.first - origin);
  scope.set(end_name, end - origin);
  scope.set(length_name, length - origin);
  return origin;
}

Cutting cutting_of(const Scope& scope) {
  return static_cast<Cutting>(std::get<std::uint64_t>(*scope.find(cutting_name)));
}

ChunkIds chunk_ids(const KernelCut& cut, std::uint64_t size, const Scope& scope) {
  const auto number = [&](const char* name) { return std::get<std::uint64_t>(*scope.find(name)); };
  const auto id_at = [&](std::uint64_t record) {
    return compiler::ceil_div(record, cut.records) * cut.ids - cut.lag;
  };
  const std::uint64_t group = cut.group ? cut.group->at(cut.dimension) : 1;
  const std::uint64_t whole_size = cut.is_padded ? (size + group - 1) / group * group : size;
  const Cutting how = cutting_of(scope);
  // Where the ids count from an origin, a range of a fixed size ends that much sooner.
  const Wide passed = cut.follows_length ? 0 : id_at(number(origin_name)) + cut.lag;
  const Wide last = std::max<Wide>(whole_size - passed, 0);

  const Wide own_end = id_at(number(end_name));
  const bool is_last = number(end_name) == number(length_name);
  const bool stops_early = !is_last || (cut.is_idle_past_end && how != Cutting::whole);
  const Wide end = stops_early ? std::clamp<Wide>(own_end, 0, last) : last;
  const Wide begin =
      number(begin_name) == 0 ? 0 : std::clamp<Wide>(id_at(number(begin_name)), 0, end);
  return {static_cast<std::uint64_t>(begin), static_cast<std::uint64_t>(end), whole_size,
          how == Cutting::shifted,
          is_last && cut.is_idle_past_end && (how != Cutting::whole || !cut.sees_size) &&
              !cut.group && cut.follows_length && end >= own_end};
}

}  // namespace clyoke::job
