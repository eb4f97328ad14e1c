#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/arrow_abi.h"

// What clyoke asks of Apache Arrow's C++ library. Only the plug-in that is built from
// src/arrow_plugin links that, and it is loaded when a run first needs it. The plug-in opens no
// file and starts no thread: bytes reach it through functions, and rows cross in Arrow's C data
// interface, always as a struct of columns. Every failure is an Error that names the file.
namespace clyoke::io::plugin {

struct File {
  std::string name;
  std::uint64_t size = 0;
  /// Fills `into`, on any thread.
  std::function<void(std::uint64_t offset, std::span<std::byte> into)> read;
};

struct Pipe {
  std::string name;
  /// Returns 0 at the end.
  std::function<std::size_t(std::span<std::byte> into)> read_some;
};

struct Drain {
  std::string name;
  std::function<void(std::span<const std::byte>)> write;
};

using Columns = std::vector<std::size_t>;
using Batches = std::vector<Owned<ArrowArray>>;

class RowGroup {
 public:
  virtual ~RowGroup() = default;
  /// The next rows of one column. Different columns may be read at the same time.
  virtual Owned<ArrowArray> read(std::size_t column, std::uint64_t rows) = 0;
};

class ParquetFile {
 public:
  virtual ~ParquetFile() = default;
  virtual Owned<ArrowSchema> schema() const = 0;
  /// The rows of each row group.
  virtual std::vector<std::uint64_t> groups() const = 0;
  virtual std::unique_ptr<RowGroup> open_group(std::size_t group) const = 0;
};

/// Batches that come one after another.
class BatchStream {
 public:
  /// Finishes reading one batch, on any thread.
  using Decode = std::function<Owned<ArrowArray>()>;

  virtual ~BatchStream() = default;
  virtual Owned<ArrowSchema> schema() const = 0;
  /// Empty at the end. The columns must be the same each time.
  virtual Decode next(const Columns& columns) = 0;
};

/// Whole lines of a JSON Lines file.
struct JsonBlock {
  std::string name;
  std::uint64_t first_line = 1;
  std::string text;
};

/// The fields that some JSON objects have, and their types.
class JsonSchema {
 public:
  virtual ~JsonSchema() = default;
  virtual Owned<ArrowSchema> schema() const = 0;
  /// Widens the types to hold those of `later`. A field that no type can hold becomes a union.
  virtual void merge(const JsonSchema& later) = 0;
  virtual Owned<ArrowArray> parse(const JsonBlock& block, const Columns& columns) const = 0;
};

class TableWriter {
 public:
  /// Appends some encoded rows to the file.
  using Append = std::function<void()>;

  virtual ~TableWriter() = default;
  /// Any number of threads may encode at once. One at a time calls the rest, and the results.
  virtual Append encode(Batches batches) = 0;
  /// What `restore` needs beside the bytes that have been appended.
  virtual std::string save() const = 0;
  /// Comes first, to go on after what an earlier writer has `written`.
  virtual void restore(const File& written, std::string_view saved) = 0;
  virtual void finish() = 0;
};

enum class Container : std::uint8_t { parquet, ipc_file, ipc_stream };

struct Library {
  std::unique_ptr<ParquetFile> (*open_parquet)(const File&);
  std::unique_ptr<BatchStream> (*open_ipc_file)(const File&);
  std::unique_ptr<BatchStream> (*open_ipc_stream)(const Pipe&);
  std::unique_ptr<JsonSchema> (*infer_json)(const JsonBlock&);
  std::unique_ptr<TableWriter> (*open_writer)(Container, Owned<ArrowSchema>, const Drain&);
};

/// Loads the plug-in, once. Throws ErrorKind::arguments if it is not installed.
const Library& library();

}  // namespace clyoke::io::plugin

/// The plug-in's one symbol. Null unless it is of the same version of clyoke.
extern "C" const clyoke::io::plugin::Library* clyoke_arrow_library(const char* version);
