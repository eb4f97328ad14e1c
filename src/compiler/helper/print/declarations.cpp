#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

/// An unsigned type with this alignment, from which drivers take that of a local argument.
std::string_view type_aligned_to(llvm::Align align) {
  constexpr std::array<std::string_view, 8> names{"uchar", "ushort", "uint",   "ulong",
                                                  "uint4", "uint8",  "uint16", "ulong16"};
  return names[std::min<std::size_t>(llvm::Log2(align), names.size() - 1)];
}

bool points_to_const(const llvm::Argument& argument) {
  const llvm::MDNode* qualifiers = argument.getParent()->getMetadata("kernel_arg_type_qual");
  if (qualifiers == nullptr || argument.getArgNo() >= qualifiers->getNumOperands()) return false;
  return llvm::cast<llvm::MDString>(qualifiers->getOperand(argument.getArgNo()))
      ->getString()
      .contains("const");
}

std::string kernel_attributes(Spelling& spelling, const llvm::Function& kernel) {
  const auto number = [](const llvm::MDNode* node, unsigned index) {
    return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(index))->getZExtValue();
  };
  std::string text;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    if (const llvm::MDNode* size = kernel.getMetadata(name)) {
      text += fmt::format("__attribute__(({}({}, {}, {})))\n", name, number(size, 0),
                          number(size, 1), number(size, 2));
    }
  }
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint")) {
    const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint->getOperand(0))->getType();
    text += fmt::format("__attribute__((vec_type_hint({})))\n", spelling.type(type));
  }
  return text;
}

/// Every variable is a flat array. This is its element: that of the source, or else a word.
llvm::Type* element_of(llvm::Type* type, const llvm::DataLayout& layout, bool must_be_word) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  if (!must_be_word && is_native(type) && lanes_of(type) != 3) return type;
  const llvm::Align align = std::min(layout.getABITypeAlign(type->getScalarType()), llvm::Align(8));
  return llvm::Type::getIntNTy(type->getContext(), static_cast<unsigned>(8 * align.value()));
}

std::uint64_t element_count(llvm::Type* type, llvm::Type* element, const llvm::DataLayout& layout) {
  return std::max<std::uint64_t>(layout.getTypeAllocSize(type) / layout.getTypeAllocSize(element),
                                 1);
}

std::string table_contents(Spelling& spelling, llvm::Constant& table, llvm::Type* word,
                           const llvm::DataLayout& layout) {
  if (table.isNullValue()) return "0";
  std::string text;
  for (std::uint64_t index = 0; index < element_count(table.getType(), word, layout); ++index) {
    const llvm::APInt offset(64, index * layout.getTypeAllocSize(word));
    const llvm::Constant* element = llvm::ConstantFoldLoadFromConst(&table, word, offset, layout);
    if (element == nullptr) throw Unprintable("a table of this kind");
    text += spelling.value(element) + (index % 8 == 7 ? ",\n" : ", ");
  }
  return text;
}

}  // namespace

std::string parameter_type(Spelling& spelling, const llvm::Argument& argument) {
  const llvm::Align align =
      argument.getType()->isPointerTy() ? argument.getParamAlign().valueOrOne() : llvm::Align();
  if (llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : nullptr) {
    return spelling.block_type(argument.getParent()->getDataLayout().getTypeAllocSize(type), align);
  }
  if (!argument.getType()->isPointerTy()) return spelling.type(argument.getType());
  return fmt::format("{} {}{}*{}", space_name(argument.getType()->getPointerAddressSpace()),
                     points_to_const(argument) ? "const " : "", type_aligned_to(align),
                     argument.hasNoAliasAttr() ? " restrict" : "");
}

std::string print_parameter(Spelling& spelling, const llvm::Argument& argument) {
  return parameter_type(spelling, argument) + " " + spelling.value(&argument);
}

std::string print_head(Spelling& spelling, const llvm::Function& kernel, const std::string& name,
                       llvm::ArrayRef<const llvm::Argument*> arguments) {
  std::vector<std::string> parameters;
  for (const llvm::Argument* argument : arguments) {
    parameters.push_back(print_parameter(spelling, *argument));
  }
  return fmt::format("{}kernel void {}({})", kernel_attributes(spelling, kernel), name,
                     fmt::join(parameters, ", "));
}

std::string print_declaration(Spelling& spelling, const llvm::AllocaInst& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  llvm::Type* element = element_of(variable.getAllocatedType(), layout, false);
  return fmt::format("{} {}[{}] __attribute__((aligned({})));\n", spelling.type(element),
                     spelling.value(&variable),
                     element_count(variable.getAllocatedType(), element, layout),
                     variable.getAlign().value());
}

std::string print_declaration(Spelling& spelling, llvm::GlobalVariable& variable) {
  const llvm::DataLayout& layout = variable.getDataLayout();
  const bool is_table = variable.getAddressSpace() == constant_space;
  llvm::Type* element = element_of(variable.getValueType(), layout, is_table);
  // A GPU can then read four neighbours in local memory at once.
  const llvm::Align align =
      std::max(variable.getPointerAlignment(layout), llvm::Align(is_table ? 1 : 16));
  const std::string text = fmt::format(
      "{} {} {}[{}] __attribute__((aligned({})))", space_name(variable.getAddressSpace()),
      spelling.type(element), spelling.value(&variable),
      element_count(variable.getValueType(), element, layout), align.value());
  if (!is_table) return text + ";\n";
  return fmt::format("{} = {{\n{}}};\n", text,
                     table_contents(spelling, *variable.getInitializer(), element, layout));
}

}  // namespace clyoke::compiler
