#include "io/file/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <cerrno>
#include <csignal>
#include <functional>
#include <thread>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

namespace fs = std::filesystem;

/// Where a write to `path` would land, even if nothing is there yet. It stops inside /proc, whose
/// links stand for open descriptors.
fs::path behind_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int link = 0; link < most_links; ++link) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(path).parent_path(), ignored);
    if (ignored) break;
    path = folder / path.filename();
    if (path.native().starts_with("/proc/") || !fs::is_symlink(path, ignored)) break;
    path = folder / fs::read_symlink(path, ignored);
  }
  return path;
}

}  // namespace

bool is_written_in_place(const std::string& path) {
  std::error_code ignored;
  return path == "-" || fs::is_other(path, ignored) ||
         behind_links(path).native().starts_with("/proc/");
}

void block_write_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

OutputFile::OutputFile(const std::string& path, int standard_output,
                       std::shared_ptr<const Interrupt> interrupt)
    : name_("'" + path + "'"), interrupt_(std::move(interrupt)) {
  if (path == "-" || behind_links(path) == behind_links("/proc/self/fd/1")) {
    open_standard_output(standard_output);
  } else if (is_written_in_place(path)) {
    open_in_place(path);
  } else {
    open_partial(behind_links(path));
  }
}

OutputFile::OutputFile(Receiver receiver) : name_("memory"), receiver_(std::move(receiver)) {}

void OutputFile::open_standard_output(int descriptor) {
  name_ = "standard output";
  // A pipe is opened anew, since making the shared descriptor non-blocking would upset its other
  // users, and a blocking write cannot be interrupted.
  if (fcntl(descriptor, F_GETPIPE_SZ) > 0) {
    widen_pipe(descriptor);
    const std::string alias = fmt::format("/proc/self/fd/{}", descriptor);
    file_ = Descriptor(open(alias.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  }
  if (!file_) file_ = Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!file_) fail(errno);
}

void OutputFile::open_in_place(const std::string& path) {
  while (true) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
    if (file_) break;
    const int cause = errno;
    const bool awaits_reader = cause == ENXIO && fs::is_fifo(path);
    if (!awaits_reader) throw Error(ErrorKind::arguments, cannot_write(name_, cause));
    interrupt_->throw_if_raised();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  widen_pipe(file_.get());
}

void OutputFile::open_partial(fs::path target) {
  partial_ = std::make_unique<PartialFile>(std::move(target), name_);
  // Closing this one reports late errors, while the other holds the lock until the rename.
  file_ = Descriptor(fcntl(partial_->descriptor(), F_DUPFD_CLOEXEC, 0));
  if (!file_) fail(errno);
}

void OutputFile::go_on_from(std::uint64_t size) {
  partial_->go_on_from(size);
  written_ = size;
}

void OutputFile::pack(Packing packing, std::size_t threads) {
  packer_ = std::make_unique<Packer>(packing, threads, std::bind_front(&OutputFile::append, this));
}

void OutputFile::flush() {
  if (packer_) packer_->flush();
  if (mapped_) check(mapped_->wait());
}

void OutputFile::expect(std::uint64_t final_size, std::size_t threads) {
  if (partial_ && !packer_) mapped_ = MappedWriter::if_faster(file_.get(), final_size, threads);
}

void OutputFile::read_back(std::uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail(got < 0 ? errno : EIO);
    offset += got;
    into = into.subspan(got);
  }
}

void OutputFile::write(std::span<const std::byte> bytes) {
  packer_ ? packer_->add(bytes) : append(bytes);
}

void OutputFile::write(const Bytes& bytes) {
  if (!mapped_) return write(bytes.view());
  partial_->start_afresh();
  check(mapped_->write(std::exchange(written_, written_ + bytes.size), bytes));
}

void OutputFile::append(std::span<const std::byte> bytes) {
  const std::uint64_t offset = std::exchange(written_, written_ + bytes.size());
  if (receiver_) return receiver_(offset, bytes);
  if (!partial_) return put(bytes);
  partial_->start_afresh();
  check(write_at(file_.get(), offset, bytes));
}

void OutputFile::put(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN) {
      interrupt_->wait_for(file_.get(), POLLOUT);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::overwrite_start(std::span<const std::byte> bytes) {
  check(write_at(file_.get(), 0, bytes));
}

void OutputFile::close() {
  flush();
  if (packer_ && written_ == 0) {
    packer_->add_empty_member();
    flush();
  }
  if (partial_) partial_->start_afresh();
  if (std::exchange(mapped_, nullptr)) {
    if (ftruncate(file_.get(), static_cast<off_t>(written_)) != 0) fail(errno);
    // ext4 begins to write a file back as it replaces another, but not one whose room was reserved.
    if (access(partial_->target().c_str(), F_OK) == 0)
      sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
  if (file_ && ::close(file_.release()) != 0) fail(errno);
}

void OutputFile::publish() {
  if (partial_) partial_->publish();
}

void OutputFile::save(std::string_view text) {
  write(std::as_bytes(std::span(text)));
  close();
  publish();
}

void OutputFile::check(int error_number) const {
  if (error_number != 0) fail(error_number);
}

void OutputFile::fail(int error_number) const {
  throw Error(error_number == EPIPE ? ErrorKind::output_closed : ErrorKind::output,
              cannot_write(name_, error_number));
}

}  // namespace clyoke::io
