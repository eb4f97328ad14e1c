#include "io/file/partial_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>

#include "base/pages.h"
#include "clyoke/error.h"
#include "io/checksum.h"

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

/// Gives the open file `to` the owner, group, mode, ACL and other extended attributes of `from`.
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

/// Allocates in `to` the room for all of `from`. If there is none, `to` stays as it was.
bool reserve_room(int from, int to) {
  struct stat wanted{};
  if (fstat(from, &wanted) != 0) return false;
  // Some file systems cannot reserve.
  return wanted.st_size == 0 || fallocate(to, FALLOC_FL_KEEP_SIZE, 0, wanted.st_size) == 0 ||
         errno == EOPNOTSUPP;
}

/// Overwrites `to`, which is at its start, with all of `from`.
bool copy_content(int from, int to) {
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  for (off_t copied = 0;;) {
    const ssize_t sent = sendfile(to, from, &copied, most_at_once);
    if (sent == 0) return ftruncate(to, copied) == 0;
    if (sent < 0 && errno != EINTR) return false;
  }
}

/// Leaves room for a suffix within a file name's 255 bytes.
constexpr std::size_t longest_stem = 200;

std::string stem_beside(const std::filesystem::path& target) {
  const std::string name = target.filename();
  if (name.size() <= longest_stem) return target;
  return target.parent_path() /
         fmt::format("{}.{:08x}", name.substr(0, longest_stem), checksum(name));
}

/// In a temporary folder that is this user's alone, under a name that `--resume` will find again.
std::optional<std::string> stem_elsewhere(const std::filesystem::path& target) {
  std::error_code is_absent;
  const auto folder =
      std::filesystem::temp_directory_path(is_absent) / fmt::format("clyoke-{}", geteuid());
  if (is_absent) return std::nullopt;
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IFMT | ACCESSPERMS)) != (S_IFDIR | S_IRWXU)) {
    return std::nullopt;
  }
  return folder / fmt::format("{}.{:08x}", target.filename().string().substr(0, longest_stem),
                              checksum(target.string()));
}

/// EINVAL means that the file system has no such notion.
bool has_flushed(int status) {
  return status == 0 || errno == EINVAL;
}

}  // namespace

std::string cannot_write(const std::string& name, int error_number) {
  return fmt::format("cannot write {}: {}", name, std::generic_category().message(error_number));
}

void flush_path(const std::filesystem::path& path) {
  // One that is gone needs no flush, and a folder that may not be read allows none.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file ? has_flushed(fsync(file.get())) : errno == ENOENT || errno == EACCES) return;
  const int cause = errno;
  throw Error(ErrorKind::output, cannot_write("'" + path.string() + "'", cause));
}

std::filesystem::path earlier_path(const std::filesystem::path& target) {
  return stem_beside(target) + ".clyoke-earlier";
}

PartialFile::PartialFile(std::filesystem::path target, std::string name)
    : target_(std::move(target)), name_(std::move(name)), stem_(stem_beside(target_)) {
  const auto refuse = [this](int cause) {
    throw Error(ErrorKind::arguments, cannot_write(name_, cause));
  };
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) refuse(errno);
  if (exists && S_ISDIR(existing.st_mode)) refuse(EISDIR);
  if (exists && access(target_.c_str(), W_OK) != 0) refuse(errno);
  // A stopped run's file can be opened even where it could not be renamed.
  if (access(target_.parent_path().c_str(), W_OK) != 0) {
    const int cause = errno;
    const auto elsewhere = exists ? stem_elsewhere(target_) : std::nullopt;
    if (!elsewhere) refuse(cause);
    stem_ = *elsewhere;
  }
  // It gets the permissions of the file that it replaces at the end, and is private until then.
  const bool replaces = exists || access(earlier_path(target_).c_str(), F_OK) == 0;
  open_and_lock(replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (replaces) fchmod(file_.get(), S_IRUSR | S_IWUSR);
  unlink(draft_path().c_str());
}

void PartialFile::open_and_lock(mode_t mode) {
  // A run that has just been killed takes a moment to let go.
  constexpr int most_tries = 50;
  for (int tries = 0; tries < most_tries; ++tries) {
    file_ = Descriptor(open(path().c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode));
    const int cause = errno;
    struct stat status{};
    const bool exists = lstat(path().c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
      throw Error(ErrorKind::arguments,
                  fmt::format("cannot write {}: '{}' is in the way", name_, path().string()));
    }
    if (!file_) throw Error(ErrorKind::arguments, cannot_write(name_, cause));
    // Some file systems have no locks. The last holder may have renamed or removed the file.
    const bool is_taken = flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_taken && has_its_name() && fstat(file_.get(), &status) == 0) {
      found_size_ = status.st_size;
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw Error(ErrorKind::arguments,
              fmt::format("cannot write {}: another run is writing it", name_));
}

PartialFile::~PartialFile() {
  if (is_only_copy_ || !has_its_name()) return;
  if (access(journal_path().c_str(), F_OK) != 0) unlink(path().c_str());
}

void PartialFile::disown_all_in(const std::filesystem::path& folder) {
  std::error_code is_absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, is_absent)) {
    const std::filesystem::path kind = entry.path().extension();
    if (kind == suffix || kind == ".clyoke-journal") unlink(entry.path().c_str());
  }
}

