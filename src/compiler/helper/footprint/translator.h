#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "compiler/helper/footprint/formulas.h"
#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

/// Turns a kernel's integer instructions into formulas, and its branches into guards. Whatever has
/// no formula is unknown, and the integers that go into it are recorded as uses. So the uses hold
/// all that the launch's ids and sizes can change, apart from offsets.
class Translator {
 public:
  Translator(llvm::Function& kernel, std::span<const AccessSite> sites, Footprint& footprint);

  /// Of an integer, or of one lane of a short vector of them.
  NodeId node(llvm::Value* value, unsigned lane = 0);
  /// Nothing if no path leads there.
  std::optional<GuardId> guard_of(const llvm::BasicBlock* block) const;
  /// The index of the innermost loop around it.
  std::optional<std::uint32_t> loop_of(const llvm::BasicBlock* block) const;

  Formulas& formulas() { return formulas_; }
  const llvm::LoopInfo& loops() const { return loops_; }
  /// Every cycle is one of `loops`, which `goto` can spoil.
  bool is_reducible() const { return is_reducible_; }

 private:
  /// A loop's value that has no formula, which is still to be recorded as a use.
  struct Carried {
    llvm::PHINode* phi = nullptr;
    unsigned lane = 0;
    /// The value is known to be this plus something.
    std::optional<NodeId> start;
  };

  // In translator.cpp.
  void visit(llvm::Instruction& instruction);
  void record_use(llvm::Value* value, GuardId guard, const llvm::Instruction& user);
  void record_use(NodeId value, GuardId guard, const llvm::Instruction& user);
  GuardId along_edge(GuardId guard, const llvm::BasicBlock* from, const llvm::BasicBlock* to);
  GuardId edge_guard(const llvm::BasicBlock* from, const llvm::BasicBlock* to);
  void enter(llvm::BasicBlock* block);
  void close_loops();
  NodeId merge(llvm::PHINode& phi, unsigned lane);

  // In recurrences.cpp.
  std::optional<NodeId> recurrence(llvm::PHINode& phi, unsigned lane, const llvm::Loop& loop);
  std::optional<NodeId> step_of(llvm::Value* value, llvm::PHINode& phi, const llvm::Loop& loop);
  std::optional<NodeId> invariant(llvm::Value* value, const llvm::Loop& loop, unsigned depth = 0);
  bool ends_with_test(const llvm::Loop& loop);
  std::optional<NodeId> has_arrived(llvm::ICmpInst& compare);
  std::optional<NodeId> has_reached(llvm::PHINode& phi, std::int64_t change, NodeId end,
                                    const llvm::Loop& loop);

  // In instructions.cpp.
  std::optional<NodeId> formula(llvm::Instruction& instruction, unsigned lane);
  NodeId comparison(llvm::ICmpInst& compare, unsigned lane);
  std::optional<NodeId> element(llvm::Instruction& instruction, unsigned lane);
  std::optional<NodeId> load(llvm::LoadInst& load, unsigned lane);
  std::optional<NodeId> call(llvm::CallBase& call, unsigned lane);
  std::optional<NodeId> integer_function(const std::string& name, bool is_signed,
                                         const std::vector<NodeId>& operands);

  std::span<const AccessSite> sites_;
  Footprint& footprint_;
  Formulas formulas_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  bool is_reducible_ = true;
  llvm::DenseMap<std::pair<const llvm::Value*, unsigned>, NodeId> nodes_;
  llvm::DenseMap<const llvm::BasicBlock*, GuardId> guards_;
  llvm::DenseMap<const llvm::Loop*, std::uint32_t> loop_indices_;
  llvm::DenseMap<const llvm::Instruction*, std::size_t> site_indices_;
  std::vector<Carried> carried_;
};

/// The lanes of a type that formulas can hold, or 0.
unsigned integer_lanes(const llvm::Type* type);

/// Sets each access's `swap_loop`.
void mark_swap_loops(const llvm::LoopInfo& loops, std::span<const AccessSite> sites,
                     Footprint& footprint);

/// See `Footprint::is_grid_stride`. The footprint must be complete apart from that.
bool is_grid_stride(Translator& translator, const Footprint& footprint);

}  // namespace clyoke::compiler
