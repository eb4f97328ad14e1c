#include "exec/prepare/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "clyoke/error.h"
#include "data/table_format.h"
#include "io/array/arrays.h"
#include "io/arrow/open_table.h"
#include "io/graph/graph.h"
#include "io/lines/lines.h"
#include "io/store/bytes.h"
#include "io/table/table.h"
#include "job/input_columns.h"
#include "job/parameters.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

template <class Value>
job::LoadedPart part_of(std::vector<Value> values, std::uint64_t repeats = 1) {
  return {Bytes::owning(std::move(values)), repeats};
}

template <class Weight>
job::LoadedPart weights_part(std::vector<Weight> weights, std::uint64_t edges) {
  return weights.empty() ? part_of<Weight>({1}, edges) : part_of(std::move(weights));
}

io::Neighbors neighbors_for(job::Direction direction) {
  if (direction == job::Direction::both) return io::Neighbors::both;
  return direction == job::Direction::in ? io::Neighbors::sources : io::Neighbors::targets;
}

class BufferReader {
 public:
  BufferReader(const job::Plan& plan, const job::Buffer& buffer, std::uint64_t most_bytes,
               const io::ReadContext& context)
      : plan_(plan),
        buffer_(buffer),
        path_(buffer.files.at(0)),
        most_bytes_(most_bytes),
        context_(context) {}

  job::LoadedBuffer read() const try {
    if (buffer_.borrows_files && buffer_.files.size() > 1)
      job::refuse_for_lack_of_file(buffer_, "");
    if (buffer_.content == job::Content::lines) return read_lines();
    if (buffer_.content == job::Content::graph) return read_graph();
    Array array = buffer_.content == job::Content::numbers ? read_numbers() : read_bytes();
    const Shape shape = shape_for(array);
    if (array.shared.memory) return {{{job::Part::data, {array.shared, 1, true}}}, shape};
    array.bytes.resize(job::bytes_of(buffer_, shape));
    job::pad_triples(buffer_, array.bytes.data(), values_in(shape));
    return {{{job::Part::data, part_of(std::move(array.bytes))}}, shape};
  } catch (const io::MissingColumns& error) {
    if (!buffer_.borrows_files || job::is_used(plan_.options, buffer_.name())) throw;
    job::refuse_for_lack_of_file(
        buffer_,
        fmt::format(", or name a column of the input with --use {}=COLUMN", buffer_.name()));
  }

 private:
  io::TableRequest column_request() const {
    io::TableRequest request = table_request(plan_, {&buffer_});
    // It must not get the input's values just because there is no other column.
    std::vector<std::string>& columns = request.feeds.front().columns;
    if (buffer_.borrows_files && columns.empty()) columns = {buffer_.name()};
    return request;
  }

  job::LoadedBuffer read_lines() const {
    io::Lines lines = buffer_.borrows_files || is_text_column(plan_, buffer_, context_)
                          ? io::read_text_column(path_, column_request(), context_)
                          : io::read_lines(path_, context_);
    job::LoadedBuffer loaded{
        {}, {lines.spans.size()}, {{"_bytes", lines.text.size()}, {"_longest", lines.longest}}};
    loaded.parts = {{job::Part::data, part_of(std::move(lines.text))},
                    {job::Part::spans, part_of(std::move(lines.spans))}};
    return loaded;
  }

  job::LoadedBuffer read_graph() const {
    if (context_.borrowed_buffers.contains(path_)) {
      throw Error(ErrorKind::arguments,
                  fmt::format("the graph '{}' must be read from a file", buffer_.name()));
    }
    io::Graph graph = io::read_graph(path_, neighbors_for(buffer_.direction), most_bytes_, context_,
                                     array_request(plan_, buffer_).first_row, buffer_.weight_type);
    const std::uint64_t edges = graph.neighbors.size();
    job::LoadedBuffer loaded{{}, {graph.ids.size()}, {{"_edges", edges}}};
    loaded.parts = {{job::Part::offsets, part_of(std::move(graph.offsets))},
                    {job::Part::neighbors, part_of(std::move(graph.neighbors))},
                    {job::Part::ids, part_of(std::move(graph.ids))},
                    {job::Part::weights, buffer_.weight_type == Scalar::f64
                                             ? weights_part(std::move(graph.wide_weights), edges)
                                             : weights_part(std::move(graph.weights), edges)}};
    if (graph.weights_error) loaded.unreadable.emplace(job::Part::weights, *graph.weights_error);
    return loaded;
  }

