#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Analysis/ValueTracking.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/statements.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

namespace intrinsic = llvm::Intrinsic;

struct IntrinsicForm {
  intrinsic::ID id;
  /// {0} to {2} are the arguments, {t} is their type and {n} its width.
  std::string_view form;
  bool is_signed = false;
};

constexpr auto intrinsic_forms = std::to_array<IntrinsicForm>({
    // The only expression with two operations, so the driver contracts what it would have.
    {intrinsic::fmuladd, "{0} * {1} + {2}"},
    {intrinsic::fma, "fma({0}, {1}, {2})"},
    {intrinsic::fabs, "fabs({0})"},
    {intrinsic::copysign, "copysign({0}, {1})"},
    {intrinsic::minnum, "fmin({0}, {1})"},
    {intrinsic::maxnum, "fmax({0}, {1})"},
    {intrinsic::sqrt, "sqrt({0})"},
    {intrinsic::floor, "floor({0})"},
    {intrinsic::ceil, "ceil({0})"},
    {intrinsic::trunc, "trunc({0})"},
    {intrinsic::rint, "rint({0})"},
    {intrinsic::round, "round({0})"},
    {intrinsic::umin, "min({0}, {1})"},
    {intrinsic::umax, "max({0}, {1})"},
    {intrinsic::smin, "min({0}, {1})", true},
    {intrinsic::smax, "max({0}, {1})", true},
    {intrinsic::abs, "abs({0})", true},
    {intrinsic::uadd_sat, "add_sat({0}, {1})"},
    {intrinsic::usub_sat, "sub_sat({0}, {1})"},
    {intrinsic::sadd_sat, "add_sat({0}, {1})", true},
    {intrinsic::ssub_sat, "sub_sat({0}, {1})", true},
    {intrinsic::ctpop, "popcount({0})"},
    {intrinsic::ctlz, "clz({0})"},
    {intrinsic::cttz, "popcount(({t})(~{0} & ({0} - ({t})1)))"},
    {intrinsic::fshl, "{0} << {2} % {n} | {1} >> 1 >> ({n} - 1 - {2} % {n})"},
    {intrinsic::fshr, "{0} << 1 << ({n} - 1 - {2} % {n}) | {1} >> {2} % {n}"},
});

std::string byte_swap_expression(Spelling& spelling, const llvm::Value* value) {
  const llvm::Type* type = value->getType();
  const unsigned bytes = type->getScalarSizeInBits() / 8;
  if (type->isVectorTy()) throw Unprintable("a byte swap of a vector");
  return fmt::format("as_{}(as_uchar{}({}).s{})", spelling.type(type), bytes, spelling.value(value),
                     std::string_view("76543210").substr(8 - bytes));
}

/// A driver that finds both factors constant would round their product, in one form of a kernel
/// and perhaps not in the other.
std::string fused_expression(Spelling& spelling, const llvm::CallInst& call) {
  spelling.require_function(R"(#if defined __FMA__ || defined __aarch64__
#define clyoke_fused(function, a, b, c) function(a, b, c)
#else
#define clyoke_fused(function, a, b, c) (a * b + c)
#endif
)");
  return fmt::format("clyoke_fused(__builtin_fma{}, {}, {}, {})",
                     call.getType()->isFloatTy() ? "f" : "", spelling.value(call.getArgOperand(0)),
                     spelling.value(call.getArgOperand(1)), spelling.value(call.getArgOperand(2)));
}

