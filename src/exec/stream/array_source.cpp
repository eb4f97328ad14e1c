#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <shared_mutex>

#include "clyoke/error.h"
#include "exec/stream/array_inputs.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/input_column.h"
#include "io/store/bytes.h"
#include "io/store/kept_store.h"

namespace clyoke::exec {
namespace {

/// Round numbers fill whole work-groups and tiles, and keep mappings aligned.
std::uint64_t round_size(std::uint64_t records) {
  constexpr std::uint64_t usual_tile = 128;
  const std::uint64_t power = std::bit_floor(records);
  return records - records % std::max(std::min(power, usual_tile), power / 8);
}

/// The rows of the first input are the stream's records.
class ArraySource : public Source {
 public:
  ArraySource(std::vector<InputColumn> columns, std::shared_ptr<io::TableSpool> passing,
              std::shared_ptr<ThreadPool> pool)
      : columns_(std::move(columns)), passing_(std::move(passing)), pool_(std::move(pool)) {}

  bool is_spooled() const override {
    return std::ranges::any_of(columns_,
                               [](const InputColumn& it) { return it.store().is_spooled(); });
  }

  void adopt(const job::Plan& plan, std::uint64_t most_kept) override {
    const std::scoped_lock lock(adopting_);
    cut_ = plan.cut;
    lookahead_ = lookahead_of(plan);
    if (cut_.has_inputs_in_step) check_same_rows();
    // Nearly every kernel on lines may leave its text, so a disk would slow all their pipes down.
    if (!cut_.has_strays && std::ranges::any_of(columns_, &InputColumn::lines))
      most_kept = std::min(most_kept, io::KeptStore::head_bytes);
    for (InputColumn& column : columns_) {
      column.adopt(cut_);
      column.store().keep_up_to(cut_.may_escape ? most_kept : 0);
    }
  }

  bool count_on() override {
    bool is_complete = true;
    for (const InputColumn& column : columns_) {
      column.store().keep_all();
      const io::Extent extent = column.store().extent();
      // What one read brings may stay where it is, unless more is to come.
      if (extent.full) column.store().release_before(extent.ready);
      is_complete = is_complete && extent.complete;
    }
    return is_complete;
  }

  std::map<std::size_t, InputSize> sizes() override {
    std::map<std::size_t, InputSize> all;
    for (const InputColumn& column : columns_) {
      all[column.index()] = {column.extent().ready,
                             column.lines() != nullptr ? column.lines()->text_bytes() : 0};
    }
    return all;
  }

  io::Extent extent() override {
    std::vector<io::Extent> extents;
    extents.reserve(columns_.size());
    for (const InputColumn& column : columns_) extents.push_back(column.extent());
    if (cut_.has_inputs_in_step) check_lengths(extents);

    const io::Extent& first = extents.front();
    io::Extent all{first.ready, first.complete, false,
                   first.complete ? first.ready : first.expected};
    const auto served = [&](std::size_t i) {
      const std::uint64_t ready = extents[i].ready;
      const std::uint64_t records = columns_[i].records_served_by(ready);
      return i == 0 ? std::min(records, ready - std::min(ready, lookahead_)) : records;
    };
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const io::Extent& own = extents[i];
      if (!own.complete) all.ready = std::min(all.ready, served(i));
      if (!cut_.has_inputs_in_step) continue;
      all.complete = all.complete && own.complete;
      if (own.complete || !all.expected) all.expected = own.complete ? own.ready : own.expected;
    }
    all.complete = all.complete && all.ready == first.ready;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      all.full = all.full || (extents[i].full && served(i) <= all.ready);
    }
    if (all.full && all.ready <= released_) demand(released_ + 1);
    return all;
  }

  std::optional<std::uint64_t> known_records() override { return columns_.front().rows_in_all(); }

  double units_per_record() const override { return 1; }

