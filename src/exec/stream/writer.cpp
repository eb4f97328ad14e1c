#include "exec/stream/writer.h"

namespace clyoke::exec {

Writer::Writer(const job::Plan& plan, Source& source, const std::vector<Result>& results,
               const io::ReadContext& context, Monitor& monitor)
    : plan_(plan),
      outputs_(results, plan_destinations(results, plan.spec->columns, plan.options),
               source.known_records(), plan.parameters, plan.options, context),
      journal_(std::make_shared<Identity>(plan, plan.options, context), outputs_.files(),
               plan.options, monitor),
      origins_(outputs_.results()),
      reducers_(make_reducers(plan, outputs_.results(), &origins_)) {
  const std::optional<io::Checkpoint> resumed = journal_.take_resumed();
  if (!resumed) return;
  position_ = start_ = {resumed->number("units"), resumed->number("records")};
  outputs_.go_on_after(start_.records);
  origins_.restore_from(*resumed);
  for (const auto& reducer : reducers_) reducer->restore_from(*resumed);
}

Writer::~Writer() {
  try {
    if (has_unsaved_work_ && journal_.wants_final_checkpoint()) save();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
}

void Writer::save() {
  io::Checkpoint checkpoint;
  checkpoint.set("units", position_.units);
  checkpoint.set("records", position_.records);
  origins_.save_to(checkpoint);
  for (const auto& reducer : reducers_) reducer->save_to(checkpoint);
  journal_.save(std::move(checkpoint));
}

void Writer::commit(const Chunk& chunk) {
  if (chunk.size.count == 0) return;
  has_unsaved_work_ = false;
  RecordBatch batch = result_columns(plan_, outputs_.results(), chunk, position_.records);
  origins_.enter(chunk, batch);
  std::uint64_t state_bytes = 0;
  for (const auto& reducer : reducers_) {
    reducer->combine(batch, position_.records);
    state_bytes += reducer->state_bytes();
  }
  journal_.begin();
  outputs_.write(batch);
  position_ = {chunk.range.end, position_.records + batch.rows};
  has_unsaved_work_ = !journal_.is_due(state_bytes);
  if (!has_unsaved_work_) save();
}

void Writer::finish() {
  has_unsaved_work_ = false;
  std::vector<Column> columns(outputs_.results().size());
  for (const auto& reducer : reducers_) reducer->finalize(columns);
  outputs_.complete(std::move(columns));
  journal_.publish();
}

}  // namespace clyoke::exec
