// Before: calls of what the headers declare, such as "opencl.exp.f" and "clyoke.refuse"
// After:  calls of OpenCL's built-in functions under their mangled names, such as _Z3expf

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"

namespace clyoke::compiler::cuda {
namespace {

std::string string_argument(const llvm::CallInst& call) {
  llvm::StringRef text;
  if (!llvm::getConstantStringInfo(call.getArgOperand(0), text)) {
    throw Obstacle(call, "a format that is not a string literal");
  }
  return text.str();
}

/// In OpenCL C `l` is the one way to say 64 bits, and reals have no length.
std::string opencl_format(llvm::StringRef format) {
  static const llvm::Regex conversion(R"((%[-+ #0-9.*]*)(ll|[lzjtL]?)(.))");
  std::string result;
  for (llvm::SmallVector<llvm::StringRef> parts; conversion.match(format, &parts);) {
    const bool is_long = !parts[2].empty() && llvm::StringRef("diouxX").contains(parts[3]);
    result.append(format.begin(), parts[1].end());
    result += (is_long ? "l" : "") + parts[3].str();
    format = format.drop_front(parts[0].end() - format.begin());
  }
  return result + format.str();
}

void lower_printf(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  call.setArgOperand(0, builder.CreateGlobalString(opencl_format(string_argument(call))));
  // Not every device has doubles.
  for (llvm::Use& argument : call.args()) {
    if (auto* widened = llvm::dyn_cast<llvm::FPExtInst>(argument))
      argument = widened->getOperand(0);
  }
}

/// A failure is a read of an array without elements, which the check of accesses reports.
void lower_failure(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  auto* type = llvm::ArrayType::get(builder.getInt8Ty(), 0);
  auto* nothing =
      llvm::cast<llvm::GlobalVariable>(call.getModule()->getOrInsertGlobal(failure_object, type));
  nothing->setInitializer(llvm::Constant::getNullValue(type));
  builder.CreateLoad(builder.getInt8Ty(), nothing, true);
  call.eraseFromParent();
}

void lower_call(llvm::CallInst& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  if (name == "clyoke.broken") throw std::runtime_error(string_argument(call));
  if (name == "clyoke.refuse") throw Obstacle(call, string_argument(call));
  if (name == "printf") return lower_printf(call);
  if (name == "clyoke.fail") return lower_failure(call);
  if (name == "clyoke.unfused") {
    call.getModule()->setModuleFlag(
        llvm::Module::Max, unfused_flag,
        llvm::ConstantAsMetadata::get(llvm::IRBuilder<>(&call).getInt32(1)));
    call.eraseFromParent();
  } else if (!name.starts_with("opencl.") && !llvm::isa<llvm::IntrinsicInst>(call)) {
    if (name.starts_with("_Zn") || name.starts_with("_Zd")) {
      throw Obstacle(call, "allocating memory in a kernel");
    }
    throw std::runtime_error(fmt::format(
        "{}: {} is declared but not defined; a job file's 'source' can list several files",
        place_of(call).text(), llvm::demangle(name)));
  }
}

}  // namespace

void lower_built_ins(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (!call->isInlineAsm()) lower_call(*call);
  }
  llvm::Module& module = *kernel.getParent();
  // The source's own functions may have the names of built-in ones.
  for (llvm::Function& function : module) {
    if (function.getName().starts_with("_Z")) function.setName("");
  }
  for (llvm::Function& function : module) {
    llvm::StringRef label = function.getName();
    if (!label.consume_front("opencl.")) continue;
    const auto [name, parameters] = label.split('.');
    function.setName(fmt::format("_Z{}{}{}", name.size(), name.str(), parameters.str()));
  }
}

}  // namespace clyoke::compiler::cuda
