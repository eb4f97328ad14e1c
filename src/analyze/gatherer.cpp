#include "analyze/gatherer.h"

#include <fmt/core.h>

#include <cstring>

#include "clyoke/error.h"
#include "job/shapes.h"

namespace clyoke::analyze {
namespace {

Answer empty_answer(const exec::Result& result, const job::BufferPart& part, Scalar precision) {
  const io::Column& column = result.column;
  return {column.name, part, column.type, precision, !result.rows, column.values, column.is_text};
}

std::span<std::byte> bytes_of(const exec::Chunk& chunk, const job::BufferPart& part) {
  return exec::memory_of(chunk.results, part).writable();
}

std::span<std::byte> without_padding(const job::Buffer& buffer, std::span<std::byte> bytes) {
  job::pack_triples(buffer, bytes.data(), bytes.size() / buffer.element_size);
  return buffer.type.lanes == 3 ? bytes.first(bytes.size() / 4 * 3) : bytes;
}

}  // namespace

Gatherer::Gatherer(const Workload& workload) : workload_(workload) {
  const exec::StreamResults& results = workload.results();
  for (const auto& [buffer, result] : results.outputs) {
    outputs_.push_back(
        empty_answer(results.all[result], {buffer}, workload.buffer(buffer).type.scalar));
  }
  for (const auto& total : results.totals) {
    totals_.emplace_back(workload.buffer(total.buffer), total.values);
  }
}

void Gatherer::add_lines(Answer& answer, const exec::Chunk& chunk) const {
  const auto text = bytes_of(chunk, answer.part);
  const auto spans = bytes_of(chunk, {answer.part.buffer, job::Part::spans});
  for (std::size_t at = 0; at < spans.size(); at += sizeof(LineSpan)) {
    LineSpan span{};
    std::memcpy(&span, &spans[at], sizeof(span));
    if (std::uint64_t{span.start} + span.length > text.size()) {
      throw Error(
          ErrorKind::result,
          fmt::format("the span of {} is {} bytes from {}, beyond the capacity of {}",
                      answer.place_of(answer.size()), span.length, span.start, text.size()));
    }
    answer.lines.emplace_back(reinterpret_cast<const char*>(text.data()) + span.start, span.length);
  }
}

void Gatherer::add(const exec::Chunk& chunk) {
  for (Answer& answer : outputs_) {
    if (answer.is_text) {
      add_lines(answer, chunk);
      continue;
    }
    const auto bytes =
        without_padding(workload_.buffer(answer.part.buffer), bytes_of(chunk, answer.part));
    answer.bytes.insert(answer.bytes.end(), bytes.begin(), bytes.end());
  }
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const auto& columns = workload_.results().totals[i];
    const auto values =
        without_padding(workload_.buffer(columns.buffer), bytes_of(chunk, {columns.buffer}));
    const std::byte* at =
        columns.at ? bytes_of(chunk, {columns.buffer, job::Part::at}).data() : nullptr;
    totals_[i].merge(values.data(), reinterpret_cast<const std::uint32_t*>(at), records_,
                     chunk.size.count, [](std::size_t, std::uint32_t) {});
  }
  records_ += chunk.size.count;
}

Answers Gatherer::finish() && {
  const exec::StreamResults& results = workload_.results();
  Answers answers = std::move(outputs_);
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const auto& columns = results.totals[i];
    answers.push_back(empty_answer(results.all[columns.result], {columns.buffer},
                                   workload_.buffer(columns.buffer).type.scalar));
    answers.back().bytes = totals_[i].values();
    if (!columns.at) continue;
    answers.push_back(
        empty_answer(results.all[*columns.at], {columns.buffer, job::Part::at}, Scalar::i64));
    const auto winners = std::as_bytes(std::span(totals_[i].winners()));
    answers.back().bytes.assign(winners.begin(), winners.end());
  }
  return answers;
}

Answers saved_answers(const exec::DeviceJob& job, const exec::HostCopies& copies) {
  Answers answers;
  for (const auto& [index, copy] : copies) {
    const job::Buffer& saved = job.plan().buffers[index];
    answers.push_back(
        empty_answer(exec::whole_result(saved, job.shape(index)), {index}, saved.type.scalar));
    const auto bytes = without_padding(saved, {copy.get(), job.bytes_in(index)});
    answers.back().bytes.assign(bytes.begin(), bytes.end());
  }
  return answers;
}

}  // namespace clyoke::analyze
