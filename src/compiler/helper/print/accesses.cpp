#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

/// Whether the source itself accessed this memory as `type`, so that the driver may rely on that.
bool has_source_type(Spelling& spelling, const llvm::Instruction& access, const llvm::Type* type) {
  const llvm::MDNode* tag = access.getMetadata(llvm::LLVMContext::MD_tbaa);
  if (tag == nullptr) return false;
  const auto* accessed = llvm::cast<llvm::MDNode>(tag->getOperand(1));
  const auto* name = llvm::dyn_cast<llvm::MDString>(accessed->getOperand(0));
  return name != nullptr && name->getString() == spelling.signed_type(type);
}

/// What a load or a store accesses, or one lane of it, as an lvalue.
std::string accessed_place(Spelling& spelling, const llvm::Instruction& access,
                           llvm::Value* address, llvm::Type* type, std::uint64_t skip) {
  if (!is_native(type) || access.isAtomic()) throw Unprintable("an access of this kind");
  const llvm::Align natural = access.getDataLayout().getABITypeAlign(type);
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access);
  const llvm::Align known = llvm::commonAlignment(
      load != nullptr ? load->getAlign() : llvm::cast<llvm::StoreInst>(access).getAlign(), skip);
  const bool is_plain =
      type->isIntegerTy(8) || (known >= natural && has_source_type(spelling, access, type));
  const std::string name =
      is_plain ? spelling.type(type) : spelling.aliasing_type(type, std::min(known, natural));
  return "*" + spelling.pointer(address, (access.isVolatile() ? "volatile " : "") + name, skip);
}

std::string print_transfer(Spelling& spelling, const llvm::Instruction& access) {
  const bool is_load = llvm::isa<llvm::LoadInst>(access);
  llvm::Value* address = access.getOperand(is_load ? 0 : 1);
  const llvm::Value* value = is_load ? &access : access.getOperand(0);
  const auto assign = [&](llvm::Type* type, std::uint64_t skip, const std::string& variable) {
    const std::string place = accessed_place(spelling, access, address, type, skip);
    return is_load ? fmt::format("{} = {};", variable, place)
                   : fmt::format("{} = {};", place, variable);
  };
  llvm::Type* type = value->getType();
  if (lanes_of(type) != 3) return assign(type, 0, spelling.value(value));

  // OpenCL C would touch a fourth lane.
  std::string text;
  for (std::uint64_t lane = 0; lane < 3; ++lane) {
    text += assign(type->getScalarType(), lane * type->getScalarSizeInBits() / 8,
                   fmt::format("{}.s{}", spelling.value(value), lane));
  }
  return text;
}

/// A copy is the assignment of a struct, which gives the driver a memcpy again.
std::string print_block_operation(Spelling& spelling, const llvm::MemIntrinsic& operation) {
  const auto bytes = llvm::cast<llvm::ConstantInt>(operation.getLength())->getZExtValue();
  llvm::Align align = llvm::commonAlignment(operation.getDestAlign().valueOrOne(), bytes);
  const std::string qualifier = operation.isVolatile() ? "volatile " : "";
  if (const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&operation)) {
    align = std::min(align, copy->getSourceAlign().valueOrOne());
    const std::string type = qualifier + spelling.block_type(bytes, align);
    return fmt::format("*{} = *{};", spelling.pointer(copy->getRawDest(), type),
                       spelling.pointer(copy->getRawSource(), type));
  }
  align = std::min(align, llvm::Align(4));
  const auto* word =
      llvm::Type::getIntNTy(operation.getContext(), static_cast<unsigned>(8 * align.value()));
  return fmt::format(
      "for (uint k = 0; k < {}u; ++k) ({})[k] = {} * 0x01010101u;", bytes / align.value(),
      spelling.pointer(operation.getRawDest(), qualifier + spelling.aliasing_type(word, align)),
      spelling.value(operation.getArgOperand(1)));
}

}  // namespace

std::string print_access(Spelling& spelling, const llvm::Instruction& instruction) {
  if (const auto* operation = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    return print_block_operation(spelling, *operation);
  }
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
    return print_transfer(spelling, instruction);
  }
  return print_atomic(spelling, instruction);
}

}  // namespace clyoke::compiler
