// Finds a kernel's accesses, and the names and lines that the source has for them.

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

/// Looks through typedefs and qualifiers.
const llvm::DIType* underlying_type(const llvm::DIType* type) {
  while (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
    if (derived->getTag() == llvm::dwarf::DW_TAG_pointer_type) break;
    type = derived->getBaseType();
  }
  return type;
}

/// IR has no types for what pointers point at, but debug information does.
std::uint64_t element_bytes_of(const llvm::Argument& argument) {
  const llvm::Attribute stated = argument.getParent()->getAttributes().getParamAttr(
      argument.getArgNo(), element_bytes_attribute);
  if (stated.isValid()) return std::max(std::stoul(stated.getValueAsString().str()), 1UL);
  const llvm::DISubprogram* function = argument.getParent()->getSubprogram();
  if (function == nullptr) return 1;
  const llvm::DITypeRefArray types = function->getType()->getTypeArray();
  if (argument.getArgNo() + 1 >= types.size()) return 1;
  const auto* pointer =
      llvm::dyn_cast_or_null<llvm::DIDerivedType>(underlying_type(types[argument.getArgNo() + 1]));
  const llvm::DIType* element =
      pointer != nullptr ? underlying_type(pointer->getBaseType()) : nullptr;
  return element != nullptr ? std::max<std::uint64_t>(element->getSizeInBits() / 8, 1) : 1;
}

/// Clang puts the function's name before that of a static variable, and passes add suffixes.
std::string source_name(const llvm::Value& object) {
  if (!llvm::isa<llvm::GlobalVariable>(object)) return object.getName().split('.').first.str();
  llvm::StringRef name;
  for (const llvm::StringRef part : llvm::split(object.getName(), '.')) {
    if (!part.empty() && !llvm::isDigit(part.front())) name = part;
  }
  return name.str();
}

const llvm::DataLayout& layout_around(const llvm::Value& object) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&object)) {
    return argument->getParent()->getDataLayout();
  }
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&object)) {
    return variable->getDataLayout();
  }
  return llvm::cast<llvm::GlobalVariable>(object).getDataLayout();
}

/// The innermost place in the user's own files.
const llvm::DILocation* user_location(const llvm::Instruction& instruction) {
  const llvm::DILocation* location = instruction.getDebugLoc().get();
  while (location != nullptr &&
         (location->getLine() == 0 || is_own_header(location->getFilename()))) {
    location = location->getInlinedAt();
  }
  return location;
}

}  // namespace

bool is_own_header(llvm::StringRef file) {
  return file.starts_with("cl_kernels/include/clyoke/") || file.starts_with("/<");
}

std::vector<AccessSite> access_sites(llvm::Function& kernel) {
  std::vector<AccessSite> sites;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto add = [&](unsigned operand, std::uint64_t bytes) {
      const Address address = address_of(instruction.getOperand(operand));
      sites.push_back({&instruction, operand, address.object, address.offset, bytes});
    };
    const auto size_of = [&](const llvm::Value* value) {
      return kernel.getDataLayout().getTypeStoreSize(value->getType()).getFixedValue();
    };
    if (llvm::isa<llvm::LoadInst>(instruction)) {
      add(0, size_of(&instruction));
    } else if (llvm::isa<llvm::StoreInst>(instruction)) {
      add(1, size_of(instruction.getOperand(0)));
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      add(0, size_of(instruction.getOperand(1)));
    } else if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      const auto bytes = llvm::cast<llvm::ConstantInt>(block->getLength())->getZExtValue();
      if (llvm::isa<llvm::MemCpyInst>(block)) add(1, bytes);
      add(0, bytes);
    }
  }
  return sites;
}

MemoryObject describe_object(const llvm::Value& object) {
  MemoryObject description;
  description.name = is_temporary(object) ? "a temporary" : source_name(object);
  llvm::Type* type = declared_type(object);
  if (type == nullptr) {
    const auto& argument = llvm::cast<llvm::Argument>(object);
    description.argument = argument.getArgNo();
    description.element_bytes = element_bytes_of(argument);
    return description;
  }
  const llvm::DataLayout& layout = layout_around(object);
  description.bytes = layout.getTypeAllocSize(type);
  while (type->isArrayTy()) type = type->getArrayElementType();
  description.element_bytes = std::max<std::uint64_t>(layout.getTypeAllocSize(type), 1);
  return description;
}

SourceLine place_of(const llvm::Instruction& instruction) {
  // What a pass has made or merged has no line, and goes by its neighbours.
  const llvm::DILocation* location = nullptr;
  for (const auto* next = &instruction; next != nullptr && location == nullptr;
       next = next->getNextNode()) {
    location = user_location(*next);
  }
  if (location != nullptr) return {location->getFilename().str(), location->getLine()};
  const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram();
  if (function == nullptr) return {};
  return {function->getFilename().str(), function->getLine()};
}

}  // namespace clyoke::compiler
