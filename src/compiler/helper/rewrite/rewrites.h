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
/// Comes last, since any pass that tidies up would undo it.
void rejoin_paths(llvm::Function& kernel);

}  // namespace clyoke::compiler
