#include "compiler/helper/normalize/ir.h"

#include <fmt/format.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace clyoke::compiler {
namespace {

constexpr llvm::StringLiteral temporary_mark = "clyoke.temporary";

/// Calls a built-in function that takes one uint.
llvm::CallInst* call_with_uint(llvm::IRBuilder<>& builder, std::string_view name,
                               llvm::Type* result, llvm::Value* argument) {
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      fmt::format("_Z{}{}j", name.size(), name), result, builder.getInt32Ty());
  llvm::cast<llvm::Function>(callee.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  llvm::CallInst* call = builder.CreateCall(callee, argument);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

}  // namespace

llvm::Instruction* start_of(llvm::Function& kernel) {
  return &*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

bool any_uses_argument(llvm::ArrayRef<llvm::Function*> kernels, unsigned index) {
  return llvm::any_of(
      kernels, [index](const llvm::Function* it) { return !it->getArg(index)->use_empty(); });
}

llvm::Function& with_parameters(llvm::Function& original, llvm::ArrayRef<llvm::Type*> types) {
  llvm::Function& made =
      *llvm::Function::Create(llvm::FunctionType::get(original.getReturnType(), types, false),
                              original.getLinkage(), "", original.getParent());
  made.takeName(&original);
  made.copyAttributesFrom(&original);
  made.copyMetadata(&original, 0);
  made.setIsNewDbgInfoFormat(original.IsNewDbgInfoFormat);
  made.splice(made.end(), &original);
  return made;
}

void replace_and_erase(llvm::Instruction& old, llvm::Value* replacement) {
  if (!old.use_empty()) old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

void expand_constant_expressions(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> pending = all_of_kind<llvm::Instruction>(kernel);
  while (!pending.empty()) {
    llvm::Instruction* user = pending.back();
    pending.pop_back();
    for (llvm::Use& operand : user->operands()) {
      auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(operand);
      if (expression == nullptr) continue;
      llvm::Instruction* expanded = expression->getAsInstruction();
      expanded->setDebugLoc(user->getDebugLoc());
      pending.push_back(expanded);
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) {
        expanded->insertBefore(phi->getIncomingBlock(operand)->getTerminator());
        phi->setIncomingValueForBlock(phi->getIncomingBlock(operand), expanded);
      } else {
        expanded->insertBefore(user);
        operand.set(expanded);
      }
    }
  }
}

llvm::Value* emit_query(llvm::IRBuilder<>& builder, std::string_view name, unsigned dimension) {
  llvm::CallInst* call =
      call_with_uint(builder, name, builder.getInt64Ty(), builder.getInt32(dimension));
  llvm::Function& query = *call->getCalledFunction();
  query.setDoesNotAccessMemory();
  query.setDoesNotThrow();
  query.setWillReturn();
  return call;
}

llvm::Value* emit_local_linear_id(llvm::IRBuilder<>& builder) {
  llvm::Value* id = emit_query(builder, "get_local_id", 2);
  for (const unsigned dimension : {1U, 0U}) {
    id = builder.CreateMul(id, emit_query(builder, "get_local_size", dimension));
    id = builder.CreateAdd(id, emit_query(builder, "get_local_id", dimension));
  }
  return id;
}

llvm::Value* emit_group_size(llvm::IRBuilder<>& builder) {
  llvm::Value* size = emit_query(builder, "get_local_size", 0);
  for (const unsigned dimension : {1U, 2U}) {
    size = builder.CreateMul(size, emit_query(builder, "get_local_size", dimension));
  }
  return size;
}

void emit_fence(llvm::IRBuilder<>& builder, std::string_view name, llvm::Value* flags) {
  constexpr unsigned local_and_global = 3;
  if (flags == nullptr) flags = builder.getInt32(local_and_global);
  call_with_uint(builder, name, builder.getVoidTy(), flags)->setConvergent();
}

bool is_call_of(const llvm::Instruction& instruction, std::string_view built_in) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  // Demangling takes long.
  if (call == nullptr || !call->getCalledOperand()->getName().contains(built_in)) return false;
  const auto called = built_in_of(*call);
  return called && called->name == built_in;
}

bool is_query(const llvm::Instruction& instruction, std::string_view name, unsigned dimension) {
  return is_call_of(instruction, name) &&
         llvm::cast<llvm::ConstantInt>(instruction.getOperand(0))->equalsInt(dimension);
}

bool is_barrier(const llvm::Instruction& instruction) {
  return is_call_of(instruction, "barrier");
}

bool has_barrier(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, is_barrier);
  });
}

