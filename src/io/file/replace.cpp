#include "io/file/replace.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <string>

namespace clyoke::io {
namespace {

bool copy_extended_attributes(const char* from, int to) {
  // One that the folder has handed down would let in users whom the old file kept out.
  fremovexattr(to, "system.posix_acl_access");
  if (listxattr(from, nullptr, 0) <= 0) return true;
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t listed = listxattr(from, names.data(), names.size());
  if (listed < 0) return false;
  std::istringstream list(names.substr(0, listed));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (std::string name; std::getline(list, name, '\0');) {
    // These vouch for the old content.
    if (name == "security.capability" || name == "security.ima" || name == "security.evm") continue;
    const ssize_t size = getxattr(from, name.c_str(), value.data(), value.size());
    const bool is_copied = size >= 0 && fsetxattr(to, name.c_str(), value.data(), size, 0) == 0;
    if (!is_copied && errno != ENOTSUP) return false;
  }
  return true;
}

}  // namespace

bool copy_attributes(const std::filesystem::path& from, int to) {
  struct stat old{};
  struct stat own{};
  if (stat(from.c_str(), &old) != 0 || fstat(to, &own) != 0) return false;
  // The group comes before the mode, which is meant for it, and giving the file away comes last.
  if (own.st_gid != old.st_gid && fchown(to, own.st_uid, old.st_gid) != 0) return false;
  if (!copy_extended_attributes(from.c_str(), to)) return false;
  // A file system that refuses this has no modes.
  fchmod(to, old.st_mode & ACCESSPERMS);
  return own.st_uid == old.st_uid || fchown(to, old.st_uid, old.st_gid) == 0;
}

bool reserve_room(int from, int to) {
  struct stat wanted{};
  if (fstat(from, &wanted) != 0) return false;
  // Some file systems cannot reserve.
  return wanted.st_size == 0 || fallocate(to, FALLOC_FL_KEEP_SIZE, 0, wanted.st_size) == 0 ||
         errno == EOPNOTSUPP;
}

bool copy_content(int from, int to) {
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  for (off_t copied = 0;;) {
    const ssize_t sent = sendfile(to, from, &copied, most_at_once);
    if (sent == 0) return ftruncate(to, copied) == 0;
    if (sent < 0 && errno != EINTR) return false;
  }
}

}  // namespace clyoke::io