  std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                   Multiple multiple) override {
    const std::uint64_t step = std::lcm(multiple.records, cut_.multiple);
    if (available.size() < step) {
      if (is_last || multiple.is_required) return cut_records(available, is_last, step);
      return cut_records(available, false, available.size());
    }
    // So few cannot fill a device in groups of any size, and a second chunk would double their
    // time.
    constexpr std::uint64_t few = 2048;
    if (is_last && !multiple.is_required && available.begin == 0 &&
        available.end <= std::min(size, few)) {
      return cut_records(available, true, available.end + cut_.multiple);
    }
    const std::uint64_t wanted = size >= available.size() ? available.size() : round_size(size);
    const std::uint64_t end = *cut_records(available, is_last, allowed_size(cut_, wanted, step));
    const bool may_shift = step == 1 && end < available.end;
    return may_shift ? columns_.front().aligned_for_mapping(available.begin, end) : end;
  }

  std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                           std::uint64_t records) override {
    if (cut_.how == job::Cutting::whole) return available.end;
    records = allowed_size(cut_, records);
    if (is_last || available.size() >= records) {
      return available.begin + std::min(records, available.size());
    }
    demand(available.end + 1);
    return std::nullopt;
  }

  Chunk load(Range range, const LoadRequest& request) override {
    const std::shared_lock lock(adopting_);
    const std::uint64_t ready = columns_.front().extent().ready;
    if (cut_.how == job::Cutting::whole && range.size() != ready) refuse_stale_chunk();
    const auto size_of_first = [&](std::uint64_t count) {
      ChunkSize size{count};
      for (const InputColumn& column : columns_)
        column.measure({range.begin, range.begin + count}, size);
      return size;
    };
    Chunk chunk{range, size_of_first(range.size())};
    for (auto shorter = shorter_size(cut_, chunk.size.count); shorter && !request.fits(chunk.size);
         shorter = shorter_size(cut_, *shorter)) {
      chunk.size = size_of_first(*shorter);
    }
    chunk.range.end = range.begin + chunk.size.count;
    chunk.first = range.begin;
    chunk.following = std::min(ready - chunk.range.end, lookahead_);
    chunk.rows.resize(columns_.back().index() + 1);
    chunk.texts.resize(chunk.rows.size());
    chunk.inputs = empty_batch(chunk.size.count, chunk.rows.size());
    for (const InputColumn& column : columns_) column.load(chunk, request, *pool_);
    return chunk;
  }

  std::vector<io::TablePart> passed_rows(Range range) override {
    return passing_ ? passing_->parts(range.begin, range.size()) : std::vector<io::TablePart>();
  }

  void release_before(std::uint64_t position) override {
    released_ = position;
    for (const InputColumn& column : columns_) column.release_before(position);
  }

  void skip_to(std::uint64_t position) override {
    for (const InputColumn& column : columns_) {
      if (dynamic_cast<io::ColumnStore*>(&column.store()) != nullptr)
        column.release_before(position);
    }
  }

 private:
  void check_lengths(const std::vector<io::Extent>& extents) const {
    for (std::size_t ended = 0; ended < columns_.size(); ++ended) {
      if (!extents[ended].complete) continue;
      for (std::size_t other = 0; other < columns_.size(); ++other) {
        if (extents[other].ready <= extents[ended].ready) continue;
        throw Error(
            ErrorKind::input,
            fmt::format("the inputs differ in length: {} has {} records, and {} has {}{}",
                        columns_[ended].label(), extents[ended].ready, columns_[other].label(),
                        extents[other].complete ? "" : "at least ", extents[other].ready));
      }
    }
  }

  /// Where single values are paired, a transposed file has the right size and all the wrong pairs.
  void check_same_rows() const {
    const Shape* earlier = nullptr;
    for (const InputColumn& column : columns_) {
      const job::Buffer& buffer = column.buffer();
      const Shape& row = column.file_row();
      if (!buffer.spec->single_values || buffer.type.lanes > 1 || values_in(row) == 1) continue;
      if (earlier == nullptr) earlier = &row;
      if (row == *earlier) continue;
      throw Error(
          ErrorKind::input,
          fmt::format("the inputs differ in shape: {} has rows of ({}), and an earlier one of ({})",
                      buffer.files[0], fmt::join(row, ", "), fmt::join(*earlier, ", ")));
    }
  }

  /// Makes sure that the records before `end` can be ready.
  void demand(std::uint64_t end) const {
    for (const InputColumn& column : columns_) column.demand(end);
    columns_.front().demand(end + lookahead_);
  }

  std::vector<InputColumn> columns_;
  /// The first input's table, if some of its columns go to the outputs.
  std::shared_ptr<io::TableSpool> passing_;
  std::shared_ptr<ThreadPool> pool_;
  /// Attempts under an earlier cut may still be loading.
  std::shared_mutex adopting_;
  job::Cut cut_;
  std::uint64_t lookahead_ = 0;
  std::uint64_t released_ = 0;
};

void check_records_are_rows(const job::Plan& plan, const job::Buffer& input, const Shape& row) {
  const std::uint64_t taken =
      job::named_size(plan.scope, input.name() + "_width") * job::scalars_per_element(input);
  if (taken == values_in(row)) return;
  throw Error(
      ErrorKind::arguments,
      fmt::format("columns of the input can go to the output only if a record is a row, but "
                  "each record of '{0}' takes {1} of a row's {2} values{3}",
                  input.name(), taken, values_in(row),
                  input.spec->single_values
                      ? fmt::format("; take {}_width in the kernel", input.name())
                      : ""));
}

}  // namespace

std::shared_ptr<Source> open_array_source(job::Plan& plan, const io::ReadContext& context) {
  std::vector<InputColumn> columns;
  OpenArrays arrays = open_arrays(plan, context);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (buffer.role() != job::Role::input) continue;
    io::ArrayInput& input = arrays.inputs[&buffer];
    if (!input.store)
      input.store = std::make_unique<io::KeptStore>(io::open_bytes(buffer.files, context));
    plan.scope.set(buffer.name() + "_width",
                   job::width_for_file(buffer, input.row_shape, plan.scope));
    columns.emplace_back(plan, index, std::move(input.store), input.row_shape);
  }
  const job::Buffer& leader = plan.buffers[plan.first_input()];
  const io::ArrayInput& first = arrays.inputs.at(&leader);
  const io::Table& table = arrays.table;
  if (!table.passed.empty()) check_records_are_rows(plan, leader, first.row_shape);
  auto source = std::make_shared<ArraySource>(
      std::move(columns), table.passed.empty() ? nullptr : table.spool, context.pool);
  source->file_shape = {first.row_shape, first.is_single_value};
  if (table.spool) source->file_shape.passed = table.passed;
  return source;
}

}  // namespace clyoke::exec
