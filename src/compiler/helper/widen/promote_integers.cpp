// Before: a = trunc x to i10;  b = add i10 a, 3;  c = zext b to i64
// After:  a = x & 1023;  b = (a + 3) & 1023;  c = zext b to i64
//
// ScalarEvolution writes a mask as a narrow type, and no vector has lanes of such a width.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

bool has_odd_width(const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  if (!type->isIntegerTy()) return false;
  const unsigned bits = type->getIntegerBitWidth();
  return bits > 1 && bits < 64 && (bits < 8 || !std::has_single_bit(bits));
}

/// Each such value gets a stand-in of 32 or 64 bits, whose upper bits are zeros.
class Promoter {
 public:
  explicit Promoter(llvm::LLVMContext& context) : builder_(context) {}

  void promote(llvm::Instruction& old) {
    builder_.SetInsertPoint(&old);
    llvm::Value* made = rebuilt(old);
    if (!has_odd_width(&old)) return old.replaceAllUsesWith(made);
    const bool is_phi = llvm::isa<llvm::PHINode>(old);
    stand_ins_[&old] = is_phi ? made : builder_.CreateAnd(made, mask_of(&old));
  }

  void complete(const llvm::PHINode& old) {
    auto* phi = llvm::cast<llvm::PHINode>(stand_ins_.at(&old));
    for (const llvm::Use& value : old.incoming_values())
      phi->addIncoming(extended(value, false), old.getIncomingBlock(value));
  }

 private:
  static std::uint64_t mask_of(const llvm::Value* value) {
    return llvm::maskTrailingOnes<std::uint64_t>(value->getType()->getIntegerBitWidth());
  }

  llvm::Type* type_for(const llvm::Value* value) {
    if (!has_odd_width(value)) return value->getType();
    return builder_.getIntNTy(value->getType()->getIntegerBitWidth() < 32 ? 32 : 64);
  }

  llvm::Value* extended(llvm::Value* value, bool is_signed) {
    if (!has_odd_width(value)) return value;
    llvm::Type* type = type_for(value);
    if (llvm::isa<llvm::Constant>(value)) return builder_.CreateIntCast(value, type, is_signed);
    if (!is_signed) return stand_ins_.at(value);
    const unsigned spare = type->getIntegerBitWidth() - value->getType()->getIntegerBitWidth();
    return builder_.CreateAShr(builder_.CreateShl(stand_ins_.at(value), spare), spare);
  }

  llvm::Value* rebuilt(llvm::Instruction& old) {
    const auto operand = [&](unsigned index, bool is_signed = false) {
      return extended(old.getOperand(index), is_signed);
    };
    if (llvm::isa<llvm::PHINode>(old)) return builder_.CreatePHI(type_for(&old), 2);
    if (llvm::isa<llvm::FreezeInst>(old)) return builder_.CreateFreeze(operand(0));
    if (llvm::isa<llvm::SelectInst>(old))
      return builder_.CreateSelect(operand(0), operand(1), operand(2));
    if (llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(old)) {
      const bool is_signed = llvm::isa<llvm::SExtInst>(old);
      return builder_.CreateIntCast(operand(0, is_signed), type_for(&old), is_signed);
    }
    if (const auto* test = llvm::dyn_cast<llvm::ICmpInst>(&old)) {
      return builder_.CreateICmp(test->getPredicate(), operand(0, test->isSigned()),
                                 operand(1, test->isSigned()));
    }
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&old)) {
      return builder_.CreateBinaryIntrinsic(extreme->getIntrinsicID(),
                                            operand(0, extreme->isSigned()),
                                            operand(1, extreme->isSigned()));
    }
    const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&old);
    if (operation == nullptr) throw Obstacle(old, "an integer of an unusual width");
    const auto opcode = operation->getOpcode();
    const bool divides_signed =
        opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
    return builder_.CreateBinOp(opcode,
                                operand(0, divides_signed || opcode == llvm::Instruction::AShr),
                                operand(1, divides_signed));
  }

  llvm::IRBuilder<> builder_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> stand_ins_;
};

}  // namespace

void promote_odd_integers(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> odd;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    for (llvm::Instruction& it : *block) {
      if (has_odd_width(&it) || llvm::any_of(it.operand_values(), has_odd_width))
        odd.push_back(&it);
    }
  }
  Promoter promoter(kernel.getContext());
  for (llvm::Instruction* old : odd) promoter.promote(*old);
  for (const llvm::Instruction* old : odd) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(old)) promoter.complete(*phi);
  }
  for (llvm::Instruction* old : odd) old->dropAllReferences();
  for (llvm::Instruction* old : odd) old->eraseFromParent();
}

}  // namespace clyoke::compiler
