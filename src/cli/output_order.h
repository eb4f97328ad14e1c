#pragma once

#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>

namespace clyoke::cli {

/// Lets runs that go on at once share standard output: each prints into a temporary file, and
/// those are copied out whole, in the order of their numbers. Any thread may call any member.
class OutputOrder {
 public:
  using Printed = std::shared_ptr<std::FILE>;

  explicit OutputOrder(int standard_output) : standard_output_(standard_output) {}

  /// Waits while too many files are waiting for a slow run before this one.
  Printed open(std::uint64_t number);
  /// Must be called for each number from 1 on, with null if there is nothing to print.
  void finish(std::uint64_t number, Printed printed);

 private:
  void copy_out(std::FILE* printed) const;

  const int standard_output_;
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::uint64_t next_ = 1;
  std::map<std::uint64_t, Printed> waiting_;
  std::size_t waiting_files_ = 0;
};

}  // namespace clyoke::cli
