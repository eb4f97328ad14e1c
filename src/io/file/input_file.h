#pragma once

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "clyoke/error.h"
#include "io/file/mapping.h"

namespace clyoke::io {

/// The descriptor of this process that a path such as "-" or /dev/fd/63 stands for.
std::optional<int> inherited_descriptor(std::string_view path);

enum class PathKind : std::uint8_t {
  /// Any process finds the same by this name: a file, or nothing.
  ordinary,
  /// A file that only this process knows by this name, as after `< FILE`.
  redirected,
  /// A pipe, socket or device, whose bytes can be read only once.
  pipe,
};

PathKind kind_of_input(const std::string& path);

/// Up to `size` bytes, without moving a shared descriptor. Empty for a pipe, and on any failure.
std::string first_bytes(const std::string& path, std::size_t size);

/// Throws ErrorKind::input as "`name`: `cause`".
template <class... Values>
[[noreturn]] void refuse_input(std::string_view name, fmt::format_string<Values...> cause,
                               Values&&... values) {
  throw Error(ErrorKind::input,
              std::string(name) + ": " + fmt::format(cause, std::forward<Values>(values)...));
}

/// The same, naming a line of the file too.
template <class... Values>
[[noreturn]] void refuse_line(std::string_view name, std::uint64_t line,
                              fmt::format_string<Values...> cause, Values&&... values) {
  refuse_input(fmt::format("{}, line {}", name, line), cause, std::forward<Values>(values)...);
}

/// A file, pipe or device that is known to be readable.
class InputFile {
 public:
  /// "-" is standard input. Never waits. Unless `keep_open`, the file is opened again for each use.
  InputFile(const std::string& path, bool keep_open);

  /// What messages call it.
  const std::string& name() const { return name_; }

  /// It has a true size and can be read at any offset.
  bool is_plain() const { return is_plain_; }

  /// It is a pipe, a device or an inherited descriptor, whose name need not tell its format.
  bool is_special() const { return is_inherited_ || !S_ISREG(status_.st_mode); }

  /// A plain file's content is [begin, end). Only an inherited descriptor starts after 0.
  std::uint64_t begin() const { return begin_; }
  std::uint64_t end() const { return end_; }
  std::uint64_t size() const { return end_ - begin_; }

  /// Does not wait for a FIFO's writer.
  std::shared_ptr<const Descriptor> open() const;

  /// Fills `into` from a plain file.
  void read(std::uint64_t offset, std::span<std::byte> into) const;

  /// Maps part of a plain file. Null if less than a page follows, or if it cannot be mapped.
  std::shared_ptr<const std::byte> map(std::uint64_t offset, std::size_t size) const;

  /// Throws the error for the current errno.
  [[noreturn]] void fail_to_read() const;

 private:
  void measure();
  [[noreturn]] void fail_as_shrunk() const;

  std::string name_;
  std::shared_ptr<const Descriptor> kept_;
  struct stat status_ = {};
  bool is_inherited_ = false;
  bool is_plain_ = false;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
  mutable std::mutex mapping_mutex_;
  mutable std::weak_ptr<const Mapping> latest_mapping_;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

/// Checks every path, and keeps only a few of them open.
InputFiles open_files(const std::vector<std::string>& paths);

bool all_plain(const InputFiles& files);

}  // namespace clyoke::io
