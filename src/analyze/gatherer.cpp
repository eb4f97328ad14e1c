#include "analyze/gatherer.h"

#include <algorithm>

#include "exec/reduce/total.h"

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

Answers gather_answers(const Workload& workload, const Sample& sample,
                       const std::function<exec::Chunk(const exec::Chunk&)>& run) {
  const std::vector<exec::Result>& results = workload.results();
  Answers by_result;
  for (const exec::Result& result : results) {
    const Scalar computed_in = workload.buffer(result.part.buffer).type.scalar;
    by_result.push_back(empty_answer(
        result, result.part, result.part.part == job::Part::at ? Scalar::i64 : computed_in));
  }

  const auto reducers = exec::make_reducers(workload.plan(), results);
  std::uint64_t records = 0;
  for (const exec::Chunk& chunk : sample.chunks) {
    const exec::Chunk done = run(chunk);
    const RecordBatch batch = exec::result_columns(workload.plan(), results, done, records);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (by_result[i].is_streamed) append(by_result[i], batch.columns[i]);
    }
    for (const auto& reducer : reducers) reducer->combine(batch, records);
    records += batch.rows;
  }

  std::vector<Column> totals(results.size());
  for (const auto& reducer : reducers) reducer->finalize(totals);
  Answers answers;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].is_optional) append(answers.emplace_back(std::move(by_result[i])), totals[i]);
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
