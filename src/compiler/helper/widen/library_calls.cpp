// Before: y = exp(x), with x a float4
// After:  y = (float4)(exp(x.x), ...), and then the code of `library/` in place of each call
//
// A driver's functions cannot be widened, and its vector versions may round in another way than its
// scalar ones. With one text for both forms of a kernel, they give the same bits.

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/helper/frontend/frontend.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/steps.h"
#include "compiler/helper/print/spelling.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

constexpr const char* library_text =
#include "library.inc"
    ;

/// The letter for a scalar type in a mangled name, from a name such as "uint4".
std::string_view element_code(llvm::StringRef type) {
  return llvm::StringSwitch<std::string_view>(type.take_until(llvm::isDigit))
      .Case("char", "c")
      .Case("uchar", "h")
      .Case("short", "s")
      .Case("ushort", "t")
      .Case("int", "i")
      .Case("uint", "j")
      .Case("long", "l")
      .Case("ulong", "m")
      .Case("float", "f")
      .Case("double", "d")
      .Case("half", "Dh")
      .Default("");
}

bool is_elementwise(const llvm::CallInst& call, const BuiltIn& built_in) {
  const llvm::StringRef name = built_in.name;
  return call.getType()->isVectorTy() && !name.starts_with("shuffle") &&
         !name.ends_with("normalize") && name != "cross" &&
         llvm::none_of(built_in.parameter_types, [](const std::string& type) {
           return type.ends_with('*') || element_code(type).empty();
         });
}

/// What a built-in function on vectors gives in one lane.
llvm::Value* call_for_lane(llvm::CallInst& call, const BuiltIn& built_in, unsigned lane) {
  llvm::IRBuilder<> builder(&call);
  std::vector<llvm::Value*> arguments;
  std::vector<llvm::Type*> types;
  for (llvm::Value* argument : call.args()) {
    arguments.push_back(argument->getType()->isVectorTy()
                            ? builder.CreateExtractElement(argument, lane)
                            : argument);
    types.push_back(arguments.back()->getType());
  }
  std::string name = built_in.name;
  if (name == "select")
    return builder.CreateSelect(builder.CreateIsNeg(arguments[2]), arguments[1], arguments[0]);
  if (name.starts_with("convert_")) std::erase_if(name, llvm::isDigit);
  // True is -1 in a vector, and 1 in an int.
  const bool is_test = name.starts_with("is") || name == "signbit";
  llvm::Type* element = call.getType()->getScalarType();
  name = fmt::format("_Z{}{}", name.size(), name);
  for (const std::string& type : built_in.parameter_types) name += element_code(type);
  llvm::CallInst* scalar = builder.CreateCall(
      call.getModule()->getOrInsertFunction(
          name, llvm::FunctionType::get(is_test ? builder.getInt32Ty() : element, types, false)),
      arguments);
  scalar->getCalledFunction()->setCallingConv(call.getCallingConv());
  scalar->setCallingConv(call.getCallingConv());
  scalar->setDoesNotAccessMemory();
  scalar->addFnAttr(llvm::Attribute::WillReturn);
  scalar->setDoesNotThrow();
  return is_test ? builder.CreateSExt(builder.CreateIsNotNull(scalar), element) : scalar;
}

/// `any` and `all`.
llvm::Value* test_sign_bits(llvm::CallInst& call, bool needs_all) {
  llvm::IRBuilder<> builder(&call);
  llvm::Value* argument = call.getArgOperand(0);
  llvm::Value* folded =
      argument->getType()->isVectorTy() ? builder.CreateExtractElement(argument, 0UL) : argument;
  for (unsigned lane = 1; lane < lanes_of(argument->getType()); ++lane) {
    folded = builder.CreateBinOp(needs_all ? llvm::Instruction::And : llvm::Instruction::Or, folded,
                                 builder.CreateExtractElement(argument, lane));
  }
  return builder.CreateZExt(builder.CreateIsNeg(folded), call.getType());
}

