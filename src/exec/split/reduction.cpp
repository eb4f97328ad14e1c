#include "exec/split/reduction.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

namespace clyoke::exec::split {
namespace {

using compiler::AccessKind;

template <class Word, class Real>
void combine_word(AccessKind kind, std::byte* total, const std::byte* other) {
  const auto less_signed = [](Word x, Word y) {
    return std::bit_cast<std::make_signed_t<Word>>(x) < std::bit_cast<std::make_signed_t<Word>>(y);
  };
  Word a = 0;
  Word b = 0;
  std::memcpy(&a, total, sizeof a);
  std::memcpy(&b, other, sizeof b);
  if (kind == AccessKind::add) a += b;
  if (kind == AccessKind::add_float)
    a = std::bit_cast<Word>(std::bit_cast<Real>(a) + std::bit_cast<Real>(b));
  if (kind == AccessKind::smin) a = std::min(a, b, less_signed);
  if (kind == AccessKind::smax) a = std::max(a, b, less_signed);
  if (kind == AccessKind::umin) a = std::min(a, b);
  if (kind == AccessKind::umax) a = std::max(a, b);
  if (kind == AccessKind::bit_and) a &= b;
  if (kind == AccessKind::bit_or) a |= b;
  if (kind == AccessKind::bit_xor) a ^= b;
  std::memcpy(total, &a, sizeof a);
}

}  // namespace

std::optional<Reduction> Reduction::of(const compiler::MemoryAccess& access) {
  if (access.kind == AccessKind::write) return Reduction{access.kind, access.bytes};
  if (access.bytes != 4 && access.bytes != 8) return std::nullopt;
  if (access.swap_loop == compiler::SwapLoop::adds_float)
    return Reduction{AccessKind::add_float, access.bytes};
  if (access.kind == AccessKind::read || access.kind == AccessKind::exchange || access.uses_result)
    return std::nullopt;
  return Reduction{access.kind, access.bytes};
}

bool Reduction::is_sum() const {
  return kind == AccessKind::add || kind == AccessKind::add_float || kind == AccessKind::bit_xor;
}

void Reduction::combine(std::span<std::byte> total, std::span<const std::byte> other,
                        std::span<const std::byte> start) const {
  for (std::size_t at = 0; at + bytes <= total.size(); at += bytes) {
    if (kind == AccessKind::write) {
      if (std::memcmp(&other[at], &start[at], bytes) != 0)
        std::memcpy(&total[at], &other[at], bytes);
    } else if (bytes == 4) {
      combine_word<std::uint32_t, float>(kind, &total[at], &other[at]);
    } else {
      combine_word<std::uint64_t, double>(kind, &total[at], &other[at]);
    }
  }
}

}  // namespace clyoke::exec::split
