#include "io/memory/array_sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <variant>

#include "data/meaning.h"
#include "data/rows.h"
#include "io/memory/growing_memory.h"
#include "io/memory/strided.h"

namespace clyoke::io {
namespace {

/// As NumPy's file of that many records would have it.
Shape shape_of_records(const Field& field, std::uint64_t records) {
  Shape shape = field.row_shape;
  const std::uint64_t row_values = values_in(shape);
  if (field.is_single_record && records == 1) return shape;
  if (row_values > 0 && records * field.values % row_values != 0) return {records * field.values};
  shape.insert(shape.begin(), row_values == 0 ? records : records * field.values / row_values);
  return shape;
}

/// Has the pool's threads call `copy` with the offset and the bytes of each part of `bytes`.
template <class Copy>
void copy_in_parallel(std::span<const std::byte> bytes, ThreadPool& pool, const Copy& copy) {
  // Threads that fault in the same huge page wait for each other.
  const std::size_t part = bytes.size() > std::size_t{8} << 20 ? 2 << 20 : 512 << 10;
  pool.for_each((bytes.size() + part - 1) / part, [&](std::size_t index) {
    copy(index * part, bytes.subspan(index * part, std::min(part, bytes.size() - index * part)));
  });
}

/// Appends a column's rows to memory that can be given away.
class ArrayBuilder {
 public:
  ArrayBuilder(const Field& field, std::optional<std::uint64_t> records) : field_(&field) {
    if (field.is_text) append_offset();
    values_.reserve(field.is_text ? 0 : records.value_or(0) * field.record_bytes());
  }

  std::uint64_t records() const { return records_; }

  /// For the `records` that it was made for.
  ResultPlace place(std::uint64_t records) const {
    return {{{values_.owner(), values_.data()}, records * field_->record_bytes()},
            values_.is_zeroed()};
  }

  void append(const Column& column, std::uint64_t records, ThreadPool& pool) {
    if (column.valid.size > 0 || valid_.size() > 0) append_validity(column, records);
    records_ += records;
    if (field_->is_text) return append_texts(column, records);
    const auto values = column.values.view().first(records * field_->record_bytes());
    std::byte* const end = values_.extend(values.size()).data();
    if (end == values.data()) return;
    copy_in_parallel(values, pool, [end](std::size_t offset, std::span<const std::byte> part) {
      std::memcpy(end + offset, part.data(), part.size());
    });
  }

  ResultArray result(bool is_streamed) const {
    const auto view = [](const GrowingMemory& memory, Scalar type, Shape shape) {
      return ArrayView{memory.data(), type, std::move(shape), {}, memory.owner()};
    };
    ResultArray made{.name = field_->name, .is_streamed = is_streamed};
    if (field_->is_text) {
      made.values = view(values_, Scalar::u8, {values_.size()});
      made.offsets = view(offsets_, Scalar::u64, {records_ + 1});
    } else {
      made.values = view(values_, field_->type, shape_of_records(*field_, records_));
    }
    if (valid_.size() > 0) made.valid = view(valid_, Scalar::boolean, {records_});
    return made;
  }

 private:
  void append_offset() {
    const std::uint64_t offset = values_.size();
    std::memcpy(offsets_.extend(sizeof offset).data(), &offset, sizeof offset);
  }

  void append_texts(const Column& column, std::uint64_t records) {
    for (std::uint64_t row = 0; row < records; ++row) {
      const auto text = std::as_bytes(std::span(column.text(row)));
      std::ranges::copy(text, values_.extend(text.size()).begin());
      append_offset();
    }
  }

  void append_validity(const Column& column, std::uint64_t records) {
    std::ranges::fill(valid_.extend(records_ - valid_.size()), std::byte{1});
    const std::span<std::byte> flags = valid_.extend(records);
    for (std::uint64_t row = 0; row < records; ++row) flags[row] = std::byte{column.has_value(row)};
  }

  const Field* field_;
  std::uint64_t records_ = 0;
  GrowingMemory values_;
  GrowingMemory offsets_;
  GrowingMemory valid_;
};

/// Picks the column and the rows that count.
class ArraySink : public Sink {
 public:
  struct Setting {
    PickedColumn column;
    std::optional<std::uint64_t> records;
    bool is_streamed;
    RowFilter filter;
    std::shared_ptr<ThreadPool> pool;
  };

  explicit ArraySink(Setting setting) : setting_(std::move(setting)) {
    Field& field = setting_.column;
    if (field.nesting == Nesting::dictionary) {
      Field entries = field.children.front();
      entries.name = field.name;
      field = std::move(entries);
    }
    if (field.nesting == Nesting::none) return;
    throw Error(ErrorKind::arguments,
                fmt::format("'{}' holds lists or structs, which an array cannot", field.name));
  }

  void write(const RecordBatch& batch) final {
    Column column = batch.columns[setting_.column.index];
    std::uint64_t records = batch.rows;
    if (setting_.filter) {
      std::vector<std::uint64_t> kept(records);
      std::iota(kept.begin(), kept.end(), 0);
      std::erase_if(kept, [&](std::uint64_t row) { return !setting_.filter(batch, row); });
      column = take(column, kept);
      records = kept.size();
    }
    if (column.nesting == Nesting::dictionary) column = decode(column);
    if (!column.is_text()) column = without_missing(column, field().name);
    if (records > 0) append(column, records);
  }

 protected:
  virtual void append(const Column& column, std::uint64_t records) = 0;
  const Field& field() const { return setting_.column; }

