#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/helper/print/statements.h"

namespace clyoke::compiler {
namespace {

using Opcode = llvm::Instruction;
using Predicate = llvm::CmpInst::Predicate;

std::string_view operator_symbol(unsigned opcode) {
  switch (opcode) {
    case Opcode::Add:
    case Opcode::FAdd:
      return "+";
    case Opcode::Sub:
    case Opcode::FSub:
      return "-";
    case Opcode::Mul:
    case Opcode::FMul:
      return "*";
    case Opcode::UDiv:
    case Opcode::SDiv:
    case Opcode::FDiv:
      return "/";
    case Opcode::URem:
    case Opcode::SRem:
      return "%";
    case Opcode::Shl:
      return "<<";
    case Opcode::LShr:
    case Opcode::AShr:
      return ">>";
    case Opcode::And:
      return "&";
    case Opcode::Or:
      return "|";
    case Opcode::Xor:
      return "^";
    default:
      throw Unprintable(std::string("the operation ") + Opcode::getOpcodeName(opcode));
  }
}

/// Signed arithmetic tells the driver that it does not overflow, as the source did.
bool needs_signs(const llvm::BinaryOperator& operation) {
  switch (operation.getOpcode()) {
    case Opcode::SDiv:
    case Opcode::SRem:
    case Opcode::AShr:
      return true;
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
      return operation.hasNoSignedWrap() && is_native(operation.getType());
    default:
      return false;
  }
}

/// Each operation is a statement of its own, so no driver that follows the source contracts two.
std::string binary_expression(Spelling& spelling, const llvm::BinaryOperator& operation) {
  const llvm::Type* type = operation.getType();
  const llvm::Value* left = operation.getOperand(0);
  const llvm::Value* right = operation.getOperand(1);
  const std::string_view symbol = operator_symbol(operation.getOpcode());
  if (type->isFPOrFPVectorTy() || operation.isBitwiseLogicOp()) {
    return fmt::format("{} {} {}", spelling.value(left), symbol, spelling.value(right));
  }
  if (type->isVectorTy() && !is_native(type)) throw Unprintable("arithmetic on truth values");
  if (needs_signs(operation)) {
    return spelling.wrapped(
        type, fmt::format("{} {} {}", spelling.as_signed(left), symbol, spelling.as_signed(right)));
  }
  // C would promote a narrow operand to `int`, which can overflow.
  const bool is_narrow = type->isIntegerTy(8) || type->isIntegerTy(16);
  return spelling.wrapped(
      type, fmt::format("{}{} {} {}", is_narrow ? "(uint)" : "", spelling.as_unsigned(left), symbol,
                        spelling.as_unsigned(right)));
}

std::string real_comparison(Predicate predicate, const std::string& a, const std::string& b) {
  switch (predicate) {
    case Predicate::FCMP_OEQ:
      return fmt::format("{} == {}", a, b);
    case Predicate::FCMP_OGT:
      return fmt::format("{} > {}", a, b);
    case Predicate::FCMP_OGE:
      return fmt::format("{} >= {}", a, b);
    case Predicate::FCMP_OLT:
      return fmt::format("{} < {}", a, b);
    case Predicate::FCMP_OLE:
      return fmt::format("{} <= {}", a, b);
    case Predicate::FCMP_ONE:
      return fmt::format("({0} < {1}) | ({0} > {1})", a, b);
    case Predicate::FCMP_ORD:
      return fmt::format("({0} == {0}) & ({1} == {1})", a, b);
    case Predicate::FCMP_FALSE:
      return fmt::format("{0} < {0}", a);
    default:
      return fmt::format("!({})",
                         real_comparison(llvm::CmpInst::getInversePredicate(predicate), a, b));
  }
}

std::string_view integer_relation(Predicate predicate) {
  if (llvm::ICmpInst::isLT(predicate)) return "<";
  if (llvm::ICmpInst::isLE(predicate)) return "<=";
  if (llvm::ICmpInst::isGT(predicate)) return ">";
  if (llvm::ICmpInst::isGE(predicate)) return ">=";
  return predicate == Predicate::ICMP_EQ ? "==" : "!=";
}

std::string comparison_expression(Spelling& spelling, const llvm::CmpInst& comparison) {
  const auto operand = [&](unsigned index) {
    const llvm::Value* value = comparison.getOperand(index);
    return comparison.isSigned() ? spelling.as_signed(value) : spelling.value(value);
  };
  std::string text = comparison.isFPPredicate()
                         ? real_comparison(comparison.getPredicate(), operand(0), operand(1))
                         : fmt::format("{} {} {}", operand(0),
                                       integer_relation(comparison.getPredicate()), operand(1));
  const llvm::Type* type = comparison.getType();
  if (!type->isVectorTy()) return text;
  return spelling.wrapped(type, spelling.converted(spelling.signed_type(type), text));
}

std::string cast_expression(Spelling& spelling, const llvm::CastInst& cast) {
  const llvm::Type* type = cast.getType();
  const llvm::Value* operand = cast.getOperand(0);
  const unsigned opcode = cast.getOpcode();
  if (opcode == Opcode::BitCast) {
    if (!is_native(type) || !is_native(operand->getType())) throw Unprintable("a cast of bits");
    return fmt::format("as_{}({})", spelling.type(type), spelling.value(operand));
  }
  const bool from_signed = opcode == Opcode::SExt || opcode == Opcode::SIToFP;
  const bool to_signed = opcode == Opcode::SExt || opcode == Opcode::FPToSI;
  const std::string source =
      from_signed ? spelling.as_signed(operand) : spelling.as_unsigned(operand);
  const std::string target = to_signed ? spelling.signed_type(type) : spelling.type(type);
  if (type->isVectorTy()) {
    if (!is_native(type)) throw Unprintable("a cast to truth values");
    return spelling.wrapped(type, spelling.converted(target, source));
  }
  if (!is_native(type)) return spelling.wrapped(type, "(long)" + source);
  return fmt::format("({}){}", target, source);
}

std::string select_expression(Spelling& spelling, const llvm::SelectInst& select) {
  const std::string first = spelling.value(select.getTrueValue());
  const std::string second = spelling.value(select.getFalseValue());
  const llvm::Value* condition = select.getCondition();
  if (!condition->getType()->isVectorTy()) {
    return fmt::format("{} ? {} : {}", spelling.value(condition), first, second);
  }
  const llvm::Type* mask =
      llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(select.getType()));
  return fmt::format("{} ? {} : {}",
                     spelling.converted(spelling.signed_type(mask), spelling.as_signed(condition)),
                     first, second);
}

std::string lane_of(Spelling& spelling, const llvm::Value* vector, const llvm::Value* index) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(index);
  const unsigned lanes = lanes_of(vector->getType());
  if (constant != nullptr && lanes <= 16) {
    return fmt::format("{}.s{:x}", spelling.value(vector), constant->getZExtValue() % lanes);
  }
  return fmt::format("{}[{} % {}]", spelling.value(vector), spelling.as_unsigned(index), lanes);
}

