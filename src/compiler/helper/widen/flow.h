#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Analysis/LoopInfo.h>

#include <cstdint>
#include <deque>
#include <vector>

// A kernel's control flow as a wave follows it. A **wave** is a few consecutive work-items that run
// together, one in each lane of a vector.
//
// The kernel and each loop's body are acyclic graphs, in which an inner loop is one node. A wave
// visits the nodes in the order of their dominator tree, and skips those that no lane reaches.
namespace clyoke::compiler {

/// Which lanes of a node's parent reach the node.
enum class Reach : std::uint8_t { all, all_or_none, some };

struct FlowNode {
  /// For a loop, its header.
  llvm::BasicBlock* block = nullptr;
  /// Set if the node stands for a whole loop.
  const llvm::Loop* loop = nullptr;
  unsigned order = 0;
  /// Its immediate dominator. Null for the entry, and for a header within its loop.
  FlowNode* parent = nullptr;
  std::vector<FlowNode*> children;
  /// Null stands for every way out of the graph: a return, an exit or a repeat.
  std::vector<FlowNode*> successors;
  std::vector<FlowNode*> predecessors;
  FlowNode* post_dominator = nullptr;

  Reach reach = Reach::all;
  /// Lanes may arrive by different edges or at different times, so its phis differ among them.
  bool is_join = false;
  /// For a block: lanes may take different branches. For a loop: they may leave it apart.
  bool diverges = false;
};

class Flow {
 public:
  /// The kernel is reducible and in loop-simplify form, and a latch only jumps back.
  explicit Flow(llvm::Function& kernel);

  const FlowNode& entry() const { return nodes_.front(); }
  const FlowNode& node_of(const llvm::BasicBlock* block) const { return *blocks_.lookup(block); }
  const FlowNode& node_of(const llvm::Loop& loop) const { return *whole_loops_.lookup(&loop); }
  const llvm::LoopInfo& loops() const { return loops_; }

  /// Brings `reach`, `is_join` and `diverges` up to date. Returns whether a join is new.
  bool find_divergence(llvm::function_ref<bool(const llvm::BasicBlock&)> branches_apart);

 private:
  FlowNode* within(const llvm::BasicBlock* block, const llvm::Loop* graph) const;
  void connect(FlowNode& node);
  void find_post_dominators();

  llvm::LoopInfo loops_;
  /// In reverse postorder, with a loop before its header.
  std::deque<FlowNode> nodes_;
  llvm::DenseMap<const llvm::BasicBlock*, FlowNode*> blocks_;
  llvm::DenseMap<const llvm::Loop*, FlowNode*> whole_loops_;
};

}  // namespace clyoke::compiler