std::string intrinsic_expression(Spelling& spelling, const llvm::IntrinsicInst& call) {
  const llvm::Type* type = call.getType();
  const bool is_supported = is_native(type) || llvm::isa<llvm::MinMaxIntrinsic>(call);
  if (is_supported && call.getIntrinsicID() == intrinsic::bswap) {
    return byte_swap_expression(spelling, call.getArgOperand(0));
  }
  if (call.getIntrinsicID() == intrinsic::fmuladd && spelling.is_for_clang() &&
      (type->isFloatTy() || type->isDoubleTy())) {
    return fused_expression(spelling, call);
  }
  const auto* form = llvm::find_if(intrinsic_forms, [&](const IntrinsicForm& known) {
    return known.id == call.getIntrinsicID();
  });
  if (!is_supported || form == intrinsic_forms.end()) {
    throw Unprintable("a call of " + call.getCalledFunction()->getName().str());
  }
  std::array<std::string, 3> arguments;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    const llvm::Value* argument = call.getArgOperand(index);
    arguments[index] =
        form->is_signed ? spelling.as_signed(argument) : spelling.as_unsigned(argument);
  }
  return fmt::format(fmt::runtime(form->form), arguments[0], arguments[1], arguments[2],
                     fmt::arg("t", spelling.type(type)),
                     fmt::arg("n", type->getScalarSizeInBits()));
}

/// Drivers take only literals as strings.
std::string printf_expression(Spelling& spelling, const llvm::CallInst& call) {
  std::vector<std::string> arguments;
  for (const llvm::Value* argument : call.args()) {
    llvm::StringRef text;
    if (!argument->getType()->isPointerTy()) {
      arguments.push_back(spelling.value(argument));
    } else if (llvm::getConstantStringInfo(argument, text)) {
      arguments.push_back(string_literal(text));
    } else {
      throw Unprintable("a pointer for printf that is no string literal");
    }
  }
  return fmt::format("printf({})", fmt::join(arguments, ", "));
}

/// Spelled so that the driver picks the same overload.
std::string built_in_argument(Spelling& spelling, llvm::Value* argument, llvm::StringRef type) {
  if (type.consume_back("*")) return spelling.pointer(argument, type);
  if (type == spelling.type(argument->getType())) return spelling.value(argument);
  if (type == spelling.signed_type(argument->getType())) return spelling.as_signed(argument);
  throw Unprintable("an argument of type " + type.str());
}

std::string defined_expression(Spelling& spelling, const llvm::CallInst& call) {
  spelling.require_function(call.getFnAttr(definition_attribute).getValueAsString());
  std::vector<std::string> arguments;
  for (llvm::Value* argument : call.args()) {
    arguments.push_back(argument->getType()->isPointerTy()
                            ? "(ulong)" + spelling.pointer(argument, "char")
                            : spelling.value(argument));
  }
  return fmt::format("{}({})", call.getCalledOperand()->getName().str(),
                     fmt::join(arguments, ", "));
}

std::string built_in_expression(Spelling& spelling, const llvm::CallInst& call) {
  if (call.hasFnAttr(definition_attribute)) return defined_expression(spelling, call);
  const BuiltIn built_in = built_in_of(call).value();
  if (built_in.name == "printf") return printf_expression(spelling, call);
  if (built_in.parameter_types.size() != call.arg_size())
    throw Unprintable("a call of " + built_in.name);
  std::vector<std::string> arguments;
  arguments.reserve(call.arg_size());
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    arguments.push_back(
        built_in_argument(spelling, call.getArgOperand(index), built_in.parameter_types[index]));
  }
  return fmt::format("{}({})", built_in.name, fmt::join(arguments, ", "));
}

}  // namespace

std::string print_call(Spelling& spelling, const llvm::CallInst& call) {
  if (is_warp_call(call)) return print_warp_call(spelling, call);
  // NVIDIA's `mem_fence` orders memory only for the group, and CUDA's is for the whole device.
  if (const auto built_in = built_in_of(call);
      built_in && built_in->name == "mem_fence" && spelling.compute_capability() > 0) {
    return R"(__asm__ __volatile__("membar.gl;" : : : "memory");)";
  }
  if (call.isInlineAsm()) return print_assembly(spelling, call);
  const auto* known = llvm::dyn_cast<llvm::IntrinsicInst>(&call);
  std::string text = known != nullptr ? intrinsic_expression(spelling, *known)
                                      : built_in_expression(spelling, call);
  if (call.use_empty()) return text + ";";
  if (call.getType()->isIntOrIntVectorTy()) text = spelling.wrapped(call.getType(), text);
  return fmt::format("{} = {};", spelling.value(&call), text);
}

}  // namespace clyoke::compiler
