#include "exec/stream/writer.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "clyoke/error.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

std::optional<std::uint64_t> known_records(const OpenedSource& source) {
  const io::Extent extent = source.source->extent();
  return extent.complete && !source.is_lines ? std::optional(extent.ready) : std::nullopt;
}

template <class Value>
io::Cells cells_in(const std::vector<Value>& values) {
  return {reinterpret_cast<const std::byte*>(values.data())};
}

void save_texts(io::Checkpoint& checkpoint, const std::string& name,
                const std::vector<std::string>& texts) {
  for (std::size_t index = 0; index < texts.size(); ++index) {
    checkpoint.set(fmt::format("{}/{}", name, index), texts[index]);
  }
}

void restore_texts(const io::Checkpoint& checkpoint, const std::string& name,
                   std::vector<std::string>& texts) {
  for (std::size_t index = 0; index < texts.size(); ++index) {
    texts[index] = checkpoint.text(fmt::format("{}/{}", name, index));
  }
}

}  // namespace

Writer::Writer(const job::Plan& plan, const OpenedSource& source, StreamResults results,
               const io::ReadContext& context, Monitor& monitor)
    : plan_(plan),
      input_(source.first_input),
      is_lines_(source.is_lines),
      results_(std::move(results)),
      outputs_(results_.all, plan_destinations(results_.all, plan.spec->columns, plan.options),
               known_records(source), plan.parameters, plan.options, context),
      journal_(std::make_shared<Identity>(plan, plan.options, context), outputs_.files(),
               plan.options, monitor),
      reads_origins_(reads_any(results_.origin)) {
  for (const StreamResults::TotalColumns& columns : results_.totals) {
    Tally tally{columns, Total(plan.buffers[columns.buffer], columns.values)};
    if (columns.origin && reads_any(*columns.origin)) {
      reads_origins_ = true;
      tally.lines.resize(columns.values);
      if (reads(columns.origin->file)) tally.files.resize(columns.values);
      if (reads(columns.origin->text)) tally.texts.resize(columns.values);
    }
    total_bytes_ += tally.total.values().size();
    tallies_.push_back(std::move(tally));
  }
  if (const auto resumed = journal_.take_resumed()) restore_from(*resumed);
}

