#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/array.h"
#include "io/array/request.h"
#include "io/file/input_file.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

struct ArrayInput {
  /// The shape without its first dimension, which all the files share. Empty for flat files: raw
  /// values, one dimension, or one column of text.
  Shape row_shape;
  /// The one file is a NumPy array of no dimensions.
  bool is_single_value = false;
  /// The values in row-major order. `ready` always falls on the end of a row.
  std::unique_ptr<ByteStore> store;
};

/// The files' rows one after the other. "-" is standard input. Waits for a pipe's first row.
ArrayInput open_array(const std::vector<std::string>& paths, const ArrayRequest& request,
                      const ReadContext& context);

/// Throws ErrorKind::arguments if neither the request nor the file's name tells it.
ArrayFormat format_of_file(const InputFile& file, const ArrayRequest& request);

inline bool is_text_format(ArrayFormat format) {
  return format == ArrayFormat::csv || format == ArrayFormat::tsv;
}

/// A whole file. Throws ErrorKind::input as soon as it is known to exceed `most_bytes`.
Array read_array(const std::string& path, const ArrayRequest& request, std::uint64_t most_bytes,
                 const ReadContext& context);

/// A list such as "1,2,0x5a", or nothing if `text` is not a list of numbers. Throws
/// ErrorKind::arguments, naming `name`, for a number that `type` cannot hold.
std::optional<Array> parse_inline_list(std::string_view text, Scalar type, std::string_view name);

}  // namespace clyoke::io
