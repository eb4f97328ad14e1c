#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstrTypes.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {

/// Builds one test, to run before a loop, that accesses stay in bounds in all its iterations.
///
/// It handles values of the form `start + step * k` in iteration k. Where such a value neither
/// wraps nor leaves its range in the first and the last iteration, it does not in between. The
/// loop's own exit conditions are treated in the same way, which bounds k even for a counter that
/// could wrap.
class RangeTest {
 public:
  RangeTest(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
            const llvm::DominatorTree& dominators);

  /// Adds that the access's offset stays below `limit`. False if it has no such form.
  bool cover(const AccessSite& site, llvm::Value* limit);

  /// Computes the test at the end of the preheader.
  llvm::Value* emit();

 private:
  /// In 64 bits.
  struct Line {
    const llvm::SCEV* start = nullptr;
    const llvm::SCEV* step = nullptr;
  };
  /// `line - lowest` stays below `size`, without signs.
  struct Claim {
    Line line;
    const llvm::SCEV* lowest = nullptr;
    const llvm::SCEV* size = nullptr;
  };
  /// The loop does not take `stay` in iteration `count`, if it gets that far.
  struct Bound {
    llvm::BasicBlockEdge stay;
    const llvm::SCEV* count = nullptr;
  };

  std::optional<Line> line_of(const llvm::SCEV* value, std::vector<Claim>& claims);
  std::optional<Line> exact_line_of(const llvm::SCEV* value, bool is_signed,
                                    std::vector<Claim>& claims);
  void add_bounds(const llvm::BasicBlockEdge& stay, llvm::Value* condition, bool holds);
  void add_bound(const llvm::BasicBlockEdge& stay, llvm::CmpInst::Predicate predicate,
                 const llvm::SCEV* left, const llvm::SCEV* right);
  void require(const std::vector<Claim>& claims, const llvm::SCEV* last_iteration);
  const llvm::SCEV* number(std::int64_t value);

  const llvm::Loop& loop_;
  llvm::ScalarEvolution& evolution_;
  const llvm::DominatorTree& dominators_;
  std::vector<Bound> bounds_;
  /// The test: in each pair the first is below the second, without signs.
  llvm::SetVector<std::pair<const llvm::SCEV*, const llvm::SCEV*>> comparisons_;
};

}  // namespace clyoke::compiler
