#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "exec/stream/chunk.h"
#include "io/store/byte_store.h"
#include "job/plan.h"
#include "schedule/capacity.h"

namespace clyoke::exec {

using schedule::Multiple;

/// Where and how much one attempt loads.
struct LoadRequest {
  std::function<device::HostMemory(std::size_t)> borrow;
  /// A chunk that does not fit is cut short.
  std::function<bool(const ChunkSize&)> fits;
  /// Mappings of the files will do in place of borrowed memory.
  bool may_map = false;
};

/// Brings ranges of the input into memory, on any thread. A worker needs no more of a source.
class Loader {
 public:
  virtual ~Loader() = default;
  virtual Chunk load(Range range, const LoadRequest& request) = 0;
};

/// A stream job's inputs as one sequence that can be cut anywhere. Apart from loading, it is for
/// one thread at a time.
class Source : public Loader {
 public:
  /// Some input is read once from start to end, as a pipe, an archive or numbers as text are.
  virtual bool is_spooled() const = 0;

  /// In the source's unit. Throws if reading has failed, or the inputs turn out not to match.
  virtual io::Extent extent() = 0;
  /// How many records there are in all, if that is known without loading them.
  virtual std::optional<std::uint64_t> known_records() { return std::nullopt; }
  /// The average of late.
  virtual double units_per_record() const = 0;

  /// Where to end a chunk of about `size` units from the start of `available`, or nothing if there
  /// is too little yet. `is_last` says that no more will be added to `available`.
  virtual std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                           Multiple multiple) = 0;
  /// The same for exactly that many records, or the last few.
  virtual std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                                   std::uint64_t records) = 0;

  /// No chunk that begins before `position` is needed any more.
  virtual void release_before(std::uint64_t position) = 0;

  /// What the first input's files say, which the results follow.
  struct FileShape {
    Shape row;
    bool is_single_value = false;
  } file_shape;
};

/// Opens a job's inputs, and sets each X_width, and the shapes that follow, in its scope.
std::shared_ptr<Source> open_source(job::Plan& plan, const io::ReadContext& context);
/// The source that it uses where the input is lines.
std::shared_ptr<Source> open_line_source(job::Plan& plan, const io::ReadContext& context);

}  // namespace clyoke::exec
