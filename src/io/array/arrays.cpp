#include "io/array/arrays.h"

#include <fmt/format.h>

#include <algorithm>

#include "clyoke/error.h"
#include "io/csv/number_text.h"
#include "io/csv/rows.h"
#include "io/csv/text_columns.h"
#include "io/csv/text_reader.h"
#include "io/file/unpack.h"
#include "io/memory/memory_input.h"
#include "io/npy/binary_array.h"
#include "io/store/bytes.h"

namespace clyoke::io {

ArrayFormat format_of_file(const InputFile& file, const ArrayRequest& request) {
  if (request.format) return *request.format;
  if (const auto format = format_of_extension(without_archive_extension(file.name())))
    return *format;
  if (file.is_special()) return ArrayFormat::tsv;
  if (extension_of(file.name()) == ".npz") {
    refuse_input(file.name(), "is an archive of arrays; save each one with numpy.save");
  }
  throw Error(ErrorKind::arguments,
              fmt::format("{}: its extension names no format; pass --input-format npy, text or raw",
                          file.name()));
}

namespace {

/// Raw values may begin like an archive by chance, so their name has to say that they are one.
std::unique_ptr<Stream> unpack_array(Stream& file, ArrayFormat format) {
  const bool is_named_archive = without_archive_extension(file.name()) != file.name();
  if (format != ArrayFormat::raw) return unpack(file);
  return is_named_archive ? unpack(file, Packed::raw_values) : nullptr;
}

/// Opens the files of one array, and holds what they have shown of its shape.
class ArrayFiles {
 public:
  ArrayFiles(ArrayRequest request, ReadContext context, std::size_t files,
             std::uint64_t most_bytes = UINT64_MAX)
      : request_(std::move(request)),
        context_(std::move(context)),
        files_(files),
        most_bytes_(most_bytes) {}

  /// Settled before the first row is ready.
  const std::optional<Shape>& row_shape() const { return row_shape_; }
  /// The first file's shape, if it is a NumPy file.
  const std::optional<Shape>& stated_shape() const { return stated_shape_; }

  /// Null if any file needs the spool. Every plain binary file is checked either way.
  std::unique_ptr<ByteStore> read_in_place(const InputFiles& files) {
    auto store = std::make_unique<FileStore>();
    std::size_t placed = 0;
    for (const auto& file : files) {
      const ArrayFormat format = format_of_file(*file, request_);
      if (!file->is_plain() || is_text_format(format)) continue;
      FileStream stream(file);
      if (unpack_array(stream, format)) continue;
      const BinaryArray array(stream, format, request_);
      std::optional<Segment> segment = array.in_place(file);
      note(array, file->name());
      if (!segment) continue;
      store->append(std::move(*segment));
      ++placed;
    }
    return placed == files.size() ? std::move(store) : nullptr;
  }

  /// Takes the shape of an array in memory or in a NumPy file, or that of a piece of one.
  void note(const Shape& shape, const std::string& name, bool is_whole = true) {
    check_limit(name, values_in(shape) * size_of(request_.type), most_bytes_);
    if (!row_shape_ && is_whole) stated_shape_ = shape;
    note_rows(shape.empty() ? Shape() : Shape(shape.begin() + 1, shape.end()), name);
  }

  Scalar type() const { return request_.type; }

  void spool(const InputFile& file, Stream& packed, SpoolWriter& writer) {
    const ArrayFormat format = format_of_file(file, request_);
    const std::unique_ptr<Stream> unpacked = unpack_array(packed, format);
    Stream& stream = unpacked ? *unpacked : packed;
    if (is_text_format(format)) {
      TextReader text(stream, request_, *context_.pool);
      note(text.layout(), file.name());
      while (const auto batch = text.next()) {
        writer.append(batch->columns.front().values.view());
        writer.publish(writer.written());
      }
      return;
    }
    const BinaryArray array(stream, format, request_);
    note(array, file.name());
    array.spool(stream, file.is_plain() && !unpacked ? &file : nullptr, writer, *context_.pool);
  }

 private:
  void note(NumberLayout& layout, const std::string& name) {
    // The later files must then have that column too.
    if (layout.takes_own_name) request_.columns = {request_.own_name};
    if (!layout.picks.empty()) request_.own_name.clear();
    order_.apply(layout, name);
    // Later files are read too late to tell whether their columns are in another order.
    const bool may_reorder = files_ > 1 && request_.columns.empty() && layout.names.size() > 1;
    if (may_reorder || layout.was_once_misread) *context_.was_once_misread = true;
    const std::size_t width = layout.picks.size();
    if (width > 0) note_rows(width > 1 ? Shape{width} : Shape(), name);
  }

  void note(const BinaryArray& array, const std::string& name) {
    if (!array.header()) return note_rows({}, name);
    note(array.header()->shape, name);
  }

