#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/helper/normalize/ir.h"

// What earlier passes tell the widening.
namespace clyoke::compiler {

/// Metadata on the accesses of a loop around a compare-and-swap that lets out nothing that it
/// reads.
inline constexpr const char* swap_loop_mark = "clyoke.swap_loop";
/// Metadata on a private array that holds each element for all lanes, and then the next.
inline constexpr const char* interleaved_mark = "clyoke.interleaved";
/// The query for a work-item's lane.
inline constexpr const char* lane_query = "clyoke_lane";

inline void set_mark(llvm::Instruction& instruction, const char* mark) {
  instruction.setMetadata(mark, llvm::MDNode::get(instruction.getContext(), {}));
}

/// Whether it is one of the two values that count up along a wave by themselves.
inline bool is_lane_source(const llvm::Instruction& instruction) {
  return is_call_of(instruction, lane_query) || is_query(instruction, "get_local_id", 0);
}

}  // namespace clyoke::compiler
