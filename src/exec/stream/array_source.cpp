#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <limits>
#include <map>

#include "clyoke/error.h"
#include "exec/prepare/load.h"
#include "exec/stream/layout.h"
#include "exec/stream/source.h"
#include "io/file/input_file.h"
#include "io/store/bytes.h"
#include "job/parameters.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

/// OpenCL promises kernels that a buffer begins on such a boundary.
constexpr std::uint64_t buffer_alignment = 128;
/// Less than this is quicker to copy than to map.
constexpr std::uint64_t least_mapped_bytes = std::uint64_t{256} << 10;
/// Small, so that the pool's threads finish a chunk together.
constexpr std::uint64_t read_piece_bytes = std::uint64_t{256} << 10;

/// One of the inputs that go in step.
struct InputColumn {
  std::size_t index;
  job::Buffer buffer;
  std::unique_ptr<io::ByteStore> store;
  std::uint64_t width;
  /// As the store holds a record.
  std::uint64_t record_bytes;
  job::Halo halo;

  std::string label() const { return fmt::format("'{}' ({})", buffer.name(), buffer.files[0]); }

  /// The store's extent in records.
  io::Extent extent() const {
    io::Extent extent = store->extent();
    if (extent.complete && extent.ready % record_bytes != 0) {
      const std::size_t scalar = size_of(buffer.type.scalar);
      throw Error(ErrorKind::input,
                  fmt::format("{} holds {} {}, which do not make whole records of {}", label(),
                              extent.ready / scalar, scalar == 1 ? "bytes" : "values",
                              record_bytes / scalar));
    }
    extent.ready /= record_bytes;
    if (extent.expected) *extent.expected /= record_bytes;
    return extent;
  }
};

/// Round numbers fill whole work-groups and tiles, and keep mappings aligned.
std::uint64_t round_size(std::uint64_t records) {
  constexpr std::uint64_t usual_tile = 128;
  const std::uint64_t power = std::bit_floor(records);
  return records - records % std::max(std::min(power, usual_tile), power / 8);
}

class ArraySource : public Source {
 public:
  ArraySource(std::vector<InputColumn> columns, std::shared_ptr<ThreadPool> pool)
      : columns_(std::move(columns)), pool_(std::move(pool)) {}

  bool is_spooled() const override {
    return std::ranges::any_of(columns_,
                               [](const InputColumn& it) { return it.store->is_spooled(); });
  }

