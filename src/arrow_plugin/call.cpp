#include "arrow_plugin/call.h"

#include <algorithm>
#include <limits>
#include <new>

#include "clyoke/error.h"

namespace clyoke::io::plugin {
namespace {

// What one call may unpack: this much, or that many times the file's size.
constexpr std::int64_t least_bound = std::int64_t{1} << 30;
constexpr std::int64_t bound_for_each_byte = 100;

struct CallState {
  std::int64_t bound = std::numeric_limits<std::int64_t>::max();
  std::int64_t taken = 0;
  bool has_exceeded = false;
  std::exception_ptr from_core;
};

thread_local CallState current;

arrow::Status take(std::int64_t size) {
  if (size > current.bound - current.taken) {
    current.has_exceeded = true;
    return arrow::Status::OutOfMemory("too large");
  }
  current.taken = std::max<std::int64_t>(current.taken + size, 0);
  return arrow::Status::OK();
}

class BoundedPool final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
    ARROW_RETURN_NOT_OK(take(size));
    return inner_->Allocate(size, alignment, out);
  }
  arrow::Status Reallocate(std::int64_t old_size, std::int64_t size, std::int64_t alignment,
                           std::uint8_t** memory) override {
    ARROW_RETURN_NOT_OK(take(size - old_size));
    return inner_->Reallocate(old_size, size, alignment, memory);
  }
  void Free(std::uint8_t* memory, std::int64_t size, std::int64_t alignment) override {
    current.taken = std::max<std::int64_t>(current.taken - size, 0);
    inner_->Free(memory, size, alignment);
  }
  std::int64_t bytes_allocated() const override { return inner_->bytes_allocated(); }
  std::int64_t total_bytes_allocated() const override { return inner_->total_bytes_allocated(); }
  std::int64_t num_allocations() const override { return inner_->num_allocations(); }
  std::string backend_name() const override { return inner_->backend_name(); }

 private:
  arrow::MemoryPool* inner_ = usual_pool();
};

/// Arrow's messages may go on with a trace or with the data.
std::string first_line(const std::string& message) {
  constexpr std::size_t longest = 300;
  return message.substr(0, std::min(message.find('\n'), longest));
}

}  // namespace

Call::Scope::Scope(const Call& call) {
  current = {};
  if (call.format_.empty()) return;
  current.bound =
      std::max(least_bound, bound_for_each_byte * static_cast<std::int64_t>(call.file_size_));
}

Call::Scope::~Scope() {
  current = {};
}

void Call::count_bytes(std::int64_t size) {
  check(take(size));
}

arrow::Status Call::keep_exception() {
  if (!current.from_core) current.from_core = std::current_exception();
  return arrow::Status::IOError("stopped");
}

void Call::fail() const {
  if (current.from_core) std::rethrow_exception(current.from_core);
  if (current.has_exceeded) {
    throw Error(ErrorKind::input, name_ + ": one batch of its rows unpacks to over " +
                                      std::to_string(current.bound >> 20) +
                                      " MiB, which is the limit for a file of its size");
  }
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string cause = first_line(error.what());
    if (format_.empty()) throw Error(ErrorKind::output, "cannot write " + name_ + ": " + cause);
    throw Error(ErrorKind::input, name_ + ": cannot be read as " + format_ +
                                      ", and may be cut off or corrupt (" + cause + ")");
  }
}

arrow::MemoryPool* usual_pool() {
  arrow::MemoryPool* pool = nullptr;
  return arrow::jemalloc_memory_pool(&pool).ok() ? pool : arrow::system_memory_pool();
}

arrow::MemoryPool* bounded_pool() {
  // Rows may outlive the process's static objects.
  static auto* const pool = new BoundedPool;
  return pool;
}

}  // namespace clyoke::io::plugin
