#include "compiler/helper/pipeline.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "clyoke/error.h"
#include "compiler/helper/cuda/front_end.h"
#include "compiler/helper/fuse/fuse.h"
#include "compiler/helper/normalize/load_arguments.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/passes.h"

namespace clyoke::compiler {
namespace {

constexpr const char* crashed = "clyoke's compiler crashed on this source";

/// Clang's first error, as "file:line: cause".
std::string first_error(llvm::StringRef errors) {
  const auto [place, cause] = errors.split('\n').first.split(" error: ");
  return (place.rsplit(':').first.rsplit(':').first + ": " + cause).str();
}

struct NormalCopy {
  std::unique_ptr<llvm::Module> module;
  std::vector<ArgumentSignature> arguments;
};

NormalCopy normal_copy(const Translation& program, const std::string& kernel,
                       const Dialect& dialect) {
  if (!program.module) throw Error(ErrorKind::job, first_error(program.errors));
  // Even for one kernel, since a copy may list uses in another order, which the passes could feel.
  std::unique_ptr<llvm::Module> module = llvm::CloneModule(*program.module);
  llvm::Function* function = module->getFunction(kernel);
  const auto signature = std::ranges::find(program.kernels, kernel, &KernelSignature::name);
  if (function == nullptr || function->isDeclaration() || signature == program.kernels.end()) {
    throw Error(ErrorKind::job, "there is no code for a kernel '" + kernel + "'");
  }
  std::vector<ArgumentSignature> arguments = signature->arguments;
  normalize(load_arguments(*function, arguments, dialect.loaded_arguments));
  return {std::move(module), std::move(arguments)};
}

}  // namespace

FlatSource flatten(const Source& source, Host& host) {
  return source.language == Language::cuda ? cuda::flatten(source, host) : preprocess(source, host);
}

std::unique_ptr<llvm::Module> normal_form_of(const FlatSource& source, const std::string& kernel,
                                             llvm::LLVMContext& context) {
  if (source.dialect.language == Language::cuda)
    return cuda::normal_form_of(source, kernel, context);
  return normal_copy(translate(source, context), kernel, source.dialect).module;
}

Analysis analyse_source(const Source& source, Host& host,
                        const std::function<void(const Analysis&)>& keep_draft) {
  if (source.language == Language::cuda) return cuda::analyse(source, host);
  const FlatSource flat = preprocess(source, host);
  Analysis analysis{flat.text, flat.dialect, crashed};
  keep_draft(analysis);

  llvm::LLVMContext context;
  const Translation program = translate(flat, context);
  analysis.errors = program.errors;
  analysis.dialect.loaded_arguments = loadable_arguments(source.loaded_arguments, program.kernels);
  for (const KernelSignature& kernel : program.kernels) {
    analysis.kernels.push_back({kernel, nullptr, crashed});
  }
  keep_draft(analysis);

  for (KernelInfo& kernel : analysis.kernels) {
    kernel.obstacle = "the job does not run this kernel";
    if (source.kernels && !llvm::is_contained(*source.kernels, kernel.name)) continue;
    try {
      const auto [module, arguments] = normal_copy(program, kernel.name, analysis.dialect);
      kernel.footprint =
          std::make_shared<Footprint>(extract_footprint(*module->getFunction(kernel.name)));
      kernel.arguments = arguments;
      kernel.obstacle.clear();
    } catch (const std::runtime_error& error) {
      kernel.obstacle = error.what();
    }
  }
  return analysis;
}

RewrittenKernel rewrite_source(const FlatSource& source, const Rewrite& rewrite) {
  llvm::LLVMContext context;
  const auto module = normal_form_of(source, rewrite.kernel, context);
  llvm::Function& kernel = *module->getFunction(rewrite.kernel);
  if (source.dialect.language == Language::cuda) cuda::check_device(kernel, rewrite);
  return rewrite_and_print(kernel, rewrite);
}

RewrittenKernel rewrite_source(const FlatSource& source, const Fusion& fusion) {
  llvm::LLVMContext context;
  std::vector<std::unique_ptr<llvm::Module>> modules;
  std::vector<Callee> callees;
  std::vector<HiddenArgument> hidden;
  try {
    for (const Fusion::Action& action : fusion.actions) {
      const auto* call = std::get_if<Fusion::Call>(&action);
      if (call == nullptr) continue;
      const std::string& name = call->rewrite.kernel;
      modules.push_back(normal_form_of(source, name, context));
      callees.push_back(make_callee(*modules.back()->getFunction(name), *call));
      for (const HiddenArgument& it : callees.back().hidden)
        hidden.push_back({it.kind, it.argument, static_cast<std::uint32_t>(callees.size() - 1)});
    }
    auto [text, name] = print_fusion(fusion, callees);
    return {std::move(text), std::move(name), std::move(hidden)};
  } catch (const Obstacle& obstacle) {
    return {.forms = TaskForms{.obstacle = obstacle.what()}};
  }
}

}  // namespace clyoke::compiler