  io::Extent extent() override {
    std::vector<io::Extent> extents;
    extents.reserve(columns_.size());
    for (const InputColumn& column : columns_) extents.push_back(column.extent());
    check_lengths(extents);

    io::Extent all{std::numeric_limits<std::uint64_t>::max(), true, false, std::nullopt};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const io::Extent& own = extents[i];
      // A record is not ready before the halo that follows it.
      const std::uint64_t waiting = own.complete ? 0 : std::min(columns_[i].halo.after, own.ready);
      all.ready = std::min(all.ready, own.ready - waiting);
      all.complete = all.complete && own.complete;
      if (own.complete || !all.expected) all.expected = own.complete ? own.ready : own.expected;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      all.full =
          all.full || (extents[i].full && extents[i].ready <= all.ready + columns_[i].halo.after);
    }
    if (all.full && all.ready <= released_) demand(released_ + 1);
    return all;
  }

  std::optional<std::uint64_t> known_records() override {
    const io::Extent all = extent();
    return all.complete ? std::optional(all.ready) : std::nullopt;
  }

  double units_per_record() const override { return 1; }

  std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                   Multiple multiple) override {
    if (available.size() < multiple.records) {
      if (is_last || !multiple.is_required) return available.end;
      demand(available.begin + multiple.records);
      return std::nullopt;
    }
    std::uint64_t records = size >= available.size() ? available.size() : round_size(size);
    records = std::max(records / multiple.records, 1UL) * multiple.records;
    const std::uint64_t end = available.begin + records;
    const bool may_shift = multiple.records == 1 && end < available.end;
    return may_shift ? aligned_for_mapping(available.begin, end) : end;
  }

  std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                           std::uint64_t records) override {
    if (is_last || available.size() >= records) {
      return available.begin + std::min(records, available.size());
    }
    demand(available.end + 1);
    return std::nullopt;
  }

  Chunk load(Range range, const LoadRequest& request) override {
    Chunk chunk{range, {range.size()}};
    while (chunk.size.count > 1 && !request.fits(chunk.size)) {
      chunk.size.count = std::bit_floor(chunk.size.count - 1);
    }
    chunk.range.end = range.begin + chunk.size.count;
    chunk.inputs = empty_batch(chunk.size.count, columns_.back().index + 1);
    for (const InputColumn& column : columns_) {
      const Scalar type = column.buffer.type.scalar;
      const std::size_t width = column.width * column.buffer.element_size / size_of(type);
      chunk.inputs.columns[column_of({column.index})] = {type, width,
                                                         load(column, chunk.range, request)};
    }
    return chunk;
  }

  void release_before(std::uint64_t position) override {
    released_ = position;
    for (const InputColumn& column : columns_) {
      const std::uint64_t first_kept = position - std::min(position, column.halo.before);
      column.store->release_before(first_kept * column.record_bytes);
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

  /// Makes sure that the stores' windows can hold the records before `end`.
  void demand(std::uint64_t end) const {
    for (const InputColumn& column : columns_) {
      column.store->demand((end + column.halo.after) * column.record_bytes);
    }
  }

  /// Moves a cut back a little if that lets the next chunk, halo and all, be mapped.
  std::uint64_t aligned_for_mapping(std::uint64_t begin, std::uint64_t end) const {
    const InputColumn& column = columns_.front();
    if ((end - begin) * column.record_bytes < least_mapped_bytes || end < column.halo.before) {
      return end;
    }
    const auto offset = column.store->file_offset((end - column.halo.before) * column.record_bytes);
    const std::uint64_t reach = std::min(buffer_alignment, (end - begin) / 32);
    for (std::uint64_t back = 0; offset && back < reach; ++back) {
      if ((*offset - back * column.record_bytes) % buffer_alignment == 0) return end - back;
    }
    return end;
  }

  Bytes load(const InputColumn& column, Range range, const LoadRequest& request) const {
    const std::uint64_t before = std::min(column.halo.before, range.begin);
    const std::uint64_t after = std::min(column.halo.after, column.extent().ready - range.end);
    const std::uint64_t records = column.halo.before + range.size() + column.halo.after;
    const std::uint64_t offset = (range.begin - before) * column.record_bytes;
    const std::uint64_t stored = (before + range.size() + after) * column.record_bytes;
    const std::uint64_t size = records * column.width * column.buffer.element_size;

    if (request.may_map && stored == size && size >= least_mapped_bytes &&
        column.store->file_offset(offset).value_or(1) % buffer_alignment == 0) {
      if (auto mapping = column.store->map(offset, size)) return {mapping, size};
    }

    const device::HostMemory memory = request.borrow(size);
    const std::uint64_t leading_zeros = (column.halo.before - before) * column.record_bytes;
    std::byte* const into = memory.get() + leading_zeros;
    std::memset(memory.get(), 0, leading_zeros);
    std::memset(into + stored, 0, (column.halo.after - after) * column.record_bytes);
    pool_->for_each((stored - 1) / read_piece_bytes + 1, [&](std::size_t piece) {
      const std::uint64_t at = piece * read_piece_bytes;
      column.store->read(offset + at, {into + at, std::min(read_piece_bytes, stored - at)});
    });
    job::pad_triples(column.buffer, memory.get(), records * column.width);
    return {memory, size};
  }

  std::vector<InputColumn> columns_;
  std::shared_ptr<ThreadPool> pool_;
  std::uint64_t released_ = 0;
};

/// Where single values are paired, a transposed file has the right size and all the wrong pairs.
void check_same_rows(const job::Buffer& buffer, const Shape& row_shape, Shape& others) {
  if (buffer.type.lanes > 1 || values_in(row_shape) == 1) return;
  if (others.empty()) others = row_shape;
  if (row_shape == others) return;
  throw Error(
      ErrorKind::input,
      fmt::format("the inputs differ in shape: {} has rows of ({}), and an earlier one of ({})",
                  buffer.files[0], fmt::join(row_shape, ", "), fmt::join(others, ", ")));
}

using OpenArrays = std::map<const job::Buffer*, io::ArrayInput>;

/// Whether an input that was given no file takes `column`.
bool borrows(const job::Buffer& input, const io::ArrayRequest& request, const std::string& column) {
  return input.borrows_files && std::ranges::count(request.columns, column) > 0;
}

/// Inputs that have the same files each take their own columns. Returns none where each is to read
/// the whole files, because they were given to each and name no column of theirs.
OpenArrays open_together(const job::Plan& plan, const std::vector<const job::Buffer*>& inputs,
                         const io::ReadContext& context) {
  const std::vector<std::string>& files = inputs.front()->files;
  std::vector<io::ArrayRequest> requests;
  std::vector<std::string> columns;
  for (const job::Buffer* input : inputs) {
    io::ArrayRequest& request = requests.emplace_back(array_request(plan, *input));
    if (request.columns.empty()) request.columns = {input->name()};
    std::ranges::copy(request.columns, std::back_inserter(columns));
  }
  OpenArrays arrays;
  try {
    for (io::ArrayInput& array : io::open_shared_array(files, requests, context)) {
      arrays.emplace(inputs[arrays.size()], std::move(array));
    }
  } catch (const io::MissingColumns& error) {
    for (const std::string& column : error.columns) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!borrows(*inputs[i], requests[i], column)) continue;
        job::refuse_for_lack_of_file(
            *inputs[i], fmt::format(", or give one CSV file whose header names {} ({})",
                                    fmt::join(columns, ", "), error.what()));
      }
    }
    const auto is_pipe = [](const std::string& file) {
      return io::kind_of_input(file) != io::PathKind::ordinary;
    };
    if (error.columns != columns || std::ranges::any_of(files, is_pipe)) throw;
  }
  return arrays;
}

