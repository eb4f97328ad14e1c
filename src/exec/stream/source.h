#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "exec/stream/chunk.h"
#include "io/store/byte_store.h"
#include "io/table/table.h"
#include "job/plan.h"
#include "schedule/capacity.h"

namespace clyoke::exec {

using schedule::Multiple;

/// OpenCL promises kernels that a buffer begins on such a boundary.
inline constexpr std::uint64_t buffer_alignment = 128;
/// Spans are 32-bit offsets into the text.
inline constexpr std::uint64_t most_text_bytes = UINT32_MAX;

/// These throw unless spans can count a chunk's own text, or all the text up to its end.
void check_chunk_of_text(std::uint64_t bytes);
void check_spans_reach(std::uint64_t offset);

/// What counting has shown of a range of lines, where the cut needs their numbers.
struct LinePlace {
  std::uint64_t first = 0;
  /// The lines of its halo, and the bytes that hold those and its own.
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  Range text;
  /// How many lines follow it, as far as the cut looks ahead.
  std::uint64_t following = 0;
  std::optional<std::uint64_t> lines_in_all;
};

/// Where and how much one attempt loads.
struct LoadRequest {
  std::function<device::HostMemory(std::size_t)> borrow;
  /// A chunk that does not fit is cut short.
  std::function<bool(const ChunkSize&)> fits;
  /// Mappings of the files will do in place of borrowed memory.
  bool may_map = false;
  /// From `Source::locate`.
  LinePlace lines;
  /// Whether the caller's own memory at that address will do for a buffer. Without this, none will.
  std::function<bool(std::size_t, const std::byte*)> may_share;
  /// May give the final place of some bytes of an input that the kernels change, by their offset
  /// and size.
  std::function<device::HostMemory(std::size_t, std::uint64_t, std::uint64_t)> place;
};

/// Brings ranges of the input into memory, on any thread. A worker needs no more of a source.
class Loader {
 public:
  virtual ~Loader() = default;
  virtual Chunk load(Range range, const LoadRequest& request) = 0;
};

/// How much of one input has been seen.
struct InputSize {
  std::uint64_t rows = 0;
  std::uint64_t text_bytes = 0;
};

/// A stream job's inputs as one sequence, which it cuts only where the plan's `Cut` allows. Apart
/// from loading, it is for one thread at a time.
class Source : public Loader {
 public:
  /// Some input is read once from start to end, as a pipe, an archive or numbers as text are.
  virtual bool is_spooled() const = 0;

  /// Follows the plan's cut from now on. It must come before anything is cut or released, or else
  /// after counting. If the cut may escape, up to `most_kept` bytes of a spooled input are kept.
  virtual void adopt(const job::Plan& plan, std::uint64_t most_kept) = 0;
  /// Reads on for a moment, and returns whether all the records are counted. The whole input can
  /// then be loaded. Throws ErrorKind::input if a spooled one is partly gone, or cannot be kept.
  virtual bool count_on() = 0;
  /// So far, by the index of each input.
  virtual std::map<std::size_t, InputSize> sizes() = 0;

  /// In the source's unit. Throws if reading has failed, or the inputs turn out not to match.
  virtual io::Extent extent() = 0;
  /// How many records there are in all, if that is known without loading them.
  virtual std::optional<std::uint64_t> known_records() = 0;
  /// The average of late.
  virtual double units_per_record() const = 0;

  /// Where to end a chunk of about `size` units from the start of `available`, or nothing if there
  /// is too little yet. `is_last` says that no more will be added to `available`.
  virtual std::optional<std::uint64_t> cut(Range available, bool is_last, std::uint64_t size,
                                           Multiple multiple) = 0;
  /// The same for that many records, rounded only as the cut demands, or for the last few.
  virtual std::optional<std::uint64_t> cut_records(Range available, bool is_last,
                                                   std::uint64_t records) = 0;
  /// What loading a range that has been cut needs to know, in this process or another.
  virtual LinePlace locate(Range /*range*/) { return {}; }

  /// The rows of a table that pass by the devices. They must not have been released.
  virtual std::vector<io::TablePart> passed_rows(Range /*range*/) { return {}; }
  /// No chunk that begins before `position` is needed any more.
  virtual void release_before(std::uint64_t position) = 0;
  /// Says so ahead of time, for a source that can then leave that part unread.
  virtual void skip_to(std::uint64_t /*position*/) {}

  /// What the first input's files say, which the results follow.
  struct FileShape {
    Shape row;
    bool is_single_value = false;
    /// The rows of each input that is changed in place, if those are not the stream's records.
    std::map<std::size_t, std::uint64_t> other_lengths;
    /// Set if that input is a table.
    std::optional<std::vector<io::PassedColumn>> passed;
  } file_shape;

 protected:
  /// For an attempt from before the run went on whole.
  [[noreturn]] static void refuse_stale_chunk();
};

/// Opens a job's inputs, and sets each X_width, and the shapes that follow, in its scope.
std::shared_ptr<Source> open_source(job::Plan& plan, const io::ReadContext& context);
/// The sources that it chooses from.
std::shared_ptr<Source> open_line_source(job::Plan& plan, const io::ReadContext& context);
std::shared_ptr<Source> open_array_source(job::Plan& plan, const io::ReadContext& context);

}  // namespace clyoke::exec
