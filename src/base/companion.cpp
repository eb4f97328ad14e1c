#include "base/companion.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <system_error>

namespace clyoke {
namespace {

std::filesystem::path own_file() {
  static const char marker = 0;
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(&marker, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && *object->l_name != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(is_library ? object->l_name : "/proc/self/exe", ignored);
}

/// Taken as the code is loaded, since a library's path may be relative to the working folder.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): only if there is no memory at all.
const std::filesystem::path& folder_at_start = *new std::filesystem::path(own_file().parent_path());

}  // namespace

const std::filesystem::path& own_folder() {
  return folder_at_start;
}

std::optional<std::filesystem::path> find_companion(const char* name) {
  for (const char* folder : {".", CLYOKE_COMPANION_FOLDERS}) {
    std::filesystem::path path = (own_folder() / folder / name).lexically_normal();
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace clyoke
