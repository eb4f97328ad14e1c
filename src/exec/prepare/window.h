#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "clyoke/error.h"
#include "job/binding.h"

namespace clyoke::exec {

/// The part of a buffer that one block of device memory holds, in bytes.
struct Window {
  /// Where it begins in the buffer as the kernel sees it.
  std::uint64_t begin = 0;
  /// What was asked for. A pooled block is larger.
  std::uint64_t size = 0;
  /// The size of the whole buffer, from its true start, if that is known yet.
  std::optional<std::uint64_t> whole_size;
  /// Where the kernel's offset 0 lies in the whole buffer.
  std::uint64_t origin = 0;

  /// A block that is all of its buffer, as every block of a job written for chunks is.
  static Window whole(std::uint64_t size) { return {0, size, size}; }
};

using WindowMap = std::map<job::BufferPart, Window>;

/// A run-time check has stopped an access. The device is none the worse for it, but the results of
/// that launch cannot stand.
struct AccessFault : Error {
  AccessFault(const std::string& message, bool escapes, std::string why = "")
      : Error(ErrorKind::result, message), is_escape(escapes), reason(std::move(why)) {}

  /// The access left its window, but may lie inside the buffer. One launch over the whole input
  /// would then have allowed it.
  bool is_escape;
  /// For an escape: "file:line: cause", like `Cut::reason`.
  std::string reason;
  /// For any other: the two parts of the message, and whether it was a write and to which buffer.
  std::string deed;
  std::string advice;
  bool is_write = false;
  std::optional<std::size_t> buffer;
};

}  // namespace clyoke::exec
