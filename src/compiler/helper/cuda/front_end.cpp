#include "compiler/helper/cuda/front_end.h"

#include <fmt/core.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "clyoke/error.h"
#include "compiler/helper/cuda/pruned_text.h"
#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/cuda/unsupported.h"
#include "compiler/helper/cuda/unused_headers.h"
#include "compiler/helper/normalize/load_arguments.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/passes.h"

namespace clyoke::compiler::cuda {
namespace {

struct Loaded {
  FlatSource flat;
  Program program;
  std::map<std::string, std::string> lost_kernels;
};

/// Those of the `given` names that replace an initialiser. Others should not cost a new build.
std::vector<std::string> replacing_names(const Program& program, std::vector<std::string> given) {
  std::erase_if(given, [&](const std::string& name) {
    return llvm::none_of(llvm::make_second_range(program.variables), [&](const Variable& it) {
      return it.has_initializer && !it.is_fixed && is_named(it, {name});
    });
  });
  return given;
}

Loaded load(const Source& source, Host& host, llvm::LLVMContext& context) {
  TokenList tokens = tokenize(source, host);
  drop_unused_headers(tokens);
  PrunedText pruned(std::move(tokens));
  while (true) {
    std::string text = pruned.write();
    Program program = compile(text, context);
    if (program.errors.empty()) {
      Dialect dialect{.language = Language::cuda,
                      .given_names = replacing_names(program, source.given_names),
                      .loaded_arguments = source.loaded_arguments};
      return {{std::move(text), std::move(dialect)}, std::move(program), pruned.lost_kernels()};
    }
    pruned.prune(program.errors);
  }
}

struct NormalKernel {
  std::unique_ptr<llvm::Module> module;
  std::vector<ArgumentSignature> arguments;
};

NormalKernel convert(const Program& program, const Kernel& kernel, const Dialect& dialect) try {
  if (kernel.symbol.empty()) {
    throw Error(ErrorKind::job, "it is a template, so put its arguments in place of the dots");
  }
  std::unique_ptr<llvm::Module> module = llvm::CloneModule(*program.module);
  llvm::Function* function = module->getFunction(kernel.symbol);
  if (function == nullptr || function->isDeclaration()) {
    throw Error(ErrorKind::job, "there is no code for it");
  }
  module->setTargetTriple("spir64");
  module->addModuleFlag(llvm::Module::Max, cuda_flag, 1);
  resolve_calls(*function);
  check_assembly(*function);
  lower_built_ins(*function);
  std::vector<ArgumentSignature> arguments =
      bind_arguments(*function, kernel, program.variables, dialect.given_names);
  function =
      &load_arguments(*module->getFunction(kernel.name), arguments, dialect.loaded_arguments);
  join_ids(*function);
  normalize(*function);
  return {std::move(module), std::move(arguments)};
} catch (const Obstacle& obstacle) {
  throw Error(ErrorKind::job, obstacle.place.text() + ": " + refusal_of(obstacle.cause));
}

KernelInfo without_footprint(std::string name, std::string obstacle) {
  return {{.name = std::move(name)}, nullptr, std::move(obstacle), Language::cuda};
}

}  // namespace

Analysis analyse(const Source& source, Host& host) {
  llvm::LLVMContext context;
  const Loaded loaded = load(source, host, context);
  Analysis analysis{loaded.flat.text, loaded.flat.dialect};
  for (const Kernel& kernel : loaded.program.kernels) {
    KernelInfo& info = analysis.kernels.emplace_back(
        without_footprint(kernel.name, "the job does not run this kernel"));
    info.launch_bound = kernel.launch_bound;
    if (source.kernels && !llvm::is_contained(*source.kernels, kernel.name)) continue;
    try {
      NormalKernel normal = convert(loaded.program, kernel, analysis.dialect);
      info.arguments = std::move(normal.arguments);
      info.footprint =
          std::make_shared<Footprint>(extract_footprint(*normal.module->getFunction(kernel.name)));
      info.obstacle.clear();
    } catch (const std::runtime_error& error) {
      info.obstacle = error.what();
    }
  }
  for (const auto& [name, cause] : loaded.lost_kernels) {
    analysis.kernels.push_back(without_footprint(name, cause));
  }
  return analysis;
}

FlatSource flatten(const Source& source, Host& host) {
  llvm::LLVMContext context;
  return load(source, host, context).flat;
}

std::unique_ptr<llvm::Module> normal_form_of(const FlatSource& source, const std::string& kernel,
                                             llvm::LLVMContext& context) {
  const Program program = compile(source.text, context);
  const auto found = std::ranges::find(program.kernels, kernel, &Kernel::name);
  if (found == program.kernels.end()) {
    throw Error(ErrorKind::job, fmt::format("there is no code for a kernel '{}'", kernel));
  }
  return convert(program, *found, source.dialect).module;
}

}  // namespace clyoke::compiler::cuda