  Array read_numbers() const {
    if (auto list = io::parse_inline_list(path_, buffer_.type.scalar, buffer_.name())) return *list;
    const io::TableRequest request = column_request();
    if (buffer_.borrows_files || job::is_used(plan_.options, buffer_.name()) ||
        io::is_typed_table({path_}, request.format, context_))
      return io::read_number_column(path_, request, most_bytes_, context_);
    io::ArrayRequest whole = array_request(plan_, buffer_);
    // A simulation outlasts the call that gave it its tables.
    whole.may_share = plan_.is_stream() && !buffer_.type.is_padded();
    return io::read_array(path_, whole, most_bytes_, context_);
  }

  Array read_bytes() const {
    if (auto list = io::parse_inline_list(path_, Scalar::u8, buffer_.name())) return *list;
    auto bytes = io::read_all(*io::open_bytes({path_}, context_), path_, most_bytes_, context_);
    return {Scalar::u8, {bytes.size()}, std::move(bytes)};
  }

  /// The shape in elements that the buffer takes from `array`.
  Shape shape_for(const Array& array) const {
    Shape shape = job::shape_of(buffer_, plan_.scope);
    if (shape.empty()) return shape_from_file(array);
    const std::uint64_t lanes = job::scalars_per_element(buffer_);
    const std::uint64_t values = job::bytes_of(buffer_, shape) / buffer_.element_size * lanes;
    Shape in_scalars = shape;
    if (lanes > 1) in_scalars.push_back(lanes);
    // Text has two dimensions at most, so its rows may stand for several.
    const bool has_same_rows = array.shape.size() == 2 && array.shape[0] == shape[0];
    if (values_in(array.shape) == values &&
        (array.shape.size() <= 1 || has_same_rows || array.shape == in_scalars ||
         (shape.size() == 1 && array.shape[0] == 1))) {
      return shape;
    }
    throw Error(ErrorKind::input, fmt::format("{} has shape ({}), but '{}' takes ({})", path_,
                                              fmt::join(array.shape, ", "), buffer_.name(),
                                              fmt::join(in_scalars, ", ")));
  }

  Shape shape_from_file(const Array& array) const {
    const std::uint64_t values = values_in(array.shape);
    const std::uint64_t lanes = job::scalars_per_element(buffer_);
    const Shape row(array.shape.begin() + (array.shape.empty() ? 0 : 1), array.shape.end());
    const std::uint64_t width = job::width_for_file(buffer_, row, plan_.scope);
    if (values % (width * lanes) != 0) {
      throw Error(ErrorKind::input,
                  fmt::format("{} holds {} values, which do not make whole rows of {} for '{}'",
                              path_, values, width * lanes, buffer_.name()));
    }
    if (lanes == 1 && values_in(row) == width && !array.shape.empty()) return array.shape;
    const std::uint64_t rows = values / (width * lanes);
    return width == 1 ? Shape{rows} : Shape{rows, width};
  }

  const job::Plan& plan_;
  const job::Buffer& buffer_;
  const std::string& path_;
  std::uint64_t most_bytes_;
  const io::ReadContext& context_;
};

/// The options are meant for the inputs, and for the files given in place.
bool is_side_table(const job::Plan& plan, const job::Buffer& buffer) {
  return buffer.role() != job::Role::input && plan.options.files != buffer.files;
}

