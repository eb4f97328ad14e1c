#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "base/event_queue.h"
#include "exec/stream/worker.h"

namespace clyoke::exec {

/// Runs the first records whole and in two parts, and throws ErrorKind::job, out of the event
/// queue, if the results differ. A bare kernel declares nothing, so this is how one that looks
/// beyond its own record is caught. It never blocks, and belongs to the thread that empties the
/// event queue.
class SampleCheck {
 public:
  SampleCheck(Source& source, const job::Plan& plan, std::shared_ptr<EventQueue> event_queue,
              bool is_needed);

  /// Gets the sample's range and the cause, out of the event queue.
  using OnFailure = std::function<void(Range, const std::exception_ptr&)>;
  /// Offers a worker, in case those before it fail or do not answer.
  void add_worker(std::shared_ptr<Worker> worker, OnFailure on_failure);
  /// Moves the check on, and returns how much of the input may be dispatched meanwhile.
  std::uint64_t advance(const io::Extent& extent, Multiple multiple, double now);
  /// Until then, the start of the input must be kept.
  bool has_passed() const { return has_passed_; }
  /// It passed on results that differ from record to record, which says something of other inputs.
  bool was_telling() const { return was_telling_; }

 private:
  /// The whole sample, its head and its tail.
  using Ranges = std::array<Range, 3>;
  using Trio = std::array<std::optional<Chunk>, 3>;

  /// Sets `ranges_` or `has_passed_` if there is enough input to decide.
  void choose_ranges(const io::Extent& extent, std::uint64_t step, double now);
  void try_next_worker(double now);
  void compare(const Trio& trio);

  Source& source_;
  const job::Plan& plan_;
  std::shared_ptr<EventQueue> event_queue_;
  std::deque<std::pair<std::shared_ptr<Worker>, OnFailure>> untried_;
  std::optional<double> first_input_;
  std::optional<Ranges> ranges_;
  std::optional<double> last_try_;
  /// The first records, which are safe alone, while a slow pipe gives no more.
  std::uint64_t allowed_ = 0;
  bool has_passed_ = false;
  bool was_telling_ = false;
};

}  // namespace clyoke::exec
