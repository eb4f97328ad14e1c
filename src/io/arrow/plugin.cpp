#include "io/arrow/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/companion.h"
#include "clyoke/error.h"

namespace clyoke::io::plugin {
namespace {

[[noreturn]] void refuse_formats(std::string_view cause) {
  throw Error(ErrorKind::arguments,
              fmt::format("Parquet, Arrow and JSON Lines need clyoke's Arrow plug-in, {}", cause));
}

const Library& load_library() {
  constexpr const char* name = "libclyoke-arrow.so";
  const auto path = find_companion(name);
  if (!path) {
    refuse_formats(fmt::format("and {} is not installed with {}", name, own_folder().string()));
  }
  void* const handle = dlopen(path->c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  void* const entry = handle != nullptr ? dlsym(handle, "clyoke_arrow_library") : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own message.
  if (entry == nullptr) refuse_formats(fmt::format("which cannot be loaded: {}", dlerror()));
  const Library* const found =
      reinterpret_cast<decltype(&clyoke_arrow_library)>(entry)(CLYOKE_VERSION);
  if (found == nullptr) refuse_formats(fmt::format("and {} is of another version", path->string()));
  return *found;
}

}  // namespace

const Library& library() {
  static const Library& loaded = load_library();
  return loaded;
}

}  // namespace clyoke::io::plugin
