#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <map>

#include "compiler/helper/footprint/translator.h"

// The formula of each kind of instruction.
namespace clyoke::compiler {
namespace {

std::optional<Op> binary_op(unsigned opcode) {
  using llvm::Instruction;
  static const std::map<unsigned, Op> ops = {
      {Instruction::Add, Op::add},     {Instruction::Sub, Op::sub},
      {Instruction::Mul, Op::mul},     {Instruction::UDiv, Op::udiv},
      {Instruction::SDiv, Op::sdiv},   {Instruction::URem, Op::urem},
      {Instruction::SRem, Op::srem},   {Instruction::Shl, Op::shl},
      {Instruction::LShr, Op::lshr},   {Instruction::AShr, Op::ashr},
      {Instruction::And, Op::bit_and}, {Instruction::Or, Op::bit_or},
      {Instruction::Xor, Op::bit_xor}};
  return ops.contains(opcode) ? std::optional(ops.at(opcode)) : std::nullopt;
}

std::optional<Op> query_op(const std::string& name) {
  static const std::map<std::string, Op> ops = {
      {"get_global_id", Op::global_id},   {"get_local_id", Op::local_id},
      {"get_group_id", Op::group_id},     {"get_global_size", Op::global_size},
      {"get_local_size", Op::local_size}, {"get_enqueued_local_size", Op::local_size},
      {"get_num_groups", Op::num_groups}};
  return ops.contains(name) ? std::optional(ops.at(name)) : std::nullopt;
}

}  // namespace

std::optional<NodeId> Translator::formula(llvm::Instruction& instruction, unsigned lane) {
  const auto operand = [&](unsigned index) { return node(instruction.getOperand(index), lane); };
  if (auto* read = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return load(*read, lane);
  if (auto* called = llvm::dyn_cast<llvm::CallBase>(&instruction)) return call(*called, lane);
  const auto is_integer = [](const llvm::Use& use) { return integer_lanes(use->getType()) > 0; };
  if (!llvm::all_of(instruction.operands(), is_integer)) return std::nullopt;

  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    if (!is_reducible_) return std::nullopt;
    if (!loops_.isLoopHeader(phi->getParent())) return merge(*phi, lane);
    return recurrence(*phi, lane, *loops_.getLoopFor(phi->getParent()));
  }
  if (const auto op = binary_op(instruction.getOpcode())) {
    return formulas_.binary(*op, operand(0), operand(1));
  }
  if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
    return comparison(*compare, lane);
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst>(instruction)) {
    return formulas_.cast(operand(0), instruction.getType()->getScalarSizeInBits(),
                          llvm::isa<llvm::SExtInst>(instruction));
  }
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    return formulas_.select(operand(0), operand(1), operand(2));
  }
  if (llvm::isa<llvm::FreezeInst>(instruction)) return operand(0);
  return element(instruction, lane);
}

NodeId Translator::comparison(llvm::ICmpInst& compare, unsigned lane) {
  NodeId left = node(compare.getOperand(0), lane);
  NodeId right = node(compare.getOperand(1), lane);
  const llvm::CmpInst::Predicate predicate = compare.getPredicate();
  if (llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isLE(predicate)) std::swap(left, right);
  const Op order = compare.isSigned() ? Op::slt : Op::ult;
  const std::optional<NodeId> arrival = compare.isSigned() ? std::nullopt : has_arrived(compare);
  if (arrival && compare.isEquality()) {
    return compare.isTrueWhenEqual() ? *arrival : formulas_.negation(*arrival);
  }
  NodeId test = formulas_.binary(compare.isEquality() ? Op::eq : order, left, right);
  if (arrival) test = formulas_.binary(Op::bit_and, formulas_.negation(*arrival), test);
  const bool is_negated = predicate == llvm::CmpInst::ICMP_NE || compare.isNonStrictPredicate();
  return is_negated ? formulas_.negation(test) : test;
}

std::optional<NodeId> Translator::element(llvm::Instruction& instruction, unsigned lane) {
  if (auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    const int from = shuffle->getMaskValue(lane);
    const unsigned lanes = integer_lanes(shuffle->getOperand(0)->getType());
    if (from < 0) return formulas_.unknown(instruction.getType()->getScalarSizeInBits());
    return node(shuffle->getOperand(from / lanes), from % lanes);
  }
  if (!llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction))
    return std::nullopt;
  llvm::Value* vector = instruction.getOperand(0);
  const auto* index =
      llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  if (index == nullptr || index->uge(integer_lanes(vector->getType()))) return std::nullopt;
  const auto named = static_cast<unsigned>(index->getZExtValue());
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) return node(vector, named);
  return named == lane ? node(instruction.getOperand(1)) : node(vector, lane);
}

