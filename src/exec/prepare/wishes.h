#pragma once

#include <cstdint>

// Variables of the environment that take a choice out of the hands of timing. Each function throws
// if its variable holds another word.
namespace clyoke::exec {

enum class Wish : std::uint8_t { if_faster, always, never };

/// CLYOKE_WIDEN
Wish widening();
/// CLYOKE_FUSE
Wish fusing();

}  // namespace clyoke::exec