Writer::~Writer() {
  try {
    if (has_unsaved_work_ && journal_.wants_last_word()) journal_.save(checkpoint());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
}

io::Checkpoint Writer::checkpoint() const {
  io::Checkpoint checkpoint;
  checkpoint.set("units", position_.units);
  checkpoint.set("records", position_.records);
  if (reads_origins_) origins_.save_to(checkpoint);
  for (const Tally& tally : tallies_) {
    const std::string& name = tally.total.name();
    tally.total.save_to(checkpoint);
    if (!tally.lines.empty()) checkpoint.set("line/" + name, std::as_bytes(std::span(tally.lines)));
    save_texts(checkpoint, "winning-file/" + name, tally.files);
    save_texts(checkpoint, "winning-text/" + name, tally.texts);
  }
  return checkpoint;
}

void Writer::restore_from(const io::Checkpoint& checkpoint) {
  position_ = start_ = {checkpoint.number("units"), checkpoint.number("records")};
  outputs_.go_on_after(start_.records);
  if (reads_origins_) origins_.restore_from(checkpoint);
  for (Tally& tally : tallies_) {
    const std::string& name = tally.total.name();
    tally.total.restore_from(checkpoint);
    if (!tally.lines.empty()) {
      checkpoint.copy_to("line/" + name, std::as_writable_bytes(std::span(tally.lines)));
    }
    restore_texts(checkpoint, "winning-file/" + name, tally.files);
    restore_texts(checkpoint, "winning-text/" + name, tally.texts);
  }
}

bool Writer::reads_any(const OriginColumns& origin) const {
  return reads(origin.line) || reads(origin.file) || reads(origin.text);
}

io::Cells Writer::cells_of(const Chunk& chunk, std::size_t buffer) const {
  const job::Buffer& output = plan_.buffers[buffer];
  std::byte* const bytes = memory_of(chunk.results, {buffer}).writable().data();
  const std::uint64_t size = memory_of(chunk.results, {buffer}).size;
  if (output.content != job::Content::lines) {
    job::pack_triples(output, bytes, size / output.element_size);
    return {bytes};
  }
  const auto* spans = reinterpret_cast<const LineSpan*>(
      memory_of(chunk.results, {buffer, job::Part::spans}).memory.get());
  for (std::uint64_t record = 0; record < chunk.size.count; ++record) {
    const LineSpan span = spans[record];
    if (std::uint64_t{span.start} + span.length <= size) continue;
    throw Error(
        ErrorKind::result,
        fmt::format("for record {}, the kernel put a line of {} bytes at {} in '{}', whose "
                    "capacity for that chunk is {}",
                    position_.records + record, span.length, span.start, output.name(), size));
  }
  return {bytes, spans};
}

void Writer::merge(Tally& tally, const Chunk& chunk, const io::Cells& text) {
  const std::size_t buffer = tally.columns.buffer;
  const std::uint32_t* at = nullptr;
  if (tally.columns.at) {
    at = reinterpret_cast<const std::uint32_t*>(
        memory_of(chunk.results, {buffer, job::Part::at}).memory.get());
  }
  tally.total.merge(cells_of(chunk, buffer).bytes, at, position_.records, chunk.size.count,
                    [&](std::size_t index, std::uint32_t record) {
                      if (!tally.lines.empty()) tally.lines[index] = origins_.line(record);
                      if (!tally.files.empty()) tally.files[index] = origins_.file(record);
                      if (!tally.texts.empty()) tally.texts[index] = text.text(record);
                    });
}

void Writer::commit(const Chunk& chunk) {
  if (chunk.size.count == 0) return;
  has_unsaved_work_ = false;
  io::Cells text;
  if (reads_inputs()) {
    text = {memory_of(chunk.inputs, {input_}).memory.get(),
            reinterpret_cast<const LineSpan*>(
                memory_of(chunk.inputs, {input_, job::Part::spans}).memory.get())};
  }
  if (reads_origins_) origins_.enter(chunk, text.spans);

  io::Rows rows{chunk.size.count, std::vector<io::Cells>(results_.all.size())};
  for (const auto& [buffer, result] : results_.outputs) {
    rows.columns[result] = cells_of(chunk, buffer);
  }
  const OriginColumns& origin = results_.origin;
  if (reads(origin.line)) rows.columns[origin.line] = origins_.lines();
  if (reads(origin.file)) rows.columns[*origin.file] = origins_.files();
  if (reads(origin.text)) rows.columns[*origin.text] = text;

  for (Tally& tally : tallies_) merge(tally, chunk, text);
  journal_.begin();
  outputs_.write(rows);
  position_ = {chunk.range.end, position_.records + chunk.size.count};
  has_unsaved_work_ = !journal_.is_due(total_bytes_);
  if (!has_unsaved_work_) journal_.save(checkpoint());
}

void Writer::finish() {
  has_unsaved_work_ = false;
  std::vector<io::Cells> cells(results_.all.size());
  std::deque<TextCells> joined;
  std::deque<std::vector<std::uint64_t>> indices;
  const auto join = [&](std::optional<std::size_t> result, const std::vector<std::string>& texts) {
    if (!reads(result)) return;
    TextCells& column = joined.emplace_back();
    for (const std::string& text : texts) column.append(text);
    cells[*result] = column.cells();
  };
  for (const Tally& tally : tallies_) {
    cells[tally.columns.result] = cells_in(tally.total.values());
    if (reads(tally.columns.index)) {
      auto& numbers = indices.emplace_back(*results_.all[tally.columns.index].rows);
      std::iota(numbers.begin(), numbers.end(), 0);
      cells[tally.columns.index] = cells_in(numbers);
    }
    if (tally.columns.at) cells[*tally.columns.at] = cells_in(tally.total.winners());
    if (const auto& origin = tally.columns.origin) {
      cells[origin->line] = cells_in(tally.lines);
      join(origin->file, tally.files);
      join(origin->text, tally.texts);
    }
  }
  outputs_.complete(cells);
  journal_.publish();
}

}  // namespace clyoke::exec