bool PartialFile::has_its_name() const {
  struct stat opened{};
  struct stat named{};
  return fstat(file_.get(), &opened) == 0 && lstat(path().c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void PartialFile::start_afresh() {
  if (has_started_) return;
  // After a power cut, the old journal must not come back beside new bytes.
  if (unlink(journal_path().c_str()) == 0) {
    flush_path(path().parent_path());
  } else if (errno != ENOENT) {
    fail();
  }
  go_on_from(0);
}

void PartialFile::go_on_from(std::uint64_t size) {
  if (std::exchange(has_started_, true) || found_size_ == 0) return;
  if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) fail();
}

void PartialFile::flush(std::uint64_t begin, std::uint64_t end) const {
  // On Linux, msync is fdatasync for a range, however the bytes were written.
  begin -= begin % page_bytes();
  void* const range =
      mmap(nullptr, end - begin, PROT_READ, MAP_SHARED, file_.get(), static_cast<off_t>(begin));
  if (range == MAP_FAILED) return flush_all();
  const bool is_flushed = has_flushed(msync(range, end - begin, MS_SYNC));
  const int cause = errno;
  munmap(range, end - begin);
  if (!is_flushed) throw Error(ErrorKind::output, cannot_write(name_, cause));
}

void PartialFile::flush_all() const {
  if (!has_flushed(fsync(file_.get()))) fail();
}

void PartialFile::replace_journal(const std::vector<std::string_view>& pieces) const {
  // It may hold as much of the results as the file does, so it is as private.
  struct stat own{};
  if (fstat(file_.get(), &own) != 0) fail();
  // Another process may have taken the file's place.
  if (own.st_nlink == 0)
    throw Error(ErrorKind::output, cannot_write("the journal of " + name_, ENOENT));
  Descriptor draft(open(draft_path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        own.st_mode & ACCESSPERMS));
  bool is_sound = static_cast<bool>(draft);
  for (std::uint64_t size = 0; const std::string_view piece : pieces) {
    is_sound = is_sound && write_at(draft.get(), size, std::as_bytes(std::span(piece))) == 0;
    size += piece.size();
  }
  if (!is_sound || !has_flushed(fsync(draft.get())) || close(draft.release()) != 0 ||
      rename(draft_path().c_str(), journal_path().c_str()) != 0) {
    const int cause = errno;
    unlink(draft_path().c_str());
    throw Error(ErrorKind::output, cannot_write("the journal of " + name_, cause));
  }
  flush_path(path().parent_path());
}

void PartialFile::publish() {
  if (!has_its_name()) {
    throw Error(ErrorKind::output, fmt::format("cannot write {}: '{}' was removed during the run",
                                               name_, path().string()));
  }
  const std::filesystem::path earlier = earlier_path(target_);
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  const bool can_pass_for_it = copy_attributes(exists ? target_ : earlier, file_.get());
  const bool is_beside = path().parent_path() == target_.parent_path();
  if (exists && (!is_beside || !can_pass_for_it || old.st_nlink > 1)) {
    copy_into_target();
  } else if (rename(path().c_str(), target_.c_str()) != 0) {
    // A mount point cannot be renamed over.
    if (errno != EBUSY && errno != EXDEV) fail();
    copy_into_target();
  }
  unlink(journal_path().c_str());
  unlink(earlier.c_str());
}

void PartialFile::copy_into_target() {
  Descriptor target(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!target) fail();
  flush_all();
  if (!reserve_room(file_.get(), target.get())) fail();
  // From here until the target is flushed, only this file is whole.
  is_only_copy_ = true;
  if (!copy_content(file_.get(), target.get()) || !has_flushed(fsync(target.get())) ||
      close(target.release()) != 0) {
    const std::string message = cannot_write(name_, errno);
    throw Error(ErrorKind::output,
                fmt::format("{}; the whole result is in '{}'", message, path().string()));
  }
  unlink(path().c_str());
}

void PartialFile::fail() const {
  throw Error(ErrorKind::output, cannot_write(name_, errno));
}

}  // namespace clyoke::io
