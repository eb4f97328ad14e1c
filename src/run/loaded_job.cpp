#include "run/loaded_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "clyoke/error.h"
#include "io/sink/sink.h"
#include "io/source/bytes.h"
#include "io/source/lines.h"
#include "run/shapes.h"

namespace clyoke::run {
namespace {

/// Reads one table into a LoadedJob.
class TableReader {
 public:
  TableReader(LoadedJob& job, std::size_t index, std::uint64_t most_bytes,
              const io::ReadContext& context)
      : job_(job),
        index_(index),
        buffer_(job.instance.buffers[index]),
        path_(buffer_.files.at(0)),
        most_bytes_(most_bytes),
        context_(context) {}

  void read() {
    if (buffer_.content == job::Content::lines) return read_lines();
    read_elements(buffer_.content == job::Content::numbers ? read_numbers() : read_bytes());
  }

 private:
  void name_size(const char* suffix, std::uint64_t size) {
    job_.scope.set(buffer_.name() + suffix, size);
  }

  void read_lines() {
    io::Lines lines = io::read_lines(path_, context_);
    name_shape(buffer_, {lines.spans.size()}, job_.scope);
    name_size("_bytes", lines.text.size());
    name_size("_longest", lines.longest);
    const auto spans = std::as_bytes(std::span(lines.spans));
    job_.tables[{index_, job::Part::spans}].assign(spans.begin(), spans.end());
    job_.tables[{index_, job::Part::data}] = std::move(lines.text);
  }

  io::Array read_numbers() const {
    if (auto list = io::parse_inline_list(path_, buffer_.type.scalar, buffer_.name())) return *list;
    return io::read_array(path_, job_.array_request(buffer_), most_bytes_, context_);
  }

  io::Array read_bytes() const {
    if (auto list = io::parse_inline_list(path_, Scalar::u8, buffer_.name())) return *list;
    auto bytes = io::read_all(*io::open_bytes({path_}, context_), path_, most_bytes_, context_);
    return {Scalar::u8, {bytes.size()}, std::move(bytes)};
  }

  /// The shape in elements that the buffer takes from `array`.
  io::Shape shape_for(const io::Array& array) const {
    const std::uint64_t values = io::values_in(array.shape);
    const std::uint64_t lanes = scalars_per_element(buffer_);
    const bool is_flat = array.shape.size() <= 1;
    io::Shape shape = shape_of(buffer_, job_.scope);
    if (shape.empty()) {
      const io::Shape row =
          is_flat ? io::Shape() : io::Shape(array.shape.begin() + 1, array.shape.end());
      const std::uint64_t width = width_for_file(buffer_, row, job_.scope);
      if (values % (width * lanes) != 0) {
        throw Error(ErrorKind::input,
                    fmt::format("{} holds {} values, which do not make whole rows of {} for '{}'",
                                path_, values, width * lanes, buffer_.name()));
      }
      return {values / (width * lanes), width};
    }
    const bool same_size = bytes_of(buffer_, shape) / buffer_.element_size * lanes == values;
    if (!same_size || !(is_flat || shape.size() == 1 || array.shape.front() == shape.front())) {
      if (lanes > 1) shape.push_back(lanes);
      throw Error(ErrorKind::input, fmt::format("{} has shape ({}), but '{}' takes ({})", path_,
                                                fmt::join(array.shape, ", "), buffer_.name(),
                                                fmt::join(shape, ", ")));
    }
    return shape;
  }

  void read_elements(io::Array array) {
    const io::Shape shape = shape_for(array);
    name_shape(buffer_, shape, job_.scope);
    array.bytes.resize(bytes_of(buffer_, shape));
    pad_triples(buffer_, array.bytes.data(), io::values_in(shape));
    job_.tables[{index_, job::Part::data}] = std::move(array.bytes);
  }

  LoadedJob& job_;
  std::size_t index_;
  const job::Buffer& buffer_;
  const std::string& path_;
  std::uint64_t most_bytes_;
  const io::ReadContext& context_;
};

}  // namespace

LoadedJob::LoadedJob(job::Instance job, RunOptions run_options, std::uint64_t most_bytes,
                     const io::ReadContext& context)
    : instance(std::move(job)), options(std::move(run_options)) {
  for (std::size_t index = 0; index < instance.buffers.size(); ++index) {
    if (instance.buffers[index].role() != job::Role::table) continue;
    TableReader(*this, index, most_bytes, context).read();
  }
  job::check_requirements(*instance.spec, scope);
}

io::ArrayRequest LoadedJob::array_request(const job::Buffer& buffer) const {
  io::ArrayRequest request{buffer.type.scalar, std::nullopt, buffer.spec->columns};
  if (options.input_format.empty()) return request;
  request.format = io::format_named(options.input_format);
  // The option is for the files given in place. A table whose name tells its format keeps it.
  const bool is_given_in_place = options.files == buffer.files;
  const bool is_side_table = buffer.role() != job::Role::input && !is_given_in_place;
  if (is_side_table && io::format_of_extension(buffer.files.front())) request.format.reset();
  return request;
}

}  // namespace clyoke::run
