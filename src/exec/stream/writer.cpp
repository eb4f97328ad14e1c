#include "exec/stream/writer.h"

#include <algorithm>

#include "data/rows.h"
#include "exec/stream/cut_rules.h"

namespace clyoke::exec {

Writer::Writer(const job::Plan& plan, Source& source, const std::vector<Result>& results,
               const io::ReadContext& context, Monitor& monitor)
    : plan_(plan),
      length_(shared_length(plan, source.file_shape)),
      outputs_(results, plan_destinations(results, plan.spec->columns, plan.options),
               length_ ? length_ : source.known_records(), plan.parameters, plan.options, context),
      journal_(std::make_shared<Identity>(plan, plan.options, context), outputs_.files(),
               plan.options, monitor),
      origins_(outputs_.results(), context.pool),
      derived_(plan, outputs_.results(), context.pool),
      reducers_(make_reducers(plan, outputs_.results(), &origins_)) {
  has_streamed_rows_ = std::ranges::any_of(outputs_.results(), [](const Result& result) {
    return result.is_read && !result.rows && (!result.is_optional || result.derived != nullptr);
  });
  const std::optional<io::Checkpoint> resumed = journal_.take_resumed();
  if (!resumed) return;
  position_ = start_ = {resumed->number("units"), resumed->number("records"),
                        resumed->number(resumed->has("rows") ? "rows" : "records")};
  is_first_pass_ = false;
  outputs_.go_on_after(start_.rows, *resumed);
  if (is_whole(plan) && start_.records != source.known_records()) {
    start_over();
    return;
  }
  origins_.restore_from(*resumed);
  for (const auto& reducer : reducers_) reducer->restore_from(*resumed);
}

Writer::~Writer() {
  try {
    if (has_unsaved_work_ && journal_.wants_final_checkpoint()) save();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
}

std::map<std::size_t, io::ResultPlace> Writer::places() const {
  std::map<std::size_t, io::ResultPlace> found;
  // A chunk of lines does not know its first row.
  if (plan_.buffers[plan_.first_input()].content == job::Content::lines) return found;
  if (!is_first_pass_ || plan_.options.top) return found;
  for (std::size_t index = 0; index < outputs_.results().size(); ++index) {
    const Result& result = outputs_.results()[index];
    if (result.is_optional || plan_.buffers[result.part.buffer].type.is_padded()) continue;
    if (auto place = outputs_.place_of(index)) found.emplace(result.part.buffer, std::move(*place));
  }
  return found;
}

void Writer::save() {
  io::Checkpoint checkpoint;
  checkpoint.set("units", position_.units);
  checkpoint.set("records", position_.records);
  checkpoint.set("rows", position_.rows);
  outputs_.save_to(checkpoint);
  origins_.save_to(checkpoint);
  for (const auto& reducer : reducers_) reducer->save_to(checkpoint);
  journal_.save(std::move(checkpoint));
}

void Writer::start_over() {
  // Until the whole input is committed, only the state so far matches the files.
  if (std::exchange(has_unsaved_work_, false) && journal_.wants_final_checkpoint()) save();
  start_ = {};
  position_ = {.rows = position_.rows};
  rows_to_pass_ = position_.rows;
  is_first_pass_ = false;
  origins_.start_over();
  reducers_ = make_reducers(plan_, outputs_.results(), &origins_);
}

void Writer::commit(const Chunk& chunk) {
  if (chunk.size.count == 0) return;
  has_unsaved_work_ = false;
  RecordBatch batch = result_columns(plan_, outputs_.results(), chunk, position_.records);
  origins_.enter(chunk, batch);
  derived_.add_to(batch);
  std::uint64_t state_bytes = 0;
  for (const auto& reducer : reducers_) {
    reducer->combine(batch, position_.records);
    state_bytes += reducer->state_bytes();
  }
  journal_.begin();
  const std::uint64_t written = std::exchange(rows_to_pass_, 0);
  write_rows(chunk, batch, written);
  position_ = {chunk.range.end, position_.records + chunk.size.count,
               position_.rows + batch.rows - written};
  if (const TopRows* top = outputs_.top()) state_bytes += top->state_bytes();
  has_unsaved_work_ = !journal_.is_due(state_bytes);
  if (!has_unsaved_work_) save();
}

/// Those from `begin` on, beside the columns of the input, which come in parts.
void Writer::write_rows(const Chunk& chunk, const RecordBatch& batch, std::uint64_t begin) {
  const std::vector<Result>& results = outputs_.results();
  std::vector<RecordBatch> batches;
  const auto add_until = [&](std::uint64_t end, const io::TablePart* part) {
    if (begin >= end) return;
    auto& [rows, columns] = batches.emplace_back(RecordBatch{end - begin});
    columns.resize(results.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (const auto passed = results[index].passed) {
        columns[index] = slice(part->column(*passed), part->rows - rows, rows);
      } else if (!results[index].rows) {
        columns[index] = slice(batch.columns[index], begin, rows);
      }
    }
    begin = end;
  };
  // A whole input may lie in a file, and each of its parts then takes a mapping.
  constexpr std::size_t most_batches = 256;
  for (const io::TablePart& part : chunk.passed) {
    add_until(part.first + part.rows - chunk.range.begin, &part);
    if (batches.size() == most_batches) outputs_.write(std::exchange(batches, {}));
  }
  if (chunk.passed.empty()) add_until(batch.rows, nullptr);
  outputs_.write(batches);
}

/// An empty input has no chunk, and leaves an output of a given length as it began.
void Writer::write_untouched_rows() {
  const std::vector<Result>& results = outputs_.results();
  RecordBatch batch{*length_, std::vector<Column>(results.size())};
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!results[index].rows) batch.columns[index] = zero_column(results[index].column, *length_);
  }
  journal_.begin();
  outputs_.write(batch);
}

void Writer::finish() {
  has_unsaved_work_ = false;
  if (position_.records == 0 && length_ > 0) write_untouched_rows();
  std::vector<Column> columns(outputs_.results().size());
  for (const auto& reducer : reducers_) reducer->finalize(columns);
  outputs_.complete(std::move(columns));
  journal_.publish();
}

}  // namespace clyoke::exec