std::string shuffle_expression(Spelling& spelling, const llvm::ShuffleVectorInst& shuffle) {
  const auto width = static_cast<int>(lanes_of(shuffle.getOperand(0)->getType()));
  const llvm::ArrayRef<int> mask = shuffle.getShuffleMask();
  if (spelling.is_for_clang()) {
    const std::string first = spelling.value(shuffle.getOperand(0));
    if (llvm::all_of(mask, [](int lane) { return lane == 0; }))
      return fmt::format("({})({}[0])", spelling.type(shuffle.getType()), first);
    // A lane that does not matter is still stored with a vector of three.
    std::vector<int> sources = mask;
    std::ranges::replace(sources, llvm::PoisonMaskElem, width);
    return fmt::format("__builtin_shufflevector({}, {}, {})", first,
                       spelling.value(shuffle.getOperand(1)), fmt::join(sources, ", "));
  }
  if (llvm::all_of(mask, [&](int lane) { return lane < width; })) {
    std::string text = spelling.value(shuffle.getOperand(0)) + ".s";
    for (const int lane : mask) text += fmt::format("{:x}", std::max(lane, 0));
    return text;
  }
  std::vector<std::string> lanes;
  for (const int lane : mask) {
    lanes.push_back(fmt::format("{}.s{:x}",
                                spelling.value(shuffle.getOperand(lane < width ? 0 : 1)),
                                std::max(lane, 0) % width));
  }
  return fmt::format("({})({})", spelling.type(shuffle.getType()), fmt::join(lanes, ", "));
}

/// The variable of a cmpxchg holds the old value.
std::string part_expression(Spelling& spelling, const llvm::ExtractValueInst& part) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(part.getAggregateOperand());
      call != nullptr && call->isInlineAsm()) {
    return assembly_output(spelling, *call, part.getIndices().front());
  }
  const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(part.getAggregateOperand());
  if (swap == nullptr) throw Unprintable("a struct as one value");
  if (part.getIndices().front() == 0) return spelling.value(swap);
  return fmt::format("{} == {}", spelling.value(swap), spelling.value(swap->getCompareOperand()));
}

std::string computed_expression(Spelling& spelling, const llvm::Instruction& instruction) {
  if (const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
    return binary_expression(spelling, *operation);
  }
  if (const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    return comparison_expression(spelling, *comparison);
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) {
    return cast_expression(spelling, *cast);
  }
  switch (instruction.getOpcode()) {
    case Opcode::FNeg:
      return "-" + spelling.value(instruction.getOperand(0));
    case Opcode::Freeze:
    case Opcode::InsertElement:
      return spelling.value(instruction.getOperand(0));
    case Opcode::Select:
      return select_expression(spelling, llvm::cast<llvm::SelectInst>(instruction));
    case Opcode::ExtractElement:
      return lane_of(spelling, instruction.getOperand(0), instruction.getOperand(1));
    case Opcode::ShuffleVector:
      return shuffle_expression(spelling, llvm::cast<llvm::ShuffleVectorInst>(instruction));
    case Opcode::ExtractValue:
      return part_expression(spelling, llvm::cast<llvm::ExtractValueInst>(instruction));
    default:
      throw Unprintable(std::string("the operation ") + instruction.getOpcodeName());
  }
}

}  // namespace

std::string print_computation(Spelling& spelling, const llvm::Instruction& instruction) {
  std::string text = fmt::format("{} = {};", spelling.value(&instruction),
                                 computed_expression(spelling, instruction));
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    text += fmt::format(" {} = {}{};", lane_of(spelling, &instruction, instruction.getOperand(2)),
                        is_native(instruction.getType()) ? "" : "-",
                        spelling.value(instruction.getOperand(1)));
  }
  return text;
}

}  // namespace clyoke::compiler
