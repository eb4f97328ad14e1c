#include "run/stream/sample_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>
#include <thread>

#include "clyoke/error.h"
#include "io/sink/sink.h"

namespace clyoke::run {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t sample_records = 256;

/// Gives a pipe a moment to bring more than its first record.
io::Extent wait_for_input(Source& source, const io::Interrupt& interrupt) {
  constexpr auto pause = 2ms;
  for (auto grace = 200ms;; std::this_thread::sleep_for(pause)) {
    interrupt.throw_if_raised();
    const io::Extent extent = source.extent();
    const double records = static_cast<double>(extent.ready) / source.units_per_record();
    if (extent.complete || extent.full || records >= sample_records || grace <= 0ms) return extent;
    if (extent.ready > 0) grace -= pause;
  }
}

Chunk run_range(Worker& worker, Range range, const io::Interrupt& interrupt) {
  const auto promise = std::make_shared<std::promise<Chunk>>();
  std::future<Chunk> result = promise->get_future();
  worker.start({range, true, false, [](std::uint64_t) {},
                [promise](Chunk chunk) { promise->set_value(std::move(chunk)); },
                [promise](const std::exception_ptr& cause) { promise->set_exception(cause); }});
  while (result.wait_for(20ms) != std::future_status::ready) interrupt.throw_if_raised();
  return result.get();
}

/// The bytes that a record gave for an output, or none if its span is out of bounds.
std::string_view result_of(const Chunk& chunk, std::size_t buffer, std::uint64_t record) {
  const std::string_view all(reinterpret_cast<const char*>(chunk.results.at({buffer}).get()),
                             chunk.sizes.at({buffer}));
  const auto spans = chunk.results.find({buffer, job::Part::spans});
  if (spans == chunk.results.end()) {
    const std::uint64_t size = all.size() / chunk.size.count;
    return all.substr(record * size, size);
  }
  const io::LineSpan span = reinterpret_cast<const io::LineSpan*>(spans->second.get())[record];
  return span.start <= all.size() ? all.substr(span.start, span.length) : "";
}

/// A driver may vectorise one work-group size and not another, which changes the rounding.
bool agree(std::string_view one, std::string_view other, job::VectorType type) {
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
          "  To see all the data at once, make it a table, or write a resident job",
          output.name(), record));
}

}  // namespace

void check_sample(Worker& worker, Source& source, const job::Instance& instance,
                  const io::Interrupt& interrupt) {
  const Range available{0, wait_for_input(source, interrupt).ready};
  if (available.end == 0) return;
  const Capacity capacity = worker.capacity(source.units_per_record());
  const std::uint64_t step = capacity.multiple.is_required ? capacity.multiple.records : 1;
  const auto largest =
      static_cast<std::uint64_t>(static_cast<double>(capacity.largest) / source.units_per_record());
  const std::uint64_t wanted = std::max(std::min(sample_records, largest) / step, 2UL) * step;
  const auto end = source.cut_records(available, step == 1, wanted);
  if (!end) return;

  const Chunk whole = run_range(worker, {0, *end}, interrupt);
  const std::uint64_t steps = whole.size.count / step;
  if (steps < 2) return;
  // An odd cut also shows up a kernel that goes by the parity of its index.
  const std::uint64_t head_records = ((steps * 3 / 8) | 1) * step;
  const std::uint64_t middle = source.cut_records(available, true, head_records).value();
  const Chunk head = run_range(worker, {0, middle}, interrupt);
  const Chunk tail = run_range(worker, {middle, *end}, interrupt);

  for (std::size_t index = 0; index < instance.buffers.size(); ++index) {
    const job::Buffer& output = instance.buffers[index];
    if (output.role() != job::Role::output) continue;
    for (std::uint64_t record = 0; record < whole.size.count; ++record) {
      const std::string_view in_parts = record < head_records
                                            ? result_of(head, index, record)
                                            : result_of(tail, index, record - head_records);
      if (!agree(result_of(whole, index, record), in_parts, output.type)) {
        refuse_kernel(output, record);
      }
    }
  }
}

}  // namespace clyoke::run
