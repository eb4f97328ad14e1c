#include "run/caller_memory.h"

#include <fmt/core.h>

namespace clyoke::run {

CallerMemory::CallerMemory(RunOptions& options) {
  for (const Input& input : options.inputs) {
    const std::string name = fmt::format("<memory {}>", loans_.size() + 1);
    loans_[name] = std::make_shared<io::Loan>(input.bytes, input.width);
    if (input.name.empty()) {
      options.files.push_back(name);
    } else {
      options.values.emplace_back(input.name, name);
    }
  }
}

CallerMemory::~CallerMemory() {
  for (const auto& [name, loan] : loans_) loan->end();
}

}  // namespace clyoke::run
