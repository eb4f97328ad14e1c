#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "compiler/footprint.h"

namespace clyoke::exec::split {

/// How work-items all over a grid change one small buffer: by a commutative atomic, or by plain
/// stores to a flag. Each slab has a copy, and the host combines them.
struct Reduction {
  /// Nothing if copies cannot stand in for the buffer under that access.
  static std::optional<Reduction> of(const compiler::MemoryAccess& access);

  /// Each work-item must count just once, and all copies but one must start as zeros.
  bool is_sum() const;
  /// Takes `other` into `total`. For a flag, `start` is what all copies held before the stores.
  void combine(std::span<std::byte> total, std::span<const std::byte> other,
               std::span<const std::byte> start) const;
  bool operator==(const Reduction&) const = default;

  compiler::AccessKind kind = compiler::AccessKind::add;
  std::uint64_t bytes = 4;
};

}  // namespace clyoke::exec::split
