#pragma once

#include <cstdint>

#include "compiler/helper/normal_form.h"

// The passes over the calls of `warp_calls.h`.
namespace clyoke::compiler {

/// The last step towards a CUDA kernel's normal form.
void mark_lockstep(llvm::Function& kernel);

/// For a CUDA kernel on any other device than an NVIDIA GPU.
void guard_broadcasts(llvm::Function& kernel);

/// For lanes in lockstep.
void pair_across_branches(llvm::Function& kernel);

/// Leaves the operations that an NVIDIA GPU of that capability has. For 0 those are just `ballot`,
/// `sync`, and a `shuffle` over the whole warp from a lane below 32, and it adds queries of
/// `lane_query`.
void expand_warp_calls(llvm::Function& kernel, std::uint32_t compute_capability);

/// Replaces those three. Throws an `Obstacle` unless the whole group makes each call together.
void exchange_in_local_memory(llvm::Function& kernel);

}  // namespace clyoke::compiler
