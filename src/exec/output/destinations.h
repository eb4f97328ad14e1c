#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clyoke/run_options.h"
#include "io/sink.h"
#include "job/binding.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Something that a run can write.
struct Result {
  io::Field column;
  /// The rows of a result that is known only at the end. A streamed one has a row for each record.
  std::optional<std::uint64_t> rows;
  /// Written raw unless text is asked for.
  bool is_bytes = false;
  /// `file`, `line`, `text` and `index` are written only when asked for.
  bool is_optional = false;
  /// For such a column that describes the rows of a total: the total's name.
  std::string owner;
  /// Where a stream's chunks hold it, unless it is optional.
  job::BufferPart part;
  /// Some file or the `--where` condition reads it.
  bool is_read = false;
  /// For a column of the input, which is optional and named input.NAME: where its table holds it.
  std::optional<std::size_t> passed;
  /// As in io::PassedColumn.
  std::function<std::optional<Scalar>()> find_type;
  /// An output that the kernels write, but a file holds only when it is asked for.
  bool is_hidden = false;
  /// For an optional result that is made from the outputs: its entry in the job file, and which
  /// value of their rows it follows. The entry's name stands for all such results.
  const job::DerivedSpec* derived = nullptr;
  std::size_t derived_value = 0;
};

/// The result that a buffer of that shape makes, known only at the end.
Result whole_result(const job::Buffer& buffer, Shape shape);

/// Makes a column of a buffer's `elements` as a device holds them, by packing triples in place.
Column packed_column(const job::Buffer& buffer, const io::Field& field, Bytes elements);

Column zero_column(const io::Field& field, std::uint64_t rows);

enum class OutputFormat : std::uint8_t { npy, csv, tsv, raw, png, parquet, arrow, arrows, jsonl };

/// A file and the results that go into it.
struct Destination {
  /// "-" is standard output.
  std::string path;
  OutputFormat format = OutputFormat::tsv;
  std::vector<std::size_t> results;
  /// Its folder may not exist yet.
  bool is_in_named_folder = false;
  /// Takes the place of the file.
  Receiver receiver;
  /// The results go there as an array, and the receiver gets nothing.
  std::optional<ArrayOutput> array;
  /// For a picture of a part of its result: the indices, such as "[5,:,:]".
  std::string slice;
};

/// What `-o`, `--columns` and `--output-format` come to. `default_columns` are the job's own.
std::vector<Destination> plan_destinations(const std::vector<Result>& results,
                                           const std::vector<std::string>& default_columns,
                                           const RunOptions& options);

/// The result that `name` means next to the `picked` ones, or nothing.
std::optional<std::size_t> find_result(const std::vector<Result>& results, const std::string& name,
                                       const std::vector<std::size_t>& picked);

/// What a file calls a result beside the `picked` ones. A column of the input keeps its prefix only
/// where another has its name.
std::string shown_name(const std::vector<Result>& results, std::size_t result,
                       const std::vector<std::size_t>& picked);

/// Whether `-o path` means a folder.
bool names_folder(const std::string& path);

inline bool is_text(OutputFormat format) {
  return format == OutputFormat::csv || format == OutputFormat::tsv ||
         format == OutputFormat::jsonl;
}

/// It has rows of any number of columns, which may be text.
inline bool is_table(OutputFormat format) {
  return is_text(format) || (format >= OutputFormat::parquet && format <= OutputFormat::arrows);
}

}  // namespace clyoke::exec
