#include "exec/stream/sample_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "clyoke/error.h"

namespace clyoke::exec {
namespace {

constexpr std::uint64_t sample_records = 256;
/// How long a pipe gets to bring a whole sample, and a device to answer before the next is asked.
constexpr double pipe_patience = 0.2;
constexpr double device_patience = 2;

/// The bytes that a record gave for an output, or none if its span is out of bounds.
std::string_view result_of(const Chunk& chunk, std::size_t buffer, std::uint64_t record) {
  const Column& column = chunk.results.columns[column_of({buffer})];
  const std::string_view all(column.values.view<char>().data(), column.values.size);
  if (!column.is_text()) {
    const std::uint64_t size = all.size() / chunk.size.count;
    return all.substr(record * size, size);
  }
  const LineSpan span = column.spans.view<LineSpan>()[record];
  return span.start <= all.size() ? all.substr(span.start, span.length) : "";
}

/// A driver may vectorise one work-group size and not another, which changes the rounding.
bool agree(std::string_view one, std::string_view other, VectorType type) {
  if (one == other) return true;
  if (one.size() != other.size()) return false;
  return visit_scalar(type.scalar, [&](auto value) {
    const auto at = [&](std::string_view bytes, std::size_t index) {
      std::memcpy(&value, bytes.data() + index * sizeof(value), sizeof(value));
      return value;
    };
    const double rounding = sizeof(value) == sizeof(double) ? 1e-12 : 1e-5;
    for (std::size_t i = 0; i < one.size() / sizeof(value); ++i) {
      const bool is_padding = type.lanes == 3 && i % 4 == 3;
      if (is_padding || at(one, i) == at(other, i)) continue;
      const auto a = static_cast<double>(at(one, i));
      const auto b = static_cast<double>(at(other, i));
      const bool is_close = std::abs(a - b) <= rounding * std::min(std::abs(a), std::abs(b));
      if (!is_float(type.scalar) || !(is_close || (std::isnan(a) && std::isnan(b)))) return false;
    }
    return true;
  });
}

[[noreturn]] void refuse_kernel(const job::Buffer& output, std::uint64_t record) {
  throw Error(
      ErrorKind::job,
      fmt::format(
          "the kernel's results depend on how the input is cut into chunks: '{}' changed at record "
          "{}. A kernel sees one chunk, with records numbered from 0.\n"
          "  To read neighbouring records, write a job file and give the input a halo.\n"
          "  For a record's place in the whole input, take the argument `ulong first` and add it.\n"
          "  To count or sum over records, write a job file with a total.\n"
          "  To see all the data at once, make it a table, or write a resident job",
          output.name(), record));
}

}  // namespace

SampleCheck::SampleCheck(Source& source, const job::Plan& plan,
                         std::shared_ptr<EventQueue> event_queue, bool is_needed)
    : source_(source), plan_(plan), event_queue_(std::move(event_queue)), has_passed_(!is_needed) {}

void SampleCheck::add_worker(std::shared_ptr<Worker> worker, OnFailure on_failure) {
  if (!has_passed_) untried_.emplace_back(std::move(worker), std::move(on_failure));
}

std::uint64_t SampleCheck::advance(const io::Extent& extent, Multiple multiple, double now) {
  if (!has_passed_ && !ranges_ && extent.ready > 0) {
    choose_ranges(extent, multiple.is_required ? multiple.records : 1, now);
  }
  const bool is_due = ranges_ && (!last_try_ || now - *last_try_ > device_patience);
  if (!has_passed_ && is_due && !untried_.empty()) try_next_worker(now);
  return has_passed_ ? extent.ready : allowed_;
}

void SampleCheck::choose_ranges(const io::Extent& extent, std::uint64_t step, double now) {
  if (!first_input_) first_input_ = now;
  const Range available{0, extent.ready};
  const double units = source_.units_per_record();
  const auto largest = static_cast<double>(untried_.front().first->capacity(units).largest) / units;
  const std::uint64_t most = std::min(sample_records, static_cast<std::uint64_t>(largest));
  const std::uint64_t wanted = std::max(most / step, 2UL);
  const bool can_wait = !extent.complete && now - *first_input_ < pipe_patience;

  for (std::uint64_t steps = wanted; steps >= 2; steps -= std::max(steps / 4, 1UL)) {
    if (const auto end = source_.cut_records(available, false, steps * step)) {
      // An odd cut also shows up a kernel that goes by the parity of its index.
      const auto middle = source_.cut_records(available, false, ((steps * 3 / 8) | 1) * step);
      ranges_ = {{{0, *end}, {0, *middle}, {*middle, *end}}};
      return;
    }
    if (can_wait) return;
  }
  const std::uint64_t head = source_.cut_records(available, extent.complete, step).value_or(0);
  if (!extent.complete) {
    allowed_ = head;
    return;
  }
  has_passed_ = head == extent.ready;
  ranges_ = {{available, {0, head}, {head, extent.ready}}};
}

void SampleCheck::try_next_worker(double now) {
  last_try_ = now;
  const auto trio = std::make_shared<Trio>();
  for (std::size_t i = 0; i < trio->size(); ++i) {
    ChunkTask task{(*ranges_)[i], true, false, [](std::uint64_t) {}};
    task.on_result = event_queue_->relay([this, trio, i](Chunk chunk, double) {
      (*trio)[i] = std::move(chunk);
      if (std::ranges::all_of(*trio, &std::optional<Chunk>::has_value)) compare(*trio);
    });
    task.on_error = event_queue_->relay(
        [this, on_failure = untried_.front().second](const std::exception_ptr& cause, double) {
          // A late attempt may fail only because its input has been let go.
          if (has_passed_) return;
          last_try_.reset();
          on_failure(ranges_->front(), cause);
        });
    untried_.front().first->start(std::move(task));
  }
  untried_.pop_front();
}

void SampleCheck::compare(const Trio& trio) {
  const auto& [whole, head, tail] = trio;
  for (std::size_t index = 0; index < plan_.buffers.size(); ++index) {
    const job::Buffer& output = plan_.buffers[index];
    if (output.role() != job::Role::output) continue;
    for (std::uint64_t record = 0; record < whole->size.count; ++record) {
      const std::string_view in_parts = record < head->size.count
                                            ? result_of(*head, index, record)
                                            : result_of(*tail, index, record - head->size.count);
      if (!agree(result_of(*whole, index, record), in_parts, output.type))
        refuse_kernel(output, record);
      was_telling_ = was_telling_ || in_parts != result_of(*whole, index, 0);
    }
  }
  has_passed_ = true;
  untried_.clear();
}

}  // namespace clyoke::exec
