#include "analyze/gatherer.h"

#include <algorithm>

namespace clyoke::analyze {
namespace {

Answer empty_answer(const exec::Result& result, const job::BufferPart& part, Scalar precision) {
  const io::Field& column = result.column;
  return {column.name, part, column.type, precision, !result.rows, column.values, column.is_text};
}

void append(Answer& answer, const Column& column) {
  if (answer.is_text) {
    for (std::size_t row = 0; row < column.spans.view<LineSpan>().size(); ++row) {
      answer.lines.emplace_back(column.text(row));
    }
    return;
  }
  const auto bytes = column.values.view();
  answer.bytes.insert(answer.bytes.end(), bytes.begin(), bytes.end());
}

}  // namespace

Gatherer::Gatherer(const Workload& workload)
    : workload_(workload), reducers_(exec::make_reducers(workload.plan(), workload.results())) {
  for (const exec::Result& result : workload.results()) {
    const bool is_at = result.part.part == job::Part::at;
    answers_.push_back(
        empty_answer(result, result.part,
                     is_at ? Scalar::i64 : workload.buffer(result.part.buffer).type.scalar));
  }
}

void Gatherer::add(const exec::Chunk& chunk) {
  const RecordBatch batch =
      exec::result_columns(workload_.plan(), workload_.results(), chunk, records_);
  for (std::size_t i = 0; i < answers_.size(); ++i) {
    if (answers_[i].is_streamed) append(answers_[i], batch.columns[i]);
  }
  for (const auto& reducer : reducers_) reducer->combine(batch, records_);
  records_ += batch.rows;
}

Answers Gatherer::finish() && {
  std::vector<Column> totals(answers_.size());
  for (const auto& reducer : reducers_) reducer->finalize(totals);
  Answers answers;
  for (std::size_t i = 0; i < answers_.size(); ++i) {
    if (workload_.results()[i].is_optional) continue;
    append(answers.emplace_back(std::move(answers_[i])), totals[i]);
  }
  std::ranges::stable_partition(answers, &Answer::is_streamed);
  return answers;
}

Answers saved_answers(const exec::DeviceJob& job, const exec::HostCopies& copies) {
  Answers answers;
  for (const auto& [index, copy] : copies) {
    const job::Buffer& saved = job.plan().buffers[index];
    const exec::Result result = exec::whole_result(saved, job.shape(index));
    append(answers.emplace_back(empty_answer(result, {index}, saved.type.scalar)),
           exec::packed_column(saved, result.column, {copy, job.bytes_in(index)}));
  }
  return answers;
}

}  // namespace clyoke::analyze