/// A conversion that neither saturates nor names a rounding is a cast.
void lower_conversion(llvm::CallInst& call, const BuiltIn& built_in) {
  llvm::StringRef target = built_in.name;
  if (!target.consume_front("convert_") || target.contains('_') || call.getType()->isVectorTy())
    return;
  llvm::Value* value = call.getArgOperand(0);
  const auto opcode =
      llvm::CastInst::getCastOpcode(value, !built_in.parameter_types.front().starts_with('u'),
                                    call.getType(), !target.starts_with("u"));
  replace_and_erase(call, llvm::IRBuilder<>(&call).CreateCast(opcode, value, call.getType()));
}

/// The library's name for what is called, unless that is surely not in the library. Most kernels
/// are thus spared the time to read it.
std::optional<std::string> library_name(const llvm::CallInst& call) {
  const auto built_in = built_in_of(call);
  if (!built_in || !(call.doesNotAccessMemory() || built_in->name == "sincos") ||
      built_in->name.starts_with("get_") || built_in->name == "sqrt" || built_in->name == "fabs") {
    return std::nullopt;
  }
  return "clyoke_" + built_in->name;
}

/// With those functions, and all that they call. The whole would take five times as long.
std::unique_ptr<llvm::Module> compile_library(std::set<std::string> wanted,
                                              llvm::LLVMContext& context) {
  for (;;) {
    Translation library = translate({library_text}, context, &wanted);
    if (!library.module) throw std::runtime_error(library.errors);
    const std::size_t count = wanted.size();
    for (llvm::Function& function : *library.module) {
      for (const llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
        const auto missing = built_in_of(*call);
        if (missing && missing->name.starts_with("clyoke_")) wanted.insert(missing->name);
      }
    }
    if (wanted.size() == count) return std::move(library.module);
  }
}

}  // namespace

const llvm::Instruction* find_wide_vector(llvm::Function& kernel) {
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (lanes_of(instruction.getType()) > 4) return &instruction;
  }
  return kernel.hasMetadata("vec_type_hint") ? start_of(kernel) : nullptr;
}

void split_vector_calls(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const auto built_in = built_in_of(*call);
    if (!built_in) continue;
    if (built_in->name == "any" || built_in->name == "all") {
      replace_and_erase(*call, test_sign_bits(*call, built_in->name == "all"));
    } else if (is_elementwise(*call, *built_in)) {
      llvm::Value* result = llvm::PoisonValue::get(call->getType());
      for (unsigned lane = 0; lane < lanes_of(call->getType()); ++lane) {
        llvm::Value* value = call_for_lane(*call, *built_in, lane);
        result = llvm::IRBuilder<>(call).CreateInsertElement(result, value, lane);
      }
      replace_and_erase(*call, result);
    }
  }
}

void inline_library(llvm::Function& kernel, llvm::ArrayRef<llvm::StringRef> only) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (const auto built_in = built_in_of(*call)) lower_conversion(*call, *built_in);
  }
  std::vector<llvm::CallInst*> calls;
  std::set<std::string> wanted;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    const auto name = library_name(*call);
    if (name && (only.empty() || llvm::is_contained(only, built_in_of(*call)->name))) {
      calls.push_back(call);
      wanted.insert(*name);
    }
  }
  if (calls.empty()) return;
  llvm::Module& module = *kernel.getParent();
  std::unique_ptr<llvm::Module> library = compile_library(std::move(wanted), kernel.getContext());
  for (llvm::CallInst* call : calls) {
    const std::string name = library_name(*call).value();
    const llvm::StringRef parameters =
        call->getCalledFunction()->getName().split(built_in_of(*call)->name).second;
    const llvm::Function* own =
        library->getFunction(fmt::format("_Z{}{}{}", name.size(), name, parameters.str()));
    if (own == nullptr || own->getFunctionType() != call->getFunctionType()) continue;
    call->setCalledFunction(module.getOrInsertFunction(own->getName(), own->getFunctionType()));
  }
  // Its code then has the line of each call.
  llvm::StripDebugInfo(*library);
  // A CUDA kernel has another target, and the library holds nothing whose layout differs there.
  library->setDataLayout(module.getDataLayout());
  library->setTargetTriple(module.getTargetTriple());
  llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded);
  inline_calls(kernel);
  run_passes(kernel,
             "lower-expect,sroa<preserve-cfg>,early-cse,instsimplify,simplifycfg,early-cse,adce");
}

}  // namespace clyoke::compiler
