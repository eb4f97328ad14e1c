#include "io/memory/memory_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <variant>

#include "base/lru_cache.h"
#include "io/array/convert.h"
#include "io/arrow/caller_table.h"
#include "io/memory/strided.h"
#include "io/store/spool.h"

namespace clyoke::io {
namespace {

/// One array as a run of bytes: its values in row-major order, converted if `type` is set.
class ArrayReader {
 public:
  /// It is the part of an array of shape `whole` from value `first` on, as messages count.
  ArrayReader(const ArrayView& array, std::optional<Scalar> type, const std::string& name,
              Shape whole, std::uint64_t first = 0)
      : layout_(array),
        converter_{{array.type, array.is_long_double, array.is_swapped},
                   type.value_or(Scalar::u8),
                   name,
                   std::move(whole)},
        first_(first),
        is_converted_(type && !converter_.changes_nothing()) {}

  std::uint64_t size() const { return layout_.bytes() / layout_.value_size() * unit(); }

  /// Null unless the bytes lie in memory just as they are read.
  const std::byte* in_place() const { return is_converted_ ? nullptr : layout_.if_contiguous(); }

  void read(std::uint64_t offset, std::span<std::byte> into) const {
    if (const std::byte* values = in_place()) {
      std::memcpy(into.data(), values + offset, into.size());
      return;
    }
    while (!into.empty()) {
      std::size_t made = into.size() - into.size() % unit();
      if (offset % unit() == 0 && made > 0) {
        read_values(offset / unit(), into.first(made));
      } else {
        std::array<std::byte, sizeof(long double)> single{};
        read_values(offset / unit(), std::span(single).first(unit()));
        made = std::min(into.size(), unit() - offset % unit());
        std::memcpy(into.data(), &single.at(offset % unit()), made);
      }
      offset += made;
      into = into.subspan(made);
    }
  }

 private:
  /// The size of a value as it is read.
  std::size_t unit() const {
    return is_converted_ ? converter_.converted_size() : layout_.value_size();
  }

  void read_values(std::uint64_t first, std::span<std::byte> into) const {
    if (!is_converted_) return layout_.gather(first, into);
    // Few enough to stay in the cache.
    std::array<std::byte, std::size_t{16} << 10> scratch;  // NOLINT(*-member-init)
    const std::size_t batch = scratch.size() / layout_.value_size();
    for (std::size_t done = 0; done < into.size() / unit(); done += batch) {
      const std::size_t count = std::min(batch, into.size() / unit() - done);
      const auto stored = std::span(scratch).first(count * layout_.value_size());
      layout_.gather(first + done, stored);
      converter_.convert(stored, &into[done * unit()], first_ + first + done);
    }
  }

  Strided layout_;
  Converter converter_;
  std::uint64_t first_;
  bool is_converted_;
};

/// The same for an array in blocks, of which it keeps the latest few.
class BlockReader {
 public:
  BlockReader(const ArrayBlocks& blocks, std::optional<Scalar> type, std::string name)
      : blocks_(blocks), type_(type), name_(std::move(name)) {
    if (blocks.shape.empty() || blocks.block_rows == 0) {
      throw Error(ErrorKind::arguments, name_ + ": an array in blocks needs rows in each");
    }
    if (values_in(blocks.shape) == 0) return;
    row_bytes_ = type ? row_values() * size_of(*type) : block(0)->size() / rows_of(0);
  }

  std::uint64_t size() const { return blocks_.shape.front() * row_bytes_; }

  void read(std::uint64_t offset, std::span<std::byte> into) {
    while (!into.empty()) {
      const std::uint64_t index = offset / row_bytes_ / blocks_.block_rows;
      const std::uint64_t within = offset - index * blocks_.block_rows * row_bytes_;
      const std::size_t size = std::min(into.size(), rows_of(index) * row_bytes_ - within);
      block(index)->read(within, into.first(size));
      offset += size;
      into = into.subspan(size);
    }
  }

 private:
  struct OwningReader : ArrayReader {
    std::shared_ptr<const void> owner;
  };
  using Block = std::shared_ptr<const OwningReader>;
  static constexpr std::size_t kept_blocks = 16;

  std::uint64_t row_values() const { return values_in(blocks_.shape) / blocks_.shape.front(); }
  std::uint64_t rows_of(std::uint64_t index) const {
    return std::min(blocks_.block_rows, blocks_.shape.front() - index * blocks_.block_rows);
  }

  Block block(std::uint64_t index) {
    // Deferred, so that the first to ask fetches it while the others wait.
    auto fetching = std::async(std::launch::deferred, [this, index] { return fetch(index); });
    return kept_.keep(index, fetching.share()).get();
  }

  Block fetch(std::uint64_t index) const {
    const std::uint64_t first = index * blocks_.block_rows;
    const ArrayView array = blocks_.read(first, rows_of(index));
    Shape wanted = blocks_.shape;
    wanted.front() = rows_of(index);
    auto made = std::make_shared<OwningReader>(
        OwningReader{{array, type_, name_, blocks_.shape, first * row_values()}, array.owner});
    if (array.shape != wanted) {
      refuse_input(name_, "the block at row {} has the shape ({}), not ({})", first,
                   fmt::join(array.shape, ", "), fmt::join(wanted, ", "));
    }
    if (row_bytes_ != 0 && made->size() != wanted.front() * row_bytes_) {
      refuse_input(name_, "the block at row {} has another type than the first", first);
    }
    return made;
  }

