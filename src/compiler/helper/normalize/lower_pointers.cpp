// Before: p = c ? x + i : y;  v = *p;
// After:  base = c ? 1 << 48 : 2 << 48;  offset = c ? 4 * i : 0;
//         switch (base) { case 2 << 48: v = *(y + offset); break;  default: v = *(x + offset); }
//
// A pointer becomes two integers: a base, which is the tag of its object times 2^48, and an offset
// in bytes. Where it must be one number, in memory or in a comparison, that is their sum.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <cstdint>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/points_to.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

constexpr std::uint64_t tag_unit = std::uint64_t{1} << 48;

bool is_derived_pointer(const llvm::Instruction& instruction) {
  return instruction.getType()->isPointerTy() && !llvm::isa<llvm::AllocaInst>(instruction);
}

class PointerLowering {
 public:
  explicit PointerLowering(llvm::Function& kernel)
      : kernel_(kernel), points_to_(kernel), builder_(kernel.getContext()) {}

  void run() {
    std::vector<llvm::Instruction*> pointers;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel_)) {
      for (llvm::Instruction& instruction : *block) {
        if (is_derived_pointer(instruction)) pointers.push_back(&instruction);
      }
    }
    for (llvm::Instruction* pointer : pointers) split(*pointer);
    for (llvm::Instruction* pointer : pointers) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer)) complete(*phi);
    }
    for (auto* difference : all_of_kind<llvm::BinaryOperator>(kernel_)) subtract(*difference);
    for (auto* comparison : all_of_kind<llvm::ICmpInst>(kernel_)) compare(*comparison);
    for (auto* cast : all_of_kind<llvm::PtrToIntInst>(kernel_)) {
      builder_.SetInsertPoint(cast);
      replace_and_erase(*cast,
                        builder_.CreateZExtOrTrunc(encode(cast->getOperand(0)), cast->getType()));
    }
    for (auto* store : all_of_kind<llvm::StoreInst>(kernel_)) {
      builder_.SetInsertPoint(store);
      llvm::Value* value = store->getValueOperand();
      if (value->getType()->isPointerTy()) store->setOperand(0, encode(value));
    }
    for (auto* user : all_of_kind<llvm::Instruction>(kernel_)) {
      if (!is_derived_pointer(*user)) resolve(*user, 0);
    }
    for (llvm::Instruction* pointer : pointers) {
      replace_and_erase(*pointer, llvm::PoisonValue::get(pointer->getType()));
    }
  }

 private:
  /// Handles, since one may be a load or a cast that is replaced later.
  struct Parts {
    llvm::WeakTrackingVH base;
    llvm::WeakTrackingVH offset;
  };

  llvm::ConstantInt* base_of(unsigned tag) { return builder_.getInt64(tag * tag_unit); }

  Parts parts_of(llvm::Value* pointer) {
    Parts parts = parts_.lookup(pointer);
    if (parts.offset == nullptr) parts = {base_of(0), builder_.getInt64(0)};
    const PointsTo::Tags tags = points_to_.tags_of(pointer);
    if (tags.size() == 1) parts.base = base_of(*tags.begin());
    return parts;
  }

  llvm::Value* encode(llvm::Value* pointer) {
    const Parts parts = parts_of(pointer);
    return builder_.CreateAdd(parts.base, parts.offset);
  }

  /// Rounds to the nearest base, since an offset may be negative.
  Parts decode(llvm::Value* number) {
    llvm::Value* base = builder_.CreateAnd(
        builder_.CreateAdd(number, builder_.getInt64(tag_unit / 2)), ~(tag_unit - 1));
    return {base, builder_.CreateSub(number, base)};
  }

  void split(llvm::Instruction& pointer) {
    builder_.SetInsertPoint(&pointer);
    llvm::Type* number = builder_.getInt64Ty();
    Parts parts;
    if (llvm::isa<llvm::PHINode>(pointer)) {
      parts = {builder_.CreatePHI(number, 2), builder_.CreatePHI(number, 2)};
    } else if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&pointer)) {
      const Parts first = parts_of(select->getTrueValue());
      const Parts second = parts_of(select->getFalseValue());
      parts = {builder_.CreateSelect(select->getCondition(), first.base, second.base),
               builder_.CreateSelect(select->getCondition(), first.offset, second.offset)};
    } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&pointer)) {
      parts = decode(builder_.CreateAlignedLoad(number, load->getPointerOperand(), load->getAlign(),
                                                load->isVolatile()));
    } else if (llvm::isa<llvm::IntToPtrInst>(pointer)) {
      parts = decode(builder_.CreateZExtOrTrunc(pointer.getOperand(0), number));
    } else {
      parts = parts_of(pointer.getOperand(0));
      if (llvm::isa<llvm::GetElementPtrInst>(pointer)) {
        parts.offset = builder_.CreateNSWAdd(
            parts.offset, llvm::emitGEPOffset(&builder_, kernel_.getDataLayout(), &pointer));
      }
    }
    parts_[&pointer] = parts;
  }

  void complete(llvm::PHINode& phi) {
    const Parts own = parts_.lookup(&phi);
    for (const llvm::Use& incoming : phi.incoming_values()) {
      const Parts parts = parts_of(incoming);
      llvm::cast<llvm::PHINode>(own.base)->addIncoming(parts.base, phi.getIncomingBlock(incoming));
      llvm::cast<llvm::PHINode>(own.offset)
          ->addIncoming(parts.offset, phi.getIncomingBlock(incoming));
    }
  }

  /// Within one object only the offsets matter, which keeps formulas simple.
  void subtract(llvm::BinaryOperator& difference) {
    namespace pattern = llvm::PatternMatch;
    llvm::Value* left = nullptr;
    llvm::Value* right = nullptr;
    if (!pattern::match(&difference,
                        pattern::m_Sub(pattern::m_PtrToInt(pattern::m_Value(left)),
                                       pattern::m_PtrToInt(pattern::m_Value(right))))) {
      return;
    }
    if (parts_of(left).base != parts_of(right).base || !difference.getType()->isIntegerTy(64))
      return;
    builder_.SetInsertPoint(&difference);
    replace_and_erase(difference,
                      builder_.CreateNSWSub(parts_of(left).offset, parts_of(right).offset));
  }

  void compare(llvm::ICmpInst& comparison) {
    llvm::Value* left = comparison.getOperand(0);
    llvm::Value* right = comparison.getOperand(1);
    if (!left->getType()->isPointerTy()) return;
    builder_.SetInsertPoint(&comparison);
    if (parts_of(left).base == parts_of(right).base) {
      left = parts_of(left).offset;
      right = parts_of(right).offset;
    } else {
      left = encode(left);
      right = encode(right);
    }
    replace_and_erase(comparison,
                      builder_.CreateICmp(comparison.getSignedPredicate(), left, right));
  }

  /// Gives each pointer operand, from `first` on, one object.
  void resolve(llvm::Instruction& user, unsigned first) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&user);
    const unsigned count = call != nullptr ? call->arg_size() : user.getNumOperands();
    for (unsigned index = first; index < count; ++index) {
      llvm::Value* pointer = user.getOperand(index);
      if (!pointer->getType()->isPointerTy()) continue;
      PointsTo::Tags tags = points_to_.tags_of(pointer);
      tags.erase(0);
      if (tags.empty()) throw Obstacle(user, "a pointer that points into no buffer or array");
      if (tags.size() > 1) {
        switch_on_object(user, index, tags);
        return;
      }
      set_address(user.getOperandUse(index),
                  {points_to_.object(*tags.begin()), parts_of(pointer).offset});
    }
  }

  void switch_on_object(llvm::Instruction& user, unsigned index, const PointsTo::Tags& tags) {
    const Parts parts = parts_of(user.getOperand(index));
    llvm::BasicBlock* before = user.getParent();
    llvm::BasicBlock* after = before->splitBasicBlock(&user);
    before->getTerminator()->eraseFromParent();
    llvm::PHINode* result = user.use_empty()
                                ? nullptr
                                : llvm::PHINode::Create(user.getType(), 2, "", user.getIterator());

    llvm::SwitchInst* choice = nullptr;
    std::vector<llvm::Instruction*> copies;
    for (const unsigned tag : tags) {
      auto* block = llvm::BasicBlock::Create(kernel_.getContext(), "", &kernel_, after);
      if (choice == nullptr) {
        choice = llvm::SwitchInst::Create(parts.base, block, 1, before);
        choice->setDebugLoc(user.getDebugLoc());
      } else {
        choice->addCase(base_of(tag), block);
      }
      llvm::Instruction* copy = copies.emplace_back(user.clone());
      copy->insertBefore(llvm::BranchInst::Create(after, block));
      set_address(copy->getOperandUse(index), {points_to_.object(tag), parts.offset});
      if (result != nullptr) result->addIncoming(copy, block);
    }
    replace_and_erase(user, result);
    for (llvm::Instruction* copy : copies) resolve(*copy, index + 1);
  }

  llvm::Function& kernel_;
  PointsTo points_to_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Value*, Parts> parts_;
};

