#include "compiler/helper/widen/flow.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>

#include <utility>

namespace clyoke::compiler {
namespace {

bool comes_before(const FlowNode* node, const FlowNode* other) {
  return node != nullptr && (other == nullptr || node->order < other->order);
}

bool post_dominates(const FlowNode& later, const FlowNode* node) {
  while (comes_before(node, &later)) node = node->post_dominator;
  return node == &later;
}

/// The nodes on the paths from the parent to `node`, both included.
llvm::SetVector<const FlowNode*> paths_to(const FlowNode& node) {
  llvm::SetVector<const FlowNode*> found;
  found.insert(&node);
  for (std::size_t next = 0; next < found.size(); ++next) {
    const FlowNode* it = found[next];
    if (it != node.parent) found.insert(it->predecessors.begin(), it->predecessors.end());
  }
  return found;
}

void classify_arrival(FlowNode& node) {
  const auto paths = paths_to(node);
  node.reach = post_dominates(node, node.parent) ? Reach::all : Reach::all_or_none;
  for (const FlowNode* fork : llvm::drop_begin(paths)) {
    if (!fork->diverges) continue;
    if (!post_dominates(node, fork)) node.reach = Reach::some;
    const auto leads_here = [&](const FlowNode* next) { return paths.contains(next); };
    const bool meet_here = llvm::count_if(fork->successors, leads_here) > 1 &&
                           !comes_before(fork->post_dominator, &node);
    const bool is_exit = fork->loop != nullptr && llvm::is_contained(node.predecessors, fork);
    node.is_join = node.is_join || meet_here || is_exit;
  }
}

}  // namespace

Flow::Flow(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  loops_.analyze(dominators);
  const auto add = [&](llvm::BasicBlock* block, const llvm::Loop* loop) {
    return &nodes_.emplace_back(FlowNode{block, loop, static_cast<unsigned>(nodes_.size())});
  };
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    const llvm::Loop* graph = loops_.getLoopFor(block);
    FlowNode* outermost = nullptr;
    if (loops_.isLoopHeader(block)) {
      outermost = whole_loops_[graph] = add(block, graph);
      graph = graph->getParentLoop();
    }
    blocks_[block] = add(block, nullptr);
    if (outermost == nullptr) outermost = blocks_[block];
    if (const llvm::DomTreeNode* above = dominators.getNode(block)->getIDom()) {
      outermost->parent = within(above->getBlock(), graph);
      outermost->parent->children.push_back(outermost);
    }
  }
  for (FlowNode& node : nodes_) connect(node);
  find_post_dominators();
}

/// The node of `graph` that holds the block, or null.
FlowNode* Flow::within(const llvm::BasicBlock* block, const llvm::Loop* graph) const {
  FlowNode* node = blocks_.lookup(block);
  for (const llvm::Loop* loop = loops_.getLoopFor(block); loop != graph;
       loop = loop->getParentLoop()) {
    if (loop == nullptr) return nullptr;
    node = whole_loops_.lookup(loop);
  }
  return node;
}

void Flow::connect(FlowNode& node) {
  const llvm::Loop* graph = loops_.getLoopFor(node.block);
  llvm::SmallVector<llvm::BasicBlock*> targets;
  if (node.loop != nullptr) {
    graph = graph->getParentLoop();
    node.loop->getExitBlocks(targets);
  } else {
    llvm::append_range(targets, llvm::successors(node.block));
  }
  for (const llvm::BasicBlock* target : targets) {
    const bool repeats = graph != nullptr && target == graph->getHeader();
    FlowNode* next = repeats ? nullptr : within(target, graph);
    if (llvm::is_contained(node.successors, next)) continue;
    node.successors.push_back(next);
    if (next != nullptr) next->predecessors.push_back(&node);
  }
}

void Flow::find_post_dominators() {
  for (FlowNode& node : llvm::reverse(nodes_)) {
    if (node.successors.empty()) continue;
    FlowNode* common = node.successors.front();
    for (FlowNode* other : node.successors) {
      while (common != other) {
        FlowNode*& earlier = comes_before(common, other) ? common : other;
        earlier = earlier->post_dominator;
      }
    }
    node.post_dominator = common;
  }
}

bool Flow::find_divergence(llvm::function_ref<bool(const llvm::BasicBlock&)> branches_apart) {
  const auto joins = [&] { return llvm::count_if(nodes_, std::mem_fn(&FlowNode::is_join)); };
  const auto joins_before = joins();
  for (FlowNode& node : nodes_) {
    if (node.loop == nullptr) node.diverges = branches_apart(*node.block);
  }
  // A loop's body decides whether it diverges, and that bears on the graph around it.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (FlowNode& node : nodes_) {
      if (node.parent != nullptr) classify_arrival(node);
    }
    for (const auto& [loop, whole] : whole_loops_) {
      const FlowNode* it = blocks_.lookup(loop->getLoopLatch());
      while (it != nullptr && it->reach != Reach::some) it = it->parent;
      if (it != nullptr && !whole->diverges) has_changed = whole->diverges = true;
    }
  }
  return joins() != joins_before;
}

}  // namespace clyoke::compiler
