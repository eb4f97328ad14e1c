#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bindings.h"
#include "clyoke/engine.h"
#include "mailbox.h"
#include "process.h"

namespace clyoke::python {

/// One call of a job: it gathers the inputs and outputs, and then holds the run. One thread at a
/// time may use it, with the GIL.
class Call {
 public:
  Call(const SharedEngine& engine, Job called, RunOptions given)
      : job(std::move(called)), options(std::move(given)), engine_(engine) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { close(); }

  const SharedEngine& engine() const { return engine_; }

  /// `read(first, rows)` gives an object with the buffer protocol, and so does `next()`, or None.
  void add_blocks(std::string name, Shape shape, std::uint64_t block_rows, nb::callable read);
  void add_pieces(std::string name, nb::callable next);
  /// Keeps whole results for `results`.
  void collect(std::string name);
  /// Calls `take(name, piece, is_streamed)`.
  void receive(std::string name, nb::callable take);

  /// For a thread of the run: has `wait` call `work`, and returns the answer.
  template <class Work>
  auto on_calling_thread(Work work) {
    has_callbacks_ = true;
    return [mailbox = mailbox_, work = std::move(work)](const auto&... arguments) {
      return mailbox->ask([work, arguments...] { return work(arguments...); });
    };
  }
  /// Keeps `object` until `close`, after which no such work runs.
  nb::handle keep(nb::object object) { return kept_.emplace_back(std::move(object)); }

  /// Makes the run from start to end, with a progress bar from `new_bar()` if it takes a while.
  Report complete(nb::handle new_bar);
  /// These leave the waiting to the caller instead.
  void start();
  /// Returns whether the run has ended. It returns early after one callback, and within 50 ms.
  bool wait();
  const Run& run() const { return run_.value(); }
  nb::dict results() const;
  /// Cancels the run if it still goes on, and waits until it has let go of Python's memory.
  void close();

  Job job;
  RunOptions options;
  /// Results of text are lists of `bytes`.
  bool gives_bytes = false;
  /// Some input is a file, which may be a pipe that keeps the run waiting.
  bool reads_files = false;

 private:
  const SharedEngine& engine_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  bool has_callbacks_ = false;
  std::vector<nb::object> kept_;
  std::vector<ResultArray> results_;
  std::optional<Run> run_;
};

}  // namespace clyoke::python