/// Where its pointers were generic, they now have the address spaces of their objects.
void redeclare(llvm::MemIntrinsic& call) {
  llvm::SmallVector<llvm::Type*> types{call.getRawDest()->getType()};
  if (llvm::isa<llvm::MemTransferInst>(call)) types.push_back(call.getArgOperand(1)->getType());
  types.push_back(call.getLength()->getType());
  call.setCalledFunction(
      llvm::Intrinsic::getDeclaration(call.getModule(), call.getIntrinsicID(), types));
}

/// Of the functions that are left, only `printf` may see the source's own pointers.
void require_known_calls(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (llvm::isa<llvm::MemIntrinsic>(call) || call->isInlineAsm()) continue;
    const auto built_in = built_in_of(*call);
    if (built_in && built_in->name == "printf") continue;
    const bool is_known = built_in || llvm::isa<llvm::IntrinsicInst>(call);
    const bool is_opaque = llvm::any_of(call->args(), [](const llvm::Value* argument) {
      if (!argument->getType()->isPointerTy()) return argument->getType()->isTargetExtTy();
      return !is_temporary(*argument);
    });
    if (!is_known || is_opaque) {
      throw Obstacle(*call, "a call of " + (built_in ? built_in->name
                                                     : call->getCalledFunction()->getName().str()));
    }
  }
}

}  // namespace

void lower_pointers(llvm::Function& kernel) {
  require_known_calls(kernel);
  expand_constant_expressions(kernel);
  PointerLowering(kernel).run();
  for (llvm::MemIntrinsic* call : all_of_kind<llvm::MemIntrinsic>(kernel)) redeclare(*call);
}

}  // namespace clyoke::compiler
