#pragma once

#include <llvm/IR/Function.h>

#include <array>
#include <cstdint>
#include <optional>

#include "compiler/helper/widen/wave_builder.h"
#include "compiler/rewrite.h"

// The passes of `print_as_tasks`, in their order. Those for the widened form may throw an
// `Obstacle`.
namespace clyoke::compiler {

/// Where the source computes on vectors that fill a register by themselves, or null.
const llvm::Instruction* find_wide_vector(llvm::Function& kernel);
void split_vector_calls(llvm::Function& kernel);
/// For the functions that are named, or else for all.
void inline_library(llvm::Function& kernel, llvm::ArrayRef<llvm::StringRef> only = {});
void define_results(llvm::Function& kernel);

/// The work-items that one call of a form runs: in each dimension, the local ids from `begin` up to
/// `end`. That is one work-group, or a piece of a row for a kernel that sees no groups.
struct ItemRange {
  std::array<llvm::Value*, 3> begin{};
  std::array<llvm::Value*, 3> end{};
};

/// Gives the kernel the parameters of `FormParameter`, and leaves only queries of the local id.
/// With `joins_rows`, a group's work-items are counted as one row.
llvm::Function& take_place_as_arguments(llvm::Function& kernel,
                                        const std::optional<GroupSize>& group, bool joins_rows);
ItemRange items_of(llvm::Function& form, const std::optional<GroupSize>& group, bool joins_rows);

// For the widened form.
void split_block_operations(llvm::Function& kernel);
void unroll_short_loops(llvm::Function& kernel);
void promote_odd_integers(llvm::Function& kernel);
/// For a kernel whose waves are its warps, which has no plain form to fall back on.
void extend_spin_loops(llvm::Function& kernel);
/// Leaves only scalars and two-way branches, in the form that `Flow` takes.
void scalarize(llvm::Function& kernel);
/// `row` is the most work-items that a row of them can have.
WaveSize choose_wave_size(llvm::Function& kernel, unsigned register_lanes, std::uint64_t row);
void interleave_private_arrays(llvm::Function& kernel, unsigned lanes);
/// The local id in dimension 0 then means that of the wave's first lane.
void widen(llvm::Function& kernel, WaveSize size, llvm::Value* row_end);

// For both forms.
/// If the loops are `rolled`, the driver is told to spend no time on unrolling or vectorising them.
void loop_over_waves(llvm::Function& form, const ItemRange& items, unsigned lanes, bool is_rolled);
/// Returns the bytes that it now keeps behind its `frame` parameter.
std::uint64_t move_frame_off_stack(llvm::Function& form);

}  // namespace clyoke::compiler