  void note_rows(const Shape& row_shape, const std::string& name) {
    if (!row_shape_) {
      row_shape_ = row_shape;
      shaped_by_ = name;
    }
    // Text cannot tell a flat array from a single column.
    if (row_shape == *row_shape_ || (values_in(row_shape) == 1 && values_in(*row_shape_) == 1))
      return;
    const auto describe = [](const Shape& shape) {
      return shape.empty() ? "one value" : fmt::format("{} values", fmt::join(shape, " x "));
    };
    refuse_input(name, "its rows hold {}, but those of {} hold {}", describe(row_shape), shaped_by_,
                 describe(*row_shape_));
  }

  ArrayRequest request_;
  ReadContext context_;
  std::size_t files_;
  std::uint64_t most_bytes_;
  std::optional<Shape> row_shape_;
  std::optional<Shape> stated_shape_;
  std::string shaped_by_;
  ColumnOrder order_;
};

std::unique_ptr<ByteStore> with_first_row(std::unique_ptr<ByteStore> store) {
  store->wait_beyond(0);
  store->extent();  // Throws if the first row could not be read.
  return store;
}

std::unique_ptr<ByteStore> start_spool(InputFiles files, Spool::Produce produce,
                                       const ReadContext& context) {
  return with_first_row(std::make_unique<Spool>(std::move(files), std::move(produce), context));
}

std::unique_ptr<ByteStore> open_memory(const std::vector<std::string>& names,
                                       const std::shared_ptr<ArrayFiles>& array,
                                       const ReadContext& context) {
  if (comes_in_pieces(names, context)) {
    const auto note = [array, name = names.front()](const Shape& shape) {
      if (values_in(shape) > 0) array->note(shape, name, false);
    };
    return with_first_row(spool_pieces(names.front(), {array->type(), false, note}, context));
  }
  auto store = std::make_unique<FileStore>();
  for (const std::string& name : names) {
    array->note(borrowed_shape(name, array->type(), context), name);
    store->append(borrowed_segment(name, array->type(), context));
  }
  return store;
}

std::unique_ptr<ByteStore> open_array_store(const std::vector<std::string>& paths,
                                            const std::shared_ptr<ArrayFiles>& array,
                                            const ReadContext& context) {
  if (names_memory(paths, context)) return open_memory(paths, array, context);
  InputFiles files = open_files(paths);
  if (auto store = array->read_in_place(files)) return store;
  const auto spool = [array](const InputFile& file, Stream& stream, SpoolWriter& writer) {
    array->spool(file, stream, writer);
  };
  return start_spool(std::move(files), spool, context);
}

}  // namespace

ArrayInput open_array(const std::vector<std::string>& paths, const ArrayRequest& request,
                      const ReadContext& context) {
  const auto array = std::make_shared<ArrayFiles>(request, context, paths.size());
  std::unique_ptr<ByteStore> store = open_array_store(paths, array, context);
  return {.row_shape = array->row_shape().value_or(Shape()),
          .is_single_value = paths.size() == 1 && array->stated_shape() == Shape(),
          .store = std::move(store)};
}

Array read_array(const std::string& path, const ArrayRequest& request, std::uint64_t most_bytes,
                 const ReadContext& context) {
  const auto files = std::make_shared<ArrayFiles>(request, context, 1, most_bytes);
  const std::unique_ptr<ByteStore> store = open_array_store({path}, files, context);
  constexpr std::uint64_t least_shared_bytes = std::uint64_t{1} << 20;
  Array array = {request.type};
  const Extent all = store->extent();
  if (request.may_share && all.complete && all.ready >= least_shared_bytes &&
      all.ready <= most_bytes) {
    array.shared = {store->share(0, all.ready), all.ready};
  }
  if (!array.shared.memory)
    array = {.type = request.type, .bytes = read_all(*store, path, most_bytes, context)};
  if (files->stated_shape()) {
    array.shape = *files->stated_shape();
    return array;
  }
  array.shape = files->row_shape().value_or(Shape());
  const std::uint64_t width = array.shape.empty() ? 1 : array.shape[0];
  array.shape.insert(array.shape.begin(),
                     (array.bytes.size() + array.shared.size) / size_of(request.type) / width);
  return array;
}

std::optional<Array> parse_inline_list(std::string_view text, Scalar type, std::string_view name) {
  TextRow row;
  if (!RowSplitter(',', false).take_row(text, row) || !text.empty() || row.width == 0) return {};
  row.cells.resize(row.width);
  if (!std::ranges::all_of(row.cells, is_number)) return {};
  Array array = {type, {row.width}, std::vector<std::byte>(row.width * size_of(type))};
  for (std::size_t i = 0; i < row.width; ++i) {
    if (parse_number(row.cells[i], {}, type, &array.bytes[i * size_of(type)]) !=
        NumberStatus::parsed) {
      throw Error(ErrorKind::arguments, fmt::format("{}: {} does not fit the type {}", name,
                                                    quote_cell(row.cells[i]), name_of(type)));
    }
  }
  return array;
}

}  // namespace clyoke::io