  Setting setting_;
};

class WholeArraySink final : public ArraySink {
 public:
  WholeArraySink(Setting setting, ArrayReceiver receiver)
      : ArraySink(std::move(setting)),
        receiver_(std::move(receiver)),
        builder_(field(), setting_.records) {}

  std::optional<ResultPlace> place() const override {
    if (!setting_.records || field().is_text) return std::nullopt;
    return builder_.place(*setting_.records);
  }

  void finish() override { receiver_(builder_.result(setting_.is_streamed)); }

 private:
  void append(const Column& column, std::uint64_t records) override {
    builder_.append(column, records, *setting_.pool);
  }

  ArrayReceiver receiver_;
  ArrayBuilder builder_;
};

/// A row of the array may span several chunks, and is held back until it is whole.
class ArrayPieceSink final : public ArraySink {
 public:
  ArrayPieceSink(Setting setting, ArrayReceiver receiver)
      : ArraySink(std::move(setting)), receiver_(std::move(receiver)), builder_(field(), {}) {
    const std::uint64_t row = values_in(field().row_shape);
    if (row > 0 && !field().is_text) row_records_ = row / std::gcd(row, field().values);
  }

  void finish() override {
    if (builder_.records() > 0 || !has_sent_) send();
  }

 private:
  void append(const Column& column, std::uint64_t records) override {
    const std::uint64_t rest = std::min(records, (builder_.records() + records) % row_records_);
    if (rest < records) {
      builder_.append(slice(column, 0, records - rest), records - rest, *setting_.pool);
      send();
    }
    if (rest > 0) builder_.append(slice(column, records - rest, rest), rest, *setting_.pool);
  }

  void send() {
    has_sent_ = true;
    receiver_(std::exchange(builder_, {field(), {}}).result(setting_.is_streamed));
  }

  ArrayReceiver receiver_;
  ArrayBuilder builder_;
  std::uint64_t row_records_ = 1;
  bool has_sent_ = false;
};

bool overlaps_an_input(const Strided& place, const ReadContext& context) {
  return std::ranges::any_of(context.borrowed_buffers, [own = place.reach()](const auto& entry) {
    const Input& input = entry.second->input();
    const auto* array = std::get_if<ArrayView>(&input.array);
    const auto other = array != nullptr ? Strided(*array).reach() : input.bytes;
    constexpr std::less before;
    return before(own.data(), other.data() + other.size()) &&
           before(other.data(), own.data() + own.size());
  });
}

class FillingSink final : public ArraySink {
 public:
  FillingSink(Setting setting, const ArrayView& place, const ReadContext& context)
      : ArraySink(std::move(setting)), place_(place), shape_(place.shape) {
    if (field().is_text) refuse("is text, which cannot fill an array");
    if (place.type != field().type || place.is_swapped || place.is_long_double) {
      refuse(fmt::format("holds {} values, but the array given for it holds {}{}",
                         name_of(field().type), place.is_swapped ? "byte-swapped " : "",
                         place.is_long_double ? "long double" : name_of(place.type)));
    }
    if (setting_.records) check_shape(*setting_.records);
    // Later chunks must still find the input as it was.
    if (overlaps_an_input(place_, context)) held_.emplace(field(), setting_.records);
  }

  void finish() override {
    check_shape(records_);
    if (!held_) return;
    const ArrayView all = held_->result(false).values;
    fill(0, {static_cast<const std::byte*>(all.data), place_.bytes()});
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw Error(ErrorKind::arguments, fmt::format("'{}' {}", field().name, problem));
  }

  void check_shape(std::uint64_t records) const {
    const Shape shape = shape_of_records(field(), records);
    const bool is_flat = shape.size() <= 1 || shape_.size() <= 1;
    if (shape == shape_ || (is_flat && values_in(shape) == values_in(shape_))) return;
    refuse(fmt::format("has the shape ({}), but the array given for it has ({})",
                       fmt::join(shape, ", "), fmt::join(shape_, ", ")));
  }

  void append(const Column& column, std::uint64_t records) override {
    const std::uint64_t offset = records_ * field().record_bytes();
    records_ += records;
    if (records_ * field().record_bytes() > place_.bytes()) {
      refuse(
          fmt::format("has more than the {} values of the array given for it", values_in(shape_)));
    }
    if (std::ranges::count(column.valid.view(), std::byte{0}) > 0) {
      refuse("has missing values, which cannot fill an array");
    }
    if (held_) return held_->append(column, records, *setting_.pool);
    fill(offset, column.values.view().first(records * field().record_bytes()));
  }

  void fill(std::uint64_t offset, std::span<const std::byte> bytes) const {
    copy_in_parallel(bytes, *setting_.pool, [&](std::size_t at, std::span<const std::byte> part) {
      place_.scatter((offset + at) / place_.value_size(), part);
    });
  }

  Strided place_;
  Shape shape_;
  std::uint64_t records_ = 0;
  std::optional<ArrayBuilder> held_;
};

}  // namespace

std::unique_ptr<Sink> make_array_sink(const ArrayOutput& output, PickedColumn column,
                                      std::optional<std::uint64_t> records, bool is_streamed,
                                      RowFilter filter, const ReadContext& context) {
  ArraySink::Setting setting{std::move(column), records, is_streamed, std::move(filter),
                             context.pool};
  if (output.place)
    return std::make_unique<FillingSink>(std::move(setting), *output.place, context);
  if (output.in_pieces)
    return std::make_unique<ArrayPieceSink>(std::move(setting), output.receiver);
  return std::make_unique<WholeArraySink>(std::move(setting), output.receiver);
}

}  // namespace clyoke::io
