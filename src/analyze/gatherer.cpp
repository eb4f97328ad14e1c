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

void drop_padding(const job::Buffer& buffer, std::vector<std::byte>& bytes) {
  if (buffer.type.lanes != 3) return;
  job::pack_triples(buffer, bytes.data(), bytes.size() / buffer.element_size);
  bytes.resize(bytes.size() / 4 * 3);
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

void Gatherer::add_lines(Answer& answer, const Downloads& chunk) const {
  const std::vector<std::byte>& text = chunk.at(answer.part);
  const std::vector<std::byte>& spans = chunk.at({answer.part.buffer, job::Part::spans});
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

void Gatherer::add(Downloads chunk, std::uint64_t count) {
  for (Answer& answer : outputs_) {
    if (answer.is_text) {
      add_lines(answer, chunk);
      continue;
    }
    std::vector<std::byte>& bytes = chunk.at(answer.part);
    drop_padding(workload_.buffer(answer.part.buffer), bytes);
    answer.bytes.insert(answer.bytes.end(), bytes.begin(), bytes.end());
  }
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const auto& columns = workload_.results().totals[i];
    std::vector<std::byte>& values = chunk.at({columns.buffer});
    drop_padding(workload_.buffer(columns.buffer), values);
    const std::byte* at = columns.at ? chunk.at({columns.buffer, job::Part::at}).data() : nullptr;
    totals_[i].merge(values.data(), reinterpret_cast<const std::uint32_t*>(at), records_, count,
                     [](std::size_t, std::uint32_t) {});
  }
  records_ += count;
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

Answer saved_answer(const Workload& workload, std::size_t buffer, const Shape& shape,
                    std::vector<std::byte> bytes) {
  const job::Buffer& saved = workload.buffer(buffer);
  Answer answer = empty_answer(exec::whole_result(saved, shape), {buffer}, saved.type.scalar);
  drop_padding(saved, bytes);
  answer.bytes = std::move(bytes);
  return answer;
}

}  // namespace clyoke::analyze