OpenArrays open_arrays(const job::Plan& plan, const io::ReadContext& context) {
  std::vector<const job::Buffer*> inputs;
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.role() == job::Role::input && buffer.content == job::Content::numbers) {
      inputs.push_back(&buffer);
    }
  }
  OpenArrays arrays;
  for (const job::Buffer* input : inputs) {
    std::vector<const job::Buffer*> sharing = inputs;
    std::erase_if(sharing, [&](const job::Buffer* other) { return other->files != input->files; });
    if (sharing.size() > 1 && sharing.front() == input) {
      arrays.merge(open_together(plan, sharing, context));
    }
    if (arrays.contains(input)) continue;
    arrays[input] = io::open_array(input->files, array_request(plan, *input), context);
  }
  return arrays;
}

std::shared_ptr<Source> open_array_source(job::Plan& plan, const io::ReadContext& context) {
  std::vector<InputColumn> columns;
  Shape paired_rows;
  OpenArrays arrays = open_arrays(plan, context);
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (buffer.role() != job::Role::input) continue;
    io::ArrayInput& input = arrays[&buffer];
    if (!input.store) input.store = io::open_bytes(buffer.files, context);

    if (buffer.spec->single_values) check_same_rows(buffer, input.row_shape, paired_rows);
    const std::uint64_t width = job::width_for_file(buffer, input.row_shape, plan.scope);
    plan.scope.set(buffer.name() + "_width", width);
    const std::uint64_t record_bytes = job::checked_product(
        width, job::scalars_per_element(buffer) * size_of(buffer.type.scalar), buffer);
    columns.push_back({index, buffer, std::move(input.store), width, record_bytes,
                       job::halo_of(buffer, plan.scope)});
  }
  auto source = std::make_shared<ArraySource>(std::move(columns), context.pool);
  const io::ArrayInput& first = arrays.at(&plan.buffers[plan.first_input()]);
  source->file_shape = {first.row_shape, first.is_single_value};
  return source;
}

}  // namespace

std::shared_ptr<Source> open_source(job::Plan& plan, const io::ReadContext& context) {
  const bool is_lines = plan.buffers[plan.first_input()].content == job::Content::lines;
  auto source = is_lines ? open_line_source(plan, context) : open_array_source(plan, context);
  job::name_known_shapes(plan, plan.scope);
  return source;
}

}  // namespace clyoke::exec
