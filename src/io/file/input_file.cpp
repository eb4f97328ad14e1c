#include "io/file/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>
#include <system_error>

#include "base/pages.h"

namespace clyoke::io {
namespace {

constexpr std::size_t most_files_kept_open = 16;
/// Its page tables last as long as a mapping does.
constexpr std::uint64_t mapped_at_once = std::uint64_t{1} << 30;

}  // namespace

std::optional<int> inherited_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdin") return STDIN_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(path.begin() + folder.size(), path.end(), number);
    if (error == std::errc() && end == path.end()) return number;
  }
  return std::nullopt;
}

PathKind kind_of_input(const std::string& path) {
  std::error_code is_absent;
  if (std::filesystem::is_other(path == "-" ? "/dev/stdin" : path, is_absent))
    return PathKind::pipe;
  return inherited_descriptor(path) ? PathKind::redirected : PathKind::ordinary;
}

std::string first_bytes(const std::string& path, std::size_t size) {
  if (kind_of_input(path) == PathKind::pipe) return "";
  const std::optional<int> inherited = inherited_descriptor(path);
  const Descriptor own(inherited ? -1 : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(inherited.value_or(own.get()), bytes.data(), size, 0), 0));
  return bytes;
}

InputFile::InputFile(const std::string& path, bool keep_open)
    : name_(path == "-" ? "standard input" : path) {
  const std::optional<int> inherited = inherited_descriptor(path);
  if ((inherited ? fstat(*inherited, &status_) : stat(path.c_str(), &status_)) != 0) fail_to_read();
  if (S_ISDIR(status_.st_mode)) refuse_input(name_, "is a folder, not a file");
  if (inherited) {
    // Opening it anew fails for a socket, and hangs on a FIFO whose writer has finished.
    is_inherited_ = true;
    kept_ = std::make_shared<Descriptor>(fcntl(*inherited, F_DUPFD_CLOEXEC, 0));
    if (!*kept_) fail_to_read();
  } else if (S_ISFIFO(status_.st_mode)) {
    // A trial opening would let the writer start and then break its pipe.
    if (faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) fail_to_read();
  } else {
    kept_ = open();
  }
  if (S_ISREG(status_.st_mode)) measure();
  if (!inherited && !keep_open) kept_.reset();
}

void InputFile::measure() {
  // Files in /proc and /sys claim sizes that they do not have.
  const off_t size = status_.st_size;
  char probe = 0;
  is_plain_ = pread(kept_->get(), &probe, 1, std::max<off_t>(size - 1, 0)) == (size > 0 ? 1 : 0);
  if (!is_plain_) return;
  end_ = size;
  begin_ = std::clamp<off_t>(lseek(kept_->get(), 0, SEEK_CUR), 0, size);
  // Whoever shares the descriptor finds it consumed, as after ordinary reads.
  lseek(kept_->get(), size, SEEK_SET);
}

std::shared_ptr<const Descriptor> InputFile::open() const {
  if (kept_) return kept_;
  auto opened = std::make_shared<Descriptor>(
      ::open(name_.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat now = {};
  if (!*opened || fstat(opened->get(), &now) != 0) fail_to_read();
  if (is_plain_ && (now.st_dev != status_.st_dev || now.st_ino != status_.st_ino)) {
    refuse_input(name_, "the file was replaced while it was being read");
  }
  return opened;
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  const auto descriptor = open();
  while (!into.empty()) {
    const ssize_t got =
        pread(descriptor->get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got == 0) fail_as_shrunk();
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_to_read();
    offset += got;
    into = into.subspan(got);
  }
}

std::shared_ptr<const std::byte> InputFile::map(std::uint64_t offset, std::size_t size) const {
  const std::size_t page = page_bytes();
  if (offset + size + page > end_) return nullptr;
  const auto descriptor = open();
  struct stat now = {};
  if (fstat(descriptor->get(), &now) != 0) fail_to_read();
  if (static_cast<std::uint64_t>(now.st_size) < end_) fail_as_shrunk();

  const std::scoped_lock lock(mapping_mutex_);
  std::shared_ptr<const Mapping> mapping = latest_mapping_.lock();
  if (!mapping || !mapping->covers(offset, size + page)) {
    // Chunks are not loaded strictly in order.
    const std::uint64_t begin = offset - offset % mapped_at_once;
    const std::uint64_t end =
        std::min(std::max(offset + size + page, begin + mapped_at_once), end_);
    latest_mapping_ = mapping =
        Mapping::of(descriptor->get(), begin, end - begin, PageUse::reading);
  }
  if (!mapping) return nullptr;
  return {mapping->at(offset, size).data(),
          [mapping, offset, size](const std::byte*) { mapping->drop(offset, size); }};
}

void InputFile::fail_to_read() const {
  const std::string reason = std::generic_category().message(errno);
  throw Error(ErrorKind::input, fmt::format("cannot read {}: {}", name_, reason));
}

void InputFile::fail_as_shrunk() const {
  refuse_input(name_, "the file shrank while it was being read");
}

InputFiles open_files(const std::vector<std::string>& paths) {
  InputFiles files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    files.push_back(std::make_shared<InputFile>(path, files.size() < most_files_kept_open));
  }
  return files;
}

bool all_plain(const InputFiles& files) {
  return std::ranges::all_of(files, [](const auto& file) { return file->is_plain(); });
}

}  // namespace clyoke::io