/// A side table whose name tells its format keeps it.
std::string format_for(const job::Plan& plan, const job::Buffer& buffer) {
  const std::string& named = plan.options.input_format;
  if (named.empty() || !is_side_table(plan, buffer)) return named;
  if (const auto told = format_of_extension(buffer.files.front())) {
    return !table_format_named(named) && told == format_named(named) ? named : "";
  }
  return io::is_typed_table(buffer.files, "", {}) ? "" : named;
}

bool reads_alike(const job::Plan& plan, const job::Plan& other, std::size_t index) {
  const job::Buffer& a = plan.buffers[index];
  const job::Buffer& b = other.buffers[index];
  const auto& width = a.spec->width;
  return a.files == b.files && a.content == b.content && a.type == b.type &&
         a.element_size == b.element_size && a.direction == b.direction &&
         a.weight_type == b.weight_type &&
         job::shape_of(a, plan.scope) == job::shape_of(b, other.scope) &&
         (!width || width->size(plan.scope) == width->size(other.scope));
}

}  // namespace

std::shared_ptr<job::Plan> load_buffers(job::Plan plan, std::uint64_t most_bytes,
                                        const io::ReadContext& context, const job::Plan* sibling) {
  if (!io::empty_rows_named(plan.options.empty_rows)) {
    throw Error(ErrorKind::arguments, "--empty-rows takes skip or missing");
  }
  if (!io::first_row_named(plan.options.first_row)) {
    throw Error(ErrorKind::arguments, "--first-row takes header or data");
  }
  // Tables come first, since the shape of a state may depend on them.
  for (const job::Role role : {job::Role::table, job::Role::state}) {
    for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
      const job::Buffer& buffer = plan.buffers[index];
      if (buffer.role() != role || buffer.files.empty()) continue;
      const job::LoadedBuffer& read = plan.loaded[index] =
          sibling != nullptr && reads_alike(plan, *sibling, index)
              ? sibling->loaded.at(index)
              : BufferReader(plan, buffer, most_bytes, context).read();
      job::name_shape(buffer, read.shape, plan.scope);
      for (const auto& [suffix, size] : read.other_sizes)
        plan.scope.set(buffer.name() + suffix, size);
    }
  }
  job::check_requirements(*plan.spec, plan.scope);
  return std::make_shared<job::Plan>(std::move(plan));
}

io::TableRequest table_request(const job::Plan& plan,
                               const std::vector<const job::Buffer*>& buffers) {
  const RunOptions& options = plan.options;
  io::TableRequest request{
      .format = format_for(plan, *buffers.front()),
      .empty_rows = io::empty_rows_named(options.empty_rows).value_or(io::EmptyRows::refuse),
      .first_row = io::first_row_named(options.first_row).value_or(io::FirstRow::detect)};
  if (is_side_table(plan, *buffers.front()) && request.first_row == io::FirstRow::header) {
    request.first_row = io::FirstRow::header_if_in_doubt;
  }
  for (const job::Buffer* buffer : buffers) {
    request.feeds.push_back({buffer->name(), job::chosen_columns(plan, *buffer),
                             buffer->type.scalar, buffer->content == job::Content::lines});
  }
  return request;
}

io::ArrayRequest array_request(const job::Plan& plan, const job::Buffer& buffer) {
  const io::TableRequest table = table_request(plan, {&buffer});
  return {.type = buffer.type.scalar,
          .format = table.format.empty() || table_format_named(table.format)
                        ? std::nullopt
                        : std::optional(format_named(table.format)),
          .columns = table.feeds.front().columns,
          .empty_rows = table.empty_rows,
          .first_row = table.first_row,
          .own_name = buffer.name()};
}

bool is_text_column(const job::Plan& plan, const job::Buffer& buffer,
                    const io::ReadContext& context) {
  const std::string format = format_for(plan, buffer);
  return job::is_used(plan.options, buffer.name()) ||
         (io::is_typed_table(buffer.files, format, context) &&
          !io::is_json_lines(buffer.files, format));
}

}  // namespace clyoke::exec
