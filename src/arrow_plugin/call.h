#pragma once

#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace clyoke::io::plugin {

/// One call from the core into Arrow, on one thread. It turns whatever goes wrong into an Error,
/// and bounds the memory that a reader takes, since a small file can unpack to any size.
class Call {
 public:
  static Call reading(std::string name, std::string format, std::uint64_t file_size) {
    return {std::move(name), std::move(format), file_size};
  }
  static Call writing(std::string name) { return {std::move(name), "", 0}; }

  template <class Work>
  auto operator()(const Work& work) const {
    const Scope scope(*this);
    try {
      return work();
    } catch (...) {
      fail();
    }
  }

  /// Runs a function of the core's for Arrow, which expects no exception.
  template <class Work>
  static arrow::Status back(const Work& work) {
    try {
      work();
      return arrow::Status::OK();
    } catch (...) {
      return keep_exception();
    }
  }

  /// Counts memory that the core will take against the bound.
  static void count_bytes(std::int64_t size);

 private:
  struct Scope {
    explicit Scope(const Call& call);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  Call(std::string name, std::string format, std::uint64_t file_size)
      : name_(std::move(name)), format_(std::move(format)), file_size_(file_size) {}
  [[noreturn]] void fail() const;
  static arrow::Status keep_exception();

  std::string name_;
  /// Empty for a writer.
  std::string format_;
  std::uint64_t file_size_;
};

/// Arrow's memory, within the bound of the current Call.
arrow::MemoryPool* bounded_pool();
/// With Arrow's default, mimalloc, memory that many threads free for each other grows with the run.
arrow::MemoryPool* usual_pool();

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class Value>
Value check(arrow::Result<Value> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace clyoke::io::plugin