void emit_loop(llvm::IRBuilder<>& builder, llvm::Value* begin, llvm::Value* end, llvm::Value* step,
               llvm::function_ref<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(builder.GetInsertPoint());
  auto* header = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  auto* inside = llvm::BasicBlock::Create(builder.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, header);

  builder.SetInsertPoint(header);
  llvm::PHINode* index = builder.CreatePHI(begin->getType(), 2);
  builder.CreateCondBr(builder.CreateICmpULT(index, end), inside, after);

  builder.SetInsertPoint(inside);
  body(index);
  index->addIncoming(begin, before);
  index->addIncoming(builder.CreateAdd(index, step), inside);
  builder.CreateBr(header);
  builder.SetInsertPoint(&after->front());
}

void keep_rolled(llvm::Instruction& back_edge) {
  llvm::LLVMContext& context = back_edge.getContext();
  llvm::Metadata* hint =
      llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.disable_nonforced"));
  llvm::MDNode* loop = llvm::MDNode::getDistinct(context, {nullptr, hint});
  loop->replaceOperandWith(0, loop);
  back_edge.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

llvm::AllocaInst* emit_temporary(llvm::IRBuilder<>& builder, llvm::Type* type) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst* temporary = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  temporary->setMetadata(temporary_mark, llvm::MDNode::get(builder.getContext(), {}));
  return temporary;
}

bool is_temporary(const llvm::Value& value) {
  const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&value);
  return variable != nullptr && variable->hasMetadata(temporary_mark);
}

Address address_of(llvm::Value* pointer) {
  if (auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    return {step->getPointerOperand(), step->getOperand(1)};
  }
  return {pointer, llvm::ConstantInt::get(llvm::Type::getInt64Ty(pointer->getContext()), 0)};
}

void set_address(llvm::Use& operand, const Address& address) {
  auto* user = llvm::cast<llvm::Instruction>(operand.getUser());
  // Not `inbounds`, which would let LLVM assume what a check is there to find out.
  auto* step =
      llvm::GetElementPtrInst::Create(llvm::Type::getInt8Ty(user->getContext()), address.object,
                                      address.offset, "", user->getIterator());
  step->setDebugLoc(user->getDebugLoc());
  operand.set(step);
}

void separate_addresses(llvm::Function& kernel) {
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(kernel)) {
    for (llvm::Use& operand : user->operands()) {
      if (llvm::isa<llvm::GetElementPtrInst>(operand)) set_address(operand, address_of(operand));
    }
  }
  for (auto* address : all_of_kind<llvm::GetElementPtrInst>(kernel)) {
    if (address->use_empty()) address->eraseFromParent();
  }
}

llvm::MapVector<llvm::AllocaInst*, std::vector<llvm::Use*>> uses_of_private_arrays(
    llvm::Function& kernel) {
  llvm::MapVector<llvm::AllocaInst*, std::vector<llvm::Use*>> uses;
  for (llvm::Instruction& user : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::GetElementPtrInst>(user)) continue;
    for (llvm::Use& operand : user.operands()) {
      if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(address_of(operand).object))
        uses[array].push_back(&operand);
    }
  }
  return uses;
}

std::uint64_t repeat_array(llvm::AllocaInst& array, std::uint64_t count) {
  const std::uint64_t one = array.getDataLayout().getTypeAllocSize(array.getAllocatedType());
  const std::uint64_t padded = llvm::alignTo(one, array.getAlign());
  llvm::Type* copy = padded == one
                         ? array.getAllocatedType()
                         : llvm::ArrayType::get(llvm::Type::getInt8Ty(array.getContext()), padded);
  array.setAllocatedType(llvm::ArrayType::get(copy, count));
  return padded;
}

llvm::Type* declared_type(const llvm::Value& object) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&object)) {
    return argument->getParamByValType();
  }
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&object)) {
    return variable->getAllocatedType();
  }
  return llvm::cast<llvm::GlobalVariable>(object).getValueType();
}

}  // namespace clyoke::compiler
