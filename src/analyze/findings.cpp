#include "analyze/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/buffer_kinds.h"

namespace clyoke::analyze {
namespace {

constexpr const char* index_advice =
    "Check the kernel's indices against the buffer's size; --deep finds the line.";

constexpr const char* halo_advice =
    "This job is written for chunks. To read neighbouring records, give the input a halo = "
    "[before, after]; record i is then at before + i.";

bool may_lack_halo(const Workload& workload, const job::Buffer& buffer) {
  return workload.plan().cut.how == job::Cutting::for_chunks && buffer.role() == job::Role::input &&
         buffer.content != job::Content::lines;
}

std::string name_of_part(const job::Buffer& buffer, job::Part part) {
  const std::vector<job::NamedPart> parts = job::parts_of(*buffer.spec, buffer.content);
  return std::ranges::find(parts, part, &job::NamedPart::part)->name;
}

std::int64_t element_bytes(const job::Buffer& buffer, job::Part part) {
  if (part == job::Part::data) return static_cast<std::int64_t>(buffer.element_size);
  return part == job::Part::spans || part == job::Part::ids ? 8 : 4;
}

std::string how_many(const Answer& answer, const Difference& difference) {
  return fmt::format("({} of {} values)", difference.count, answer.size());
}

std::string stray_read_advice(const Workload& workload, const job::Buffer& buffer, Zone zone) {
  if (zone == Zone::inside) {
    return "Write each value before reading it, or give the buffer a fill in the job file.";
  }
  return may_lack_halo(workload, buffer) ? halo_advice : index_advice;
}

}  // namespace

Finding failed_check_finding(const Workload& workload, const exec::AccessFault& fault) {
  Finding finding{fault.is_write ? "write-out-of-bounds" : "read-out-of-bounds", fault.deed,
                  fault.advice.empty() ? "" : fault.advice + "."};
  if (!fault.buffer) return finding;
  const job::Buffer& buffer = workload.buffer(*fault.buffer);
  finding.buffer = buffer.name();
  if (!fault.is_write && may_lack_halo(workload, buffer))
    finding.advice += fmt::format("{}{}", finding.advice.empty() ? "" : " ", halo_advice);
  return finding;
}

Finding stray_write_finding(const Workload& workload, const StrayWrite& write) {
  const auto& [spot, size, offset] = write.overrun;
  const job::Buffer& buffer = workload.buffer(spot.part.buffer);
  const std::string name = name_of_part(buffer, spot.part.part);
  const std::int64_t element = element_bytes(buffer, spot.part.part);
  const bool is_after = spot.zone == Zone::after;
  std::string advice = index_advice;
  if (is_after && write.was_rounded_up) {
    advice =
        "The range was rounded up to whole work-groups, so the spare work-items must return, as "
        "in `if (i >= count) return;`. If they do, an index is too high.";
  }
  return {"write-out-of-bounds",
          fmt::format("kernel '{0}' writes {1} of '{2}': to {2}[{3}], where it has {4} element{5}",
                      write.kernel, is_after ? "past the end" : "before the start", name,
                      (is_after ? offset : offset - element + 1) / element, size / element,
                      size / element == 1 ? "" : "s"),
          advice, name};
}

Finding unwritten_finding(const Workload& workload, const Answer& answer, const Difference& gap) {
  return {"unwritten",
          fmt::format("{} is never written {}", answer.place_of(gap.index), how_many(answer, gap)),
          workload.buffer(answer.part.buffer).spec->no_init
              ? "Write it on every path through the kernel, or take away its no_init."
              : "A run gives 0 there. If that is meant, write the 0, or give the output a fill.",
          answer.name, answer.record_of(gap.index)};
}

Finding stray_read_finding(const Workload& workload, const Answer& answer,
                           const Difference& difference, const std::optional<Spot>& spot) {
  Finding finding{"read-out-of-bounds", "", "--deep finds the line of a read out of bounds.",
                  answer.name, answer.record_of(difference.index)};
  std::string cause = "memory that lies outside the buffers or was never written";
  if (spot) {
    const job::Buffer& buffer = workload.buffer(spot->part.buffer);
    const std::string name = name_of_part(buffer, spot->part.part);
    cause = fmt::format("a read {} of '{}'",
                        spot->zone == Zone::after ? "past the end" : "before the start", name);
    if (spot->zone == Zone::inside) {
      finding.kind = "uninitialized";
      cause = fmt::format("a part of '{}' that nothing has written yet", name);
    }
    finding.advice = stray_read_advice(workload, buffer, spot->zone);
  }
  finding.message = fmt::format("{} depends on {} {}", answer.place_of(difference.index), cause,
                                how_many(answer, difference));
  return finding;
}

Finding disagreement(std::string kind, const Side& one, const Side& other,
                     const Difference& difference, std::string advice) {
  const Answer& answer = one.answers[difference.answer];
  const std::uint64_t index = difference.index;
  return {std::move(kind),
          fmt::format("{} is {} {}, but {} {} {}", answer.place_of(index), answer.value_at(index),
                      one.how, other.answers[difference.answer].value_at(index), other.how,
                      how_many(answer, difference)),
          std::move(advice), answer.name, answer.record_of(index)};
}

}  // namespace clyoke::analyze
