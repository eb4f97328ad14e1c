#pragma once

#include <cstdint>

#include "compiler/helper/rewrite/hidden_arguments.h"

// The passes of `rewrite_and_print`, in their order. Each changes `hidden.kernel()`.
namespace clyoke::compiler {

void hide_groups(const HiddenArguments& hidden, std::uint32_t dimension);
void shift_ids(const HiddenArguments& hidden, std::uint32_t dimension);
void shift_windows(const HiddenArguments& hidden);

// These work on the accesses that bear a mark of `check_marks.h`.
void hoist_loads(llvm::Function& kernel);
void version_loops(const HiddenArguments& hidden);
/// If a work-item `may_return` at a failure, the checks are calls until the next pass.
void insert_checks(const HiddenArguments& hidden, bool may_return);
void return_at_failed_checks(const HiddenArguments& hidden, llvm::Function& kernel);

void add_carries(const HiddenArguments& hidden, const Rewrite::Carry& carry);
void settle_contraction(llvm::Function& kernel);

/// How the kernel's work-items will be started.
struct Starting {
  /// In work-groups, about which it may ask.
  bool has_groups = true;
  bool is_fused = false;
};
/// Runs the passes that a rewrite asks for, up to where CPUs and GPUs part.
HiddenArguments rewrite_kernel(llvm::Function& kernel, const Rewrite& rewrite, Starting starting);
/// The last passes for a kernel whose work-items are the driver's.
void finish_for_driver(llvm::Function& kernel);

/// Comes last, since any pass that tidies up would undo it.
void rejoin_paths(llvm::Function& kernel);

}  // namespace clyoke::compiler