  const ArrayBlocks& blocks_;
  std::optional<Scalar> type_;
  std::string name_;
  std::uint64_t row_bytes_ = 0;
  LruCache<std::uint64_t, std::shared_future<Block>> kept_{kept_blocks};
};

template <class Reader>
Segment segment_of(const std::shared_ptr<Reader>& reader,
                   const std::shared_ptr<BorrowedBuffer>& borrowed) {
  return {.size = reader->size(),
          .decode = [reader, borrowed](std::uint64_t offset, std::span<std::byte> into) {
            borrowed->use([&] { reader->read(offset, into); });
          }};
}

void append_piece(const ArrayReader& piece, bool is_text, SpoolWriter& writer) {
  if (piece.size() == 0) return;
  for (std::uint64_t done = 0; done < piece.size();) {
    const std::span<std::byte> room = writer.room();
    const std::size_t size = std::min(room.size(), piece.size() - done);
    piece.read(done, room.first(size));
    writer.advance(size);
    done += size;
  }
  std::byte last{};
  piece.read(piece.size() - 1, {&last, 1});
  if (is_text && last != std::byte{'\n'}) writer.append(std::as_bytes(std::span("\n", 1)));
  writer.publish(writer.written());
}

}  // namespace

std::optional<std::uint64_t> BorrowedBuffer::size() const {
  if (const auto* array = std::get_if<ArrayView>(&input_.array)) {
    return values_in(array->shape) * size_of(array->type);
  }
  if (const auto* blocks = std::get_if<ArrayBlocks>(&input_.array)) {
    return values_in(blocks->shape) * sizeof(float);
  }
  if (!std::holds_alternative<std::monostate>(input_.array)) return std::nullopt;
  return input_.bytes.size();
}

bool names_memory(const std::vector<std::string>& paths, const ReadContext& context) {
  const auto borrowed = std::ranges::count_if(
      paths, [&](const std::string& path) { return context.borrowed_buffers.contains(path); });
  if (borrowed > 0 && borrowed < std::ssize(paths)) {
    throw Error(ErrorKind::arguments, "one buffer cannot be fed from both files and memory");
  }
  for (const std::string& path : paths) {
    if (is_caller_table(path, context)) refuse_input(path, "can feed only numbers and lines");
  }
  return borrowed > 0;
}

bool comes_in_pieces(const std::vector<std::string>& paths, const ReadContext& context) {
  const bool has_pieces = std::ranges::any_of(paths, [&](const std::string& path) {
    return std::holds_alternative<ArrayPieces>(context.borrowed_buffers.at(path)->input().array);
  });
  if (has_pieces && paths.size() > 1) {
    throw Error(ErrorKind::arguments,
                "an input that comes in pieces must be its buffer's only one");
  }
  return has_pieces;
}

Shape borrowed_shape(const std::string& name, Scalar type, const ReadContext& context) {
  const Input& input = context.borrowed_buffers.at(name)->input();
  if (const auto* array = std::get_if<ArrayView>(&input.array)) return array->shape;
  if (const auto* blocks = std::get_if<ArrayBlocks>(&input.array)) return blocks->shape;
  const std::uint64_t width = std::max<std::uint64_t>(input.width, 1);
  const std::uint64_t values = input.bytes.size() / size_of(type);
  if (input.bytes.size() % size_of(type) != 0 || values % width != 0) {
    refuse_input(name, "its {} bytes do not make whole rows of {} {}", input.bytes.size(), width,
                 name_of(type));
  }
  return input.width == 0 ? Shape{values} : Shape{values / width, width};
}

Segment borrowed_segment(const std::string& name, std::optional<Scalar> type,
                         const ReadContext& context) {
  const std::shared_ptr<BorrowedBuffer>& borrowed = context.borrowed_buffers.at(name);
  const Input& input = borrowed->input();
  if (const auto* blocks = std::get_if<ArrayBlocks>(&input.array)) {
    return segment_of(
        borrowed->use([&] { return std::make_shared<BlockReader>(*blocks, type, name); }),
        borrowed);
  }
  const auto* array = std::get_if<ArrayView>(&input.array);
  const auto reader = array != nullptr
                          ? std::make_shared<ArrayReader>(*array, type, name, array->shape)
                          : std::make_shared<ArrayReader>(
                                ArrayView{input.bytes.data(), Scalar::u8, {input.bytes.size()}},
                                std::nullopt, name, Shape());
  Segment segment = segment_of(reader, borrowed);
  if (array == nullptr || !array->owner || reader->in_place() == nullptr) return segment;
  segment.share = [borrowed, array, values = reader->in_place()] {
    return borrowed->use([&] { return std::shared_ptr<const std::byte>(array->owner, values); });
  };
  return segment;
}

std::unique_ptr<ByteStore> spool_pieces(const std::string& name, PieceRules rules,
                                        const ReadContext& context) {
  const std::uint64_t lookback = rules.is_text ? 1 : 0;
  const auto fill = [name, rules = std::move(rules), interrupt = context.interrupt,
                     borrowed = context.borrowed_buffers.at(name)](SpoolWriter& writer) {
    const auto& next = std::get<ArrayPieces>(borrowed->input().array);
    std::uint64_t values = 0;
    while (const std::optional<ArrayView> piece = borrowed->use(next)) {
      interrupt->throw_if_raised();
      rules.inspect(piece->shape);
      Shape so_far = piece->shape;
      if (!so_far.empty()) so_far.front() = UINT64_MAX;
      append_piece({*piece, rules.type, name, so_far, values}, rules.is_text, writer);
      values += values_in(piece->shape);
    }
  };
  return std::make_unique<Spool>(fill, context, lookback);
}

void read_converted(const ArrayView& array, Scalar type, const std::string& name,
                    std::span<std::byte> into) {
  if (!into.empty()) ArrayReader(array, type, name, array.shape).read(0, into);
}

}  // namespace clyoke::io
