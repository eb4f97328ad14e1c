#include "clyoke/run_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "clyoke/error.h"

namespace clyoke {

Output Output::into(std::span<std::byte> memory, std::string name) {
  return {std::move(name), "", [memory](std::uint64_t offset, std::span<const std::byte> bytes) {
            if (offset + bytes.size() > memory.size()) {
              throw Error(
                  ErrorKind::output,
                  fmt::format("the results do not fit the {} bytes of memory given for them",
                              memory.size()));
            }
            std::ranges::copy(bytes, memory.subspan(offset).begin());
          }};
}

}  // namespace clyoke
