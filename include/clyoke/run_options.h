#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "clyoke/array.h"
#include "clyoke/table.h"

namespace clyoke {

/// A vector, array, span or string of plain values. A temporary that owns them would be gone before
/// the run, so it does not count.
template <class Values>
concept PersistentValues =
    std::ranges::contiguous_range<Values> && std::ranges::borrowed_range<Values> &&
    std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>;

/// Memory of the caller's that stands in for a file. Unless it has an owner, it is not touched
/// once the run has ended.
struct Input {
  /// The values must outlive the run.
  template <PersistentValues Values>
  static Input of(Values&& values, std::string name = "", std::uint64_t width = 0) {
    return {std::move(name), std::as_bytes(std::span(values)), width};
  }
  /// These convert the values to the buffer's type by the same rules as a file's. A buffer of
  /// lines, bytes or structs takes their bytes as they are.
  static Input of(ArrayView array, std::string name = "") {
    return {.name = std::move(name), .array = std::move(array)};
  }
  static Input in_blocks(ArrayBlocks blocks, std::string name = "") {
    return {.name = std::move(name), .array = std::move(blocks)};
  }
  static Input in_pieces(ArrayPieces next, std::string name = "") {
    return {.name = std::move(name), .array = std::move(next)};
  }
  /// Its columns feed buffers by name, as a file's do. It is read once.
  static Input table(TableBatches batches, std::string name = "") {
    return {.name = std::move(name), .array = std::move(batches)};
  }
  /// Takes over the stream, and marks it as released. Throws if it gives no schema.
  static Input table(ArrowArrayStream& stream, std::string name = "");

  /// The buffer that it feeds, or empty for the one that files feed.
  std::string name;
  /// Values of the buffer's own type, or text for a buffer of lines.
  std::span<const std::byte> bytes{};
  /// The values in each row of an array. 0 makes it flat.
  std::uint64_t width = 0;
  /// Takes the place of `bytes` and `width`.
  std::variant<std::monostate, ArrayView, ArrayBlocks, ArrayPieces, TableBatches> array{};
};

/// Gets a result piece by piece, in order, on a thread of the run. An exception fails the run.
using Receiver = std::function<void(std::uint64_t offset, std::span<const std::byte> bytes)>;

/// How results reach the caller as arrays. `Output`'s functions fill this in.
struct ArrayOutput {
  ArrayReceiver receiver;
  bool in_pieces = false;
  std::optional<ArrayView> place;
  /// Takes the place of `receiver`, and gets all the results together.
  TableReceiver table;
};

/// Where results go, as `-o` says it.
struct Output {
  /// Fills the caller's memory, and fails the run if that is too small.
  static Output into(std::span<std::byte> memory, std::string name = "");
  template <PersistentValues Values>
  static Output into(Values&& values, std::string name = "") {
    return into(std::span<std::byte>(std::as_writable_bytes(std::span(values))), std::move(name));
  }
  /// Fills a writable array, and fails the run unless that has the result's type and shape.
  static Output into(ArrayView array, std::string name = "");
  /// Hands over each result as one array, at the end. With no name, those are the `columns`, or
  /// else all that no other output names.
  static Output arrays(ArrayReceiver receiver, std::string name = "");
  /// The same as the rows come, in order, and at least once for each result.
  static Output pieces(ArrayReceiver receiver, std::string name = "");
  /// The same two, with the results as the columns of one table. They must be of one length.
  static Output table(TableReceiver receiver);
  static Output table_pieces(TableReceiver receiver);

  bool is_memory() const { return receiver || array; }

  /// One result's name, or empty for all of them.
  std::string name;
  /// A file, a folder (with a final slash), or "-" for standard output.
  std::string path;
  /// Takes the place of `path`. It gets raw values, unless text is asked for.
  Receiver receiver;
  std::optional<ArrayOutput> array{};
};

/// What to run a job on. Each member matches the option of `clyoke run` with the same name.
struct RunOptions {
  /// Adds a number to `values`, without losing a bit of it.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void set(std::string name, Number number) {
    using Widest = std::conditional_t<std::is_floating_point_v<Number>, double, decltype(+number)>;
    std::array<char, 32> digits{};
    const auto end = std::to_chars(digits.begin(), digits.end(), static_cast<Widest>(number)).ptr;
    const std::string text(digits.data(), end);
    values.emplace_back(std::move(name), text == "-0" ? "-0.0" : text);
  }

  std::vector<std::string> files;
  std::vector<Input> inputs;
  /// NAME=VALUE: parameters, tuning values, and the files of other buffers.
  std::vector<std::pair<std::string, std::string>> values;
  /// `--use`: a buffer, and the column that feeds it. A buffer of rows may be given several.
  std::vector<std::pair<std::string, std::string>> uses;
  /// With none, results go to standard output.
  std::vector<Output> outputs;

  std::string input_format;
  std::string output_format;
  std::string where;
  /// Keeps that many rows: those for which the expression `by` is greatest, in that order.
  std::optional<std::uint64_t> top;
  std::string by;
  std::vector<std::string> columns;
  bool header = false;
  /// For numbers as text: "skip" or "missing", and "header" or "data". Left empty, a file that
  /// needs them is refused.
  std::string empty_rows;
  std::string first_row;

  std::string kernel;
  std::optional<std::size_t> local;
  std::optional<std::uint64_t> chunk;
  /// `-D`, each as "NAME" or "NAME=VALUE", and `-I`.
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
  /// A bare kernel's launch: its work-groups, and the work-items in each, in up to three
  /// dimensions.
  std::vector<std::uint64_t> grid;
  std::vector<std::uint64_t> block;
  /// The local memory that its local pointer gets.
  std::optional<std::uint64_t> shared_bytes;
  /// `--length`: the rows of its outputs, by name. Several sizes make a shape, as in NumPy.
  std::vector<std::pair<std::string, std::vector<std::uint64_t>>> lengths;
  bool unchecked = false;

  /// For resident jobs. A sweep's text is "a,b,c" or "from:to:count".
  std::vector<std::pair<std::string, std::string>> sweep;
  std::vector<std::string> probes;
  std::optional<std::uint64_t> snapshot_every;
  /// Whether one run is divided among the devices: "auto", "always" or "never".
  std::string split = "auto";

  /// These narrow the Engine's devices down for this run.
  std::string platform;
  std::string device;
  /// Its part of each device's time, against the other runs of the Engine.
  double share = 1;
  /// The seconds that a device may take over one chunk, or one batch of steps.
  std::optional<double> timeout;
  /// Goes on from the journal beside the output, if there is one.
  bool resume = false;
  /// The seconds between the moments that a run can be resumed from.
  double checkpoint_every = 5;
  /// Fills `Report::timeline`.
  bool trace = false;

  /// Lets a CPU device read files through mappings, which is faster. If a file then shrinks during
  /// the run, the process gets SIGBUS.
  bool map_files = false;
  /// The descriptor that stands for standard output.
  int standard_output = 1;
};

}  // namespace clyoke
