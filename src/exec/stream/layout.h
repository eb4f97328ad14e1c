#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exec/prepare/device_job.h"
#include "exec/prepare/window.h"
#include "exec/stream/chunk.h"

namespace clyoke::exec {

/// The way that a block of a chunk's memory goes between host and device.
enum class Flow : std::uint8_t { up, down, up_and_down, stays };

struct Block {
  job::BufferPart part;
  Flow flow;
  std::uint64_t size;
  /// Repeated over it before the kernels run, unless empty.
  std::vector<std::byte> fill;
  Window window = Window::whole(size);
  /// For rows of an input or an output: the bytes of those before them.
  std::optional<std::uint64_t> offset;

  bool goes_up() const { return flow == Flow::up || flow == Flow::up_and_down; }
  bool comes_down() const { return flow == Flow::down || flow == Flow::up_and_down; }
};

/// The memory that one chunk takes on one device, and the names that its kernels see.
struct Layout {
  /// `parameters` are those of the run, where it shares the job with runs that have others.
  Layout(const DeviceJob& job, const Chunk& loaded, const job::Scope* parameters = nullptr);
  /// Of a typical chunk of that size, with all of its halos.
  Layout(const DeviceJob& job, const ChunkSize& size);

  std::uint64_t bytes(Flow flow) const;
  /// Where each block lies in its buffer.
  WindowMap windows() const;

  job::Scope scope;
  std::vector<Block> blocks;
};

}  // namespace clyoke::exec
