#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include "clyoke/error.h"

namespace clyoke::python {

/// Has the thread that made a call do the Python part of its run: fetch a block, advance a
/// generator, or take a result. So the user's code runs where the user expects it, and raises
/// there.
class Mailbox {
 public:
  using Request = std::function<void()>;

  /// For a thread of the run: waits for the answer. Throws ErrorKind::cancelled if the mailbox is
  /// closed first, or if `work` throws, which it then does on the thread that runs it.
  template <class Work>
  auto ask(Work work) {
    using Answer = decltype(work());
    auto promise = std::make_shared<std::promise<Answer>>();
    std::future<Answer> answer = promise->get_future();
    post([promise = std::move(promise), work = std::move(work)] { promise->set_value(work()); });
    try {
      return answer.get();
    } catch (const std::future_error&) {
      throw Error(ErrorKind::cancelled, "cancelled");
    }
  }

  /// Empty if none comes within `patience`.
  Request take(std::chrono::microseconds patience) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, patience, [this] { return !requests_.empty(); })) return {};
    Request next = std::move(requests_.front());
    requests_.pop_front();
    return next;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    requests_.clear();
  }

 private:
  void post(Request request) {
    const std::scoped_lock lock(mutex_);
    if (!is_closed_) requests_.push_back(std::move(request));
    arrived_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Request> requests_;
  bool is_closed_ = false;
};

}  // namespace clyoke::python
