// Before: built-in functions read and write through pointers: vload4(i, p), sincos(x, p),
//         vstore_half(v, i, p), async_work_group_copy(to, from, n, event)
// After:  loads and stores do. A function that also computes works on a private temporary.

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

#include <string>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

llvm::Type* with_lanes_of(llvm::Type* element, llvm::Type* shape) {
  auto* vector = llvm::dyn_cast<llvm::VectorType>(shape);
  return vector != nullptr ? llvm::VectorType::get(element, vector) : element;
}

/// Points the call's last argument at a new private variable.
llvm::Value* redirect_to_temporary(llvm::CallInst& call, llvm::Type* type) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* temporary = emit_temporary(builder, type);
  const llvm::Function& old = *call.getCalledFunction();
  llvm::SmallVector<llvm::Type*> parameters(old.getFunctionType()->params());
  parameters.back() = temporary->getType();
  std::string name = old.getName().str();
  if (const auto space = name.find("U3AS"); space != std::string::npos) name.erase(space, 5);

  llvm::FunctionCallee callee = call.getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(call.getType(), parameters, false), old.getAttributes());
  llvm::cast<llvm::Function>(callee.getCallee())->setCallingConv(old.getCallingConv());
  call.setCalledFunction(callee);
  call.setArgOperand(call.arg_size() - 1, temporary);
  return temporary;
}

/// Copies what the call leaves in its temporary.
void store_after(llvm::CallInst& call, llvm::Type* type, llvm::Value* target, llvm::Align align) {
  llvm::Value* temporary = redirect_to_temporary(call, type);
  llvm::IRBuilder<> builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  builder.CreateAlignedStore(builder.CreateLoad(type, temporary), target, align);
}

/// vloadN, vstoreN and their forms for halves. All end in an index and a pointer.
void lower_vector_transfer(llvm::CallInst& call, llvm::StringRef name) {
  llvm::IRBuilder<> builder(&call);
  const bool is_load = name.starts_with("vload");
  const bool converts = name.contains("_half");
  llvm::Type* type = is_load ? call.getType() : call.getArgOperand(0)->getType();
  if (converts) type = with_lanes_of(builder.getInt16Ty(), type);

  const llvm::DataLayout& layout = call.getDataLayout();
  const bool is_aligned = name.contains("a_half");
  const llvm::Align align = layout.getABITypeAlign(is_aligned ? type : type->getScalarType());
  const auto stride = llvm::alignTo(layout.getTypeStoreSize(type).getFixedValue(), align);
  llvm::Use& index = call.getArgOperandUse(call.arg_size() - 2);
  llvm::Value* address =
      builder.CreateInBoundsPtrAdd(call.getArgOperand(call.arg_size() - 1),
                                   builder.CreateNSWMul(index, builder.getInt64(stride)));
  index.set(builder.getInt64(0));

  if (is_load) {
    llvm::Value* loaded = builder.CreateAlignedLoad(type, address, align);
    if (converts) {
      builder.CreateStore(loaded, redirect_to_temporary(call, type));
    } else {
      replace_and_erase(call, loaded);
    }
  } else if (converts) {
    store_after(call, type, address, align);
  } else {
    builder.CreateAlignedStore(call.getArgOperand(0), address, align);
    call.eraseFromParent();
  }
}

void lower_second_result(llvm::CallInst& call, llvm::Type* element) {
  llvm::Type* type = with_lanes_of(element, call.getType());
  store_after(call, type, call.getArgOperand(call.arg_size() - 1),
              call.getDataLayout().getABITypeAlign(type));
}

/// The size of what a pointer such as "float4*" points at.
unsigned pointee_bytes(llvm::StringRef type) {
  type.consume_front("u");
  unsigned bytes = 4;
  if (type.starts_with("char")) bytes = 1;
  if (type.starts_with("short") || type.starts_with("half")) bytes = 2;
  if (type.starts_with("long") || type.starts_with("double")) bytes = 8;
  unsigned lanes = 1;
  type = type.drop_until(llvm::isDigit);
  if (!type.empty()) type.consumeInteger(10, lanes);
  return bytes * (lanes == 3 ? 4 : lanes);
}

/// The work-items of the group take turns at the elements. Waiting for the copy is a barrier.
void lower_group_copy(llvm::CallInst& call, const BuiltIn& built_in) {
  llvm::IRBuilder<> builder(&call);
  const unsigned bytes = pointee_bytes(built_in.parameter_types.front());
  const bool is_strided = built_in.name == "async_work_group_strided_copy";
  const auto element = [&](llvm::Value* pointer, llvm::Value* index) {
    if (is_strided && pointer->getType()->getPointerAddressSpace() == global_space) {
      index = builder.CreateMul(index, call.getArgOperand(3));
    }
    return builder.CreateInBoundsPtrAdd(pointer,
                                        builder.CreateNSWMul(index, builder.getInt64(bytes)));
  };
  llvm::Value* first = emit_local_linear_id(builder);
  emit_loop(builder, first, call.getArgOperand(2), emit_group_size(builder),
            [&](llvm::Value* index) {
              llvm::Value* target = element(call.getArgOperand(0), index);
              llvm::Value* source = element(call.getArgOperand(1), index);
              builder.CreateMemCpy(target, llvm::Align(bytes), source, llvm::Align(bytes), bytes);
            });
  replace_and_erase(call, llvm::PoisonValue::get(call.getType()));
}

void lower_transfer(llvm::CallInst& call, const BuiltIn& built_in) {
  const llvm::StringRef name = built_in.name;
  llvm::IRBuilder<> builder(&call);
  if (name.starts_with("vload") || name.starts_with("vstore")) {
    lower_vector_transfer(call, name);
  } else if (name == "sincos" || name == "fract" || name == "modf") {
    lower_second_result(call, call.getType()->getScalarType());
  } else if (name == "frexp" || name == "remquo" || name == "lgamma_r") {
    lower_second_result(call, builder.getInt32Ty());
  } else if (name == "async_work_group_copy" || name == "async_work_group_strided_copy") {
    lower_group_copy(call, built_in);
  } else if (name == "wait_group_events") {
    emit_fence(builder, "barrier");
    call.eraseFromParent();
  } else if (name == "prefetch") {
    call.eraseFromParent();
  }
}

bool is_event(const llvm::Type* type) {
  return type->isTargetExtTy() && type->getTargetExtName() == "spirv.Event";
}

}  // namespace

void lower_transfers(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (const auto built_in = built_in_of(*call)) lower_transfer(*call, *built_in);
  }
  for (llvm::StoreInst* store : all_of_kind<llvm::StoreInst>(kernel)) {
    if (is_event(store->getValueOperand()->getType())) store->eraseFromParent();
  }
}

}  // namespace clyoke::compiler
