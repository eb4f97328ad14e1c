#include <stdexcept>

#include "compiler/helper/passes.h"

namespace clyoke::compiler {

[[gnu::weak]] std::optional<std::string> normalize(llvm::Function&) {
  return std::nullopt;
}
[[gnu::weak]] Footprint extract_footprint(llvm::Function&) {
  throw std::runtime_error("footprints are not built in");
}
[[gnu::weak]] RewrittenKernel rewrite_and_print(llvm::Function&, const Rewrite&) {
  throw std::runtime_error("the printer is not built in");
}

}  // namespace clyoke::compiler