std::optional<NodeId> Translator::load(llvm::LoadInst& load, unsigned lane) {
  const std::size_t index = site_indices_.at(&load);
  const AccessSite& site = sites_[index];
  const unsigned bits = load.getType()->getScalarSizeInBits();
  const auto* argument = llvm::dyn_cast<llvm::Argument>(site.object);
  if (argument == nullptr) return std::nullopt;
  if (!argument->hasByValAttr()) {
    if (lane > 0 || bits < 32) return std::nullopt;
    return formulas_.leaf(Op::loaded, bits, static_cast<std::int64_t>(index));
  }
  const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(site.offset);
  const bool is_changed = std::ranges::any_of(sites_, [&](const AccessSite& other) {
    return other.object == argument && !llvm::isa<llvm::LoadInst>(other.instruction);
  });
  if (offset == nullptr || offset->uge(1 << 20) || is_changed) return std::nullopt;
  return formulas_.leaf(
      Op::argument, bits,
      (std::int64_t{argument->getArgNo()} << 32) + offset->getSExtValue() + lane * bits / 8);
}

std::optional<NodeId> Translator::call(llvm::CallBase& call, unsigned lane) {
  const unsigned bits = call.getType()->getScalarSizeInBits();
  std::vector<NodeId> operands;
  for (llvm::Value* argument : call.args()) {
    if (integer_lanes(argument->getType()) == 0) return std::nullopt;
    operands.push_back(node(argument, lane));
  }
  if (call.getIntrinsicID() == llvm::Intrinsic::expect) return operands.front();
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
    const bool is_least = llvm::ICmpInst::isLT(extreme->getPredicate());
    return integer_function(is_least ? "min" : "max", extreme->isSigned(), operands);
  }
  const std::optional<BuiltIn> function = built_in_of(call);
  if (!function || operands.empty()) return std::nullopt;
  if (const auto op = query_op(function->name)) {
    const auto dimension = static_cast<std::uint64_t>(formulas_[operands.front()].number);
    const bool is_id = *op == Op::global_id || *op == Op::local_id || *op == Op::group_id;
    return dimension < 3 ? formulas_.leaf(*op, bits, static_cast<std::int64_t>(dimension))
                         : formulas_.constant(bits, is_id ? 0 : 1);
  }
  const bool is_signed = !function->parameter_types.front().starts_with('u');
  if (function->name.starts_with("convert_") && function->name.find("_sat") == std::string::npos) {
    return formulas_.cast(operands.front(), bits, is_signed);
  }
  return integer_function(function->name, is_signed, operands);
}

std::optional<NodeId> Translator::integer_function(const std::string& name, bool is_signed,
                                                   const std::vector<NodeId>& operands) {
  const NodeId first = operands.front();
  const unsigned bits = formulas_[first].bits;
  if (name == "min") return formulas_.least(first, operands[1], is_signed);
  if (name == "max") return formulas_.greatest(first, operands[1], is_signed);
  if (name == "clamp") {
    return formulas_.least(formulas_.greatest(first, operands[1], is_signed), operands[2],
                           is_signed);
  }
  if (name == "abs") {
    const NodeId negated = formulas_.binary(Op::sub, formulas_.constant(bits, 0), first);
    return is_signed ? formulas_.greatest(first, negated, true) : first;
  }
  if (name != "mul24" && name != "mad24") return std::nullopt;
  // Devices differ on factors of more than 24 bits.
  const auto fits = [&](NodeId factor) {
    const NodeId from_zero =
        formulas_.binary(Op::add, factor, formulas_.constant(bits, is_signed ? 1 << 23 : 0));
    return formulas_.binary(Op::ult, from_zero, formulas_.constant(bits, 1 << 24));
  };
  const NodeId product =
      formulas_.select(formulas_.binary(Op::bit_and, fits(first), fits(operands[1])),
                       formulas_.binary(Op::mul, first, operands[1]), formulas_.unknown(bits));
  return name == "mul24" ? product : formulas_.binary(Op::add, product, operands[2]);
}

}  // namespace clyoke::compiler
