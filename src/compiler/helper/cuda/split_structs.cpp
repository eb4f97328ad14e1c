// Before: s = c ? {{a, b}, x} : {{d, e}, y};  use(s.0.1)          as inlined functions return them
// After:  use(c ? b : e)

#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler::cuda {
namespace {

using MemberPath = std::vector<unsigned>;

class Members {
 public:
  /// The number or pointer at the end of the path.
  llvm::Value* of(llvm::Value* whole, const MemberPath& path) {
    if (path.empty()) return whole;
    llvm::Value*& known = known_[{whole, path}];
    if (known != nullptr) return known;
    auto* phi = llvm::dyn_cast<llvm::PHINode>(whole);
    if (phi == nullptr) return known = find(whole, path);
    llvm::PHINode* member = llvm::IRBuilder<>(phi).CreatePHI(
        llvm::ExtractValueInst::getIndexedType(phi->getType(), path), phi->getNumOperands());
    known = member;
    for (auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
      member->addIncoming(of(value, path), block);
    }
    return member;
  }

 private:
  llvm::Value* find(llvm::Value* whole, const MemberPath& path) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(whole)) {
      return of(constant->getAggregateElement(path.front()), {path.begin() + 1, path.end()});
    }
    if (auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(whole)) {
      MemberPath longer(part->idx_begin(), part->idx_end());
      llvm::append_range(longer, path);
      return of(part->getAggregateOperand(), longer);
    }
    if (auto* changed = llvm::dyn_cast<llvm::InsertValueInst>(whole)) {
      const auto [own, rest] = std::ranges::mismatch(changed->getIndices(), path);
      if (own != changed->idx_end()) return of(changed->getAggregateOperand(), path);
      return of(changed->getInsertedValueOperand(), {rest, path.end()});
    }
    auto* made = llvm::cast<llvm::Instruction>(whole);
    llvm::IRBuilder<> builder(made->getNextNode());
    auto* select = llvm::dyn_cast<llvm::SelectInst>(made);
    if (select == nullptr) return builder.CreateExtractValue(whole, path);
    llvm::Value* first = of(select->getTrueValue(), path);
    return builder.CreateSelect(select->getCondition(), first, of(select->getFalseValue(), path));
  }

  std::map<std::pair<llvm::Value*, MemberPath>, llvm::Value*> known_;
};

}  // namespace

void split_structs(llvm::Function& kernel) {
  Members members;
  std::vector<std::pair<llvm::Instruction*, llvm::WeakTrackingVH>> replacements;
  for (auto* part : all_of_kind<llvm::ExtractValueInst>(kernel)) {
    if (part->getType()->isAggregateType()) continue;
    replacements.emplace_back(
        part, members.of(part->getAggregateOperand(), {part->idx_begin(), part->idx_end()}));
  }
  for (const auto& [part, member] : replacements) replace_and_erase(*part, member);
}

}  // namespace clyoke::compiler::cuda
