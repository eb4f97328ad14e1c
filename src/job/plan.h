#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/signature.h"
#include "clyoke/error.h"
#include "clyoke/run_options.h"
#include "data/array.h"
#include "job/buffer_kinds.h"
#include "job/cut.h"
#include "job/spec.h"

namespace clyoke::job {

/// Which part of a buffer the work on some records touches. How it is cut and moved follows.
enum class Access : std::uint8_t {
  /// Just those records.
  one_to_one,
  /// Those records, and a halo on each side.
  neighbourhood,
  /// Any of it, so each device has it all.
  whole,
  /// Each chunk has a copy of its own, and the copies are combined.
  reduction
};

/// A buffer with its parameters filled in.
struct Buffer {
  const BufferSpec* spec = nullptr;
  Access access = Access::whole;
  Content content = Content::numbers;
  /// uchar for structs, lines and bytes.
  VectorType type;
  /// Of one element: a vector, a struct or a byte.
  std::size_t element_size = 1;
  Direction direction = Direction::out;
  Scalar weight_type = Scalar::f32;
  /// The files that the user named for it, or for a table perhaps an inline list.
  std::vector<std::string> files;
  /// An input or table that was given no file has those of the first input, whose header may name
  /// it.
  bool borrows_files = false;

  const std::string& name() const { return spec->name; }
  Role role() const { return spec->role; }
  /// Each chunk holds some of its records.
  bool is_cut() const { return access == Access::one_to_one || access == Access::neighbourhood; }
};

struct LoadedPart {
  Bytes bytes;
  /// More than 1 if `bytes` is one value that fills the part.
  std::uint64_t repeats = 1;
  /// They are an array of the library's caller.
  bool is_callers = false;
};

/// A table or a state, as read from its file.
struct LoadedBuffer {
  std::map<Part, LoadedPart> parts;
  /// In elements.
  Shape shape;
  /// Such as X_longest, by suffix.
  std::map<std::string, std::uint64_t> other_sizes;
  /// Parts that could not be read, which is an error only if a kernel takes them.
  std::map<Part, Error> unreadable;
};

/// The one description of a job that the executors see: a Spec with the user's values, and all else
/// that the devices have in common. `scope` and `loaded` grow as the executor opens the files.
struct Plan {
  std::shared_ptr<const Spec> spec;
  RunOptions options;
  Scope parameters;
  /// The parameters, and the sizes that are the same for every device and chunk.
  Scope scope;
  std::map<std::string, std::int64_t> pinned_tuning;
  /// In the order of `spec->buffers`.
  std::vector<Buffer> buffers;
  /// By the buffer's index.
  std::map<std::size_t, LoadedBuffer> loaded;
  /// For a stream, once its inputs are open.
  Cut cut;

  bool is_stream() const { return spec->is_stream(); }
  /// The index of the buffer whose records a stream is counted in.
  std::size_t first_input() const;
  std::optional<std::size_t> find_buffer(std::string_view name) const;
  /// A copy that holds nothing of the caller's, and so may outlast the run.
  std::shared_ptr<const Plan> for_devices() const;
};

/// Applies `FILE...` and `NAME=VALUE...`, and checks the requirements that need nothing else.
Plan make_plan(std::shared_ptr<const Spec> spec, RunOptions options);

/// The same for describing a job: it needs no files, and parameters may lack their values.
Plan sketch_plan(std::shared_ptr<const Spec> spec, RunOptions options);

/// Checks each requirement all of whose names are in `scope`. Throws ErrorKind::arguments.
void check_requirements(const Spec& spec, const Scope& scope);

/// Refuses an output or total that nothing writes, and a loop that changes no saved state.
/// `written` holds the buffers that a [[run]] or [[finish]] kernel takes without `const`.
void check_results_are_written(const Spec& spec, const std::set<std::size_t>& written);

}  // namespace clyoke::job
