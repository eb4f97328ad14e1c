#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "device/queue.h"
#include "io/lines/lines.h"
#include "job/binding.h"

namespace clyoke::exec {

/// A range of the input in its source's unit: bytes for lines, and records otherwise. A range of
/// bytes owns the lines that start in it.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
};

/// How far a stream has come.
struct Position {
  std::uint64_t units = 0;
  std::uint64_t records = 0;
};

/// What the sizes of a chunk's buffers depend on.
struct ChunkSize {
  std::uint64_t count = 0;
  /// For lines: their size with their line ends, and the longest.
  std::uint64_t text_bytes = 0;
  std::uint64_t longest = 0;
};

/// One attempt's copy of a range: its input once loaded, and its results once run.
struct Chunk {
  /// It may end sooner than the range that was dispatched, if that proved too much for the device.
  Range range;
  ChunkSize size;
  /// The files that begin in it, by offset in its text.
  std::vector<io::FileStart> files;
  std::map<job::BufferPart, std::shared_ptr<const std::byte>> inputs;
  std::map<job::BufferPart, device::HostMemory> results;
  /// The size of each of those.
  std::map<job::BufferPart, std::uint64_t> sizes;
  /// The device's time that it took, and whether other runs wanted the device too.
  double device_seconds = 0;
  bool was_shared = false;

  std::uint64_t held_bytes() const {
    std::uint64_t bytes = 0;
    for (const auto& [part, memory] : inputs) bytes += sizes.at(part);
    for (const auto& [part, memory] : results) bytes += sizes.at(part);
    return bytes;
  }
};

}  // namespace clyoke::exec
