#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/rewrite/hidden_arguments.h"

// An access that is to be checked bears its index in the footprint as metadata, which follows it
// when a pass moves or copies it.
namespace clyoke::compiler {

void mark_for_check(const AccessSite& site, std::uint32_t access);
void remove_check_mark(const AccessSite& site);
std::optional<std::uint32_t> check_mark_of(const AccessSite& site);

/// A check as one call, which keeps the control flow simple until `return_at_failed_checks`.
struct Check {
  llvm::Value* is_inside = nullptr;
  /// For the `Fault`.
  llvm::Value* number = nullptr;
  llvm::Value* offset = nullptr;
};
void emit_check(llvm::IRBuilder<>& builder, const Check& check);
std::optional<Check> check_of(const llvm::Instruction& instruction);

/// Until then too, a call that gives `may_skip_checks`, or false where that suits. A wave can so
/// keep its lanes together.
llvm::Value* emit_shortcut(llvm::IRBuilder<>& builder, llvm::Value* may_skip_checks);
bool is_shortcut(const llvm::Instruction& instruction);

/// The access is in bounds if its offset is below this, without signs. The kernel computes it
/// first.
llvm::Value* offset_limit(const HiddenArguments& hidden, const AccessSite& site);
/// The same for an offset that is counted in the access's own size.
llvm::Value* element_limit(const HiddenArguments& hidden, const AccessSite& site);

/// Whether that needs no run to tell, as for a member of a struct that is passed by value.
bool is_plainly_in_bounds(const AccessSite& site);

}  // namespace clyoke::compiler
