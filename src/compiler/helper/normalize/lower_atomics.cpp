// Before: atomic_inc(p), atom_max(p, v), atomic_fetch_add(p, v), atomic_add_float(p, v)
// After:  atomicrmw, cmpxchg, or a volatile load or store. All are relaxed, as in OpenCL 1.2, so a
//         stronger order becomes a fence on each side.

#include <llvm/ADT/StringSwitch.h>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

using Rmw = llvm::AtomicRMWInst;
constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;

Rmw::BinOp rmw_operation(llvm::StringRef name, bool is_unsigned) {
  return llvm::StringSwitch<Rmw::BinOp>(name)
      .Cases("add", "inc", Rmw::Add)
      .Cases("sub", "dec", Rmw::Sub)
      .Cases("xchg", "exchange", Rmw::Xchg)
      .Case("min", is_unsigned ? Rmw::UMin : Rmw::Min)
      .Case("max", is_unsigned ? Rmw::UMax : Rmw::Max)
      .Case("and", Rmw::And)
      .Case("or", Rmw::Or)
      .Case("xor", Rmw::Xor)
      .Case("inc_wrap", Rmw::UIncWrap)
      .Case("dec_wrap", Rmw::UDecWrap)
      .Default(Rmw::BAD_BINOP);
}

llvm::Value* as_integer(llvm::IRBuilder<>& builder, llvm::Value* value) {
  return builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getScalarSizeInBits()));
}

llvm::Value* compare_and_swap(llvm::IRBuilder<>& builder, llvm::Value* pointer,
                              llvm::Value* expected, llvm::Value* desired) {
  return builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(pointer, expected, desired, {}, relaxed, relaxed), 0);
}

/// C11's form, which takes the expected value by address and updates it.
llvm::Value* compare_exchange(llvm::IRBuilder<>& builder, llvm::CallInst& call) {
  llvm::Value* desired = as_integer(builder, call.getArgOperand(2));
  llvm::Value* expected = builder.CreateLoad(desired->getType(), call.getArgOperand(1));
  llvm::Value* old = compare_and_swap(builder, call.getArgOperand(0), expected, desired);
  builder.CreateStore(old, call.getArgOperand(1));
  return builder.CreateICmpEQ(old, expected);
}

/// Null if the normal form has no such operation.
llvm::Value* emit_atomic(llvm::CallInst& call, llvm::StringRef name, bool is_unsigned) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* pointer = call.getArgOperand(0);
  llvm::Type* type = call.getType();
  if (name == "load") return builder.CreateLoad(type, pointer, true);
  if (name == "store" || name == "init") {
    return builder.CreateStore(call.getArgOperand(1), pointer, true);
  }
  if (name == "flag_clear") return builder.CreateStore(builder.getInt32(0), pointer, true);
  if (name == "flag_test_and_set") {
    return builder.CreateIsNotNull(
        builder.CreateAtomicRMW(Rmw::Xchg, pointer, builder.getInt32(1), {}, relaxed));
  }
  if (name == "cmpxchg") {
    return compare_and_swap(builder, pointer, call.getArgOperand(1), call.getArgOperand(2));
  }
  if (name.starts_with("compare_exchange")) return compare_exchange(builder, call);
  if (name.starts_with("add") && (type->isFloatTy() || type->isDoubleTy())) {
    return builder.CreateAtomicRMW(Rmw::FAdd, pointer, call.getArgOperand(1), {}, relaxed);
  }

  const Rmw::BinOp operation = rmw_operation(name, is_unsigned);
  if (operation == Rmw::BAD_BINOP || (operation != Rmw::Xchg && !type->isIntegerTy())) {
    return nullptr;
  }
  llvm::Value* operand = call.arg_size() == 1 ? llvm::ConstantInt::get(type, 1)
                                              : as_integer(builder, call.getArgOperand(1));
  return builder.CreateBitCast(builder.CreateAtomicRMW(operation, pointer, operand, {}, relaxed),
                               type);
}

bool is_relaxed(const llvm::CallInst& call, const BuiltIn& built_in) {
  for (unsigned index = 0; index < built_in.parameter_types.size(); ++index) {
    if (built_in.parameter_types[index] != "memory_order") continue;
    const auto* order = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
    return order != nullptr && order->isZero();
  }
  return !built_in.parameter_types.front().starts_with("atomic_") || built_in.name == "atomic_init";
}

}  // namespace

void lower_atomics(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const auto built_in = built_in_of(*call);
    if (!built_in || built_in->parameter_types.empty()) continue;
    llvm::StringRef name = built_in->name;
    if (!name.consume_front("atomic_") && !name.consume_front("atom_")) continue;
    name.consume_front("fetch_");
    name.consume_back("_explicit");
    llvm::StringRef type = built_in->parameter_types.front();
    type.consume_front("atomic_");

    llvm::IRBuilder<> builder(call);
    const bool needs_fences = !is_relaxed(*call, *built_in);
    if (needs_fences) emit_fence(builder, "mem_fence");
    llvm::Value* result = emit_atomic(*call, name, type.starts_with("u"));
    if (needs_fences) emit_fence(builder, "mem_fence");
    if (result != nullptr) replace_and_erase(*call, result);
  }
}

}  // namespace clyoke::compiler
