#include "exec/prepare/wishes.h"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

#include "clyoke/error.h"

namespace clyoke::exec {
namespace {

Wish wish_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::string_view word = text != nullptr ? text : "";
  if (word.empty()) return Wish::if_faster;
  if (word == "always") return Wish::always;
  if (word == "never") return Wish::never;
  throw Error(ErrorKind::arguments,
              fmt::format("{} is '{}'; it may be always or never", variable, word));
}

}  // namespace

Wish widening() {
  return wish_in("CLYOKE_WIDEN");
}

Wish fusing() {
  return wish_in("CLYOKE_FUSE");
}

}  // namespace clyoke::exec
