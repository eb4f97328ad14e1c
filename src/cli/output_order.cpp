#include "cli/output_order.h"

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "cli/process.h"
#include "clyoke/error.h"

namespace clyoke::cli {
namespace {

[[noreturn]] void fail_to_print(const std::string& what) {
  throw Error(ErrorKind::output, "cannot " + what + ": " + std::generic_category().message(errno));
}

}  // namespace

OutputOrder::Printed OutputOrder::open(std::uint64_t number) {
  constexpr std::size_t most_waiting_files = 256;
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] { return number == next_ || waiting_files_ < most_waiting_files; });
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) fail_to_print("make a temporary file");
  return {file, std::fclose};
}

void OutputOrder::finish(std::uint64_t number, Printed printed) {
  if (printed && lseek(fileno(printed.get()), 0, SEEK_END) == 0) printed = nullptr;
  const std::scoped_lock lock(mutex_);
  waiting_files_ += printed ? 1 : 0;
  waiting_[number] = std::move(printed);
  for (; waiting_.contains(next_); ++next_) {
    const Printed due = waiting_.extract(next_).mapped();
    if (!due) continue;
    --waiting_files_;
    copy_out(due.get());
  }
  advanced_.notify_all();
}

void OutputOrder::copy_out(std::FILE* printed) const {
  std::string piece(std::size_t{256} << 10, '\0');
  for (off_t offset = 0;;) {
    const ssize_t got = pread(fileno(printed), piece.data(), piece.size(), offset);
    if (got == 0) return;
    if (got < 0) fail_to_print("read a temporary file");
    print_to(standard_output_, std::string_view(piece).substr(0, got));
    offset += got;
  }
}

}  // namespace clyoke::cli
