#include "exec/caller_memory.h"

#include <fmt/core.h>

#include "exec/refusals.h"

namespace clyoke::exec {
namespace {

Receiver with_typed_errors(Receiver receiver) {
  return [receiver = std::move(receiver)](std::uint64_t offset, std::span<const std::byte> bytes) {
    try {
      receiver(offset, bytes);
    } catch (const Error&) {
      throw;
    } catch (...) {
      throw Error(ErrorKind::output,
                  fmt::format("a receiver failed: {}", as_error(std::current_exception()).what()));
    }
  };
}

}  // namespace

CallerMemory::CallerMemory(RunOptions& options) {
  for (Output& output : options.outputs) {
    if (output.receiver) output.receiver = with_typed_errors(std::move(output.receiver));
  }
  for (const Input& input : options.inputs) {
    const std::string name = fmt::format("<memory {}>", borrowed_buffers_.size() + 1);
    borrowed_buffers_[name] = std::make_shared<io::BorrowedBuffer>(input.bytes, input.width);
    if (input.name.empty()) {
      options.files.push_back(name);
    } else {
      options.values.emplace_back(input.name, name);
    }
  }
}

CallerMemory::~CallerMemory() {
  for (const auto& [name, borrowed] : borrowed_buffers_) borrowed->end();
}

}  // namespace clyoke::exec
