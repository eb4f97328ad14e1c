#include "compiler/helper/cuda/program.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/Regex.h>

#include "compiler/helper/cuda/slots.h"
#include "compiler/helper/cuda/tokens.h"
#include "compiler/helper/frontend/clang_instance.h"

namespace clyoke::compiler::cuda {
namespace {

class ErrorList : public clang::DiagnosticConsumer {
 public:
  explicit ErrorList(std::vector<CompileError>& errors) : errors_(errors) {}

 private:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error) {
      llvm::SmallString<128> message;
      diagnostic.FormatDiagnostic(message);
      static const llvm::Regex unknown("undeclared identifier|unknown type name|no template named");
      errors_.push_back({message.str().str(), {}, unknown.match(message)});
    }
    if (errors_.empty() || diagnostic.getLocation().isInvalid()) return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const auto [file, offset] = sources.getDecomposedExpansionLoc(diagnostic.getLocation());
    if (file == sources.getMainFileID()) errors_.back().offsets.push_back(offset);
  }

  std::vector<CompileError>& errors_;
};

class DeviceCodeOnly : public clang::MultiplexConsumer {
 public:
  using MultiplexConsumer::MultiplexConsumer;

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    return function == nullptr || (!function->hasAttr<clang::CUDADeviceAttr>() &&
                                   !function->hasAttr<clang::CUDAGlobalAttr>());
  }
};

class KernelFinder {
 public:
  KernelFinder(const clang::ASTContext& ast, clang::CodeGenerator& generator)
      : generator_(generator), style_(ast.getPrintingPolicy()) {
    style_.SuppressUnwrittenScope = 1;
    visit(*ast.getTranslationUnitDecl());
  }

  /// Overloads get their parameters added to their names.
  std::vector<Kernel> kernels() {
    std::vector<Kernel> all;
    for (const auto& [name, function] : found_) {
      const auto same = llvm::count_if(found_, [&](auto& other) { return other.first == name; });
      all.push_back(describe(same > 1 && function != nullptr ? name + parameters(*function) : name,
                             function));
    }
    for (const auto& [name, function] : requested_) {
      std::erase_if(all, [&](const Kernel& it) { return it.name == name; });
      all.push_back(describe(name, function));
    }
    return all;
  }

 private:
  using Entry = std::pair<std::string, const clang::FunctionDecl*>;

  static bool is_kernel(const clang::FunctionDecl* function) {
    return function != nullptr && function->hasAttr<clang::CUDAGlobalAttr>() &&
           function->isDefined();
  }

  void visit(const clang::DeclContext& scope) {
    for (const clang::Decl* declaration : scope.decls()) {
      if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
        visit(*llvm::cast<clang::DeclContext>(declaration));
      } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
        add_request(*variable);
      } else if (const clang::FunctionDecl* function = declaration->getAsFunction();
                 is_kernel(function) && function->doesThisDeclarationHaveABody()) {
        add_kernel(*function);
      }
    }
  }

  void add_kernel(const clang::FunctionDecl& function) {
    std::string name;
    llvm::raw_string_ostream text(name);
    function.getNameForDiagnostic(text, style_, true);
    const clang::FunctionTemplateDecl* pattern = function.getDescribedFunctionTemplate();
    if (pattern == nullptr) {
      found_.emplace_back(name, &function);
      return;
    }
    if (!llvm::is_contained(found_, Entry(name + "<...>", nullptr))) {
      found_.emplace_back(name + "<...>", nullptr);
    }
    for (const clang::FunctionDecl* instance : pattern->specializations()) {
      const auto kind = instance->getTemplateSpecializationKind();
      if (kind == clang::TSK_ExplicitInstantiationDefinition) add_kernel(*instance);
    }
  }

  void add_request(const clang::VarDecl& variable) {
    const auto* name = variable.getAttr<clang::AnnotateAttr>();
    if (name == nullptr || !variable.getName().starts_with(request_prefix)) return;
    const clang::APValue* value = variable.evaluateValue();
    if (value == nullptr || !value->isLValue()) return;
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(
        value->getLValueBase().dyn_cast<const clang::ValueDecl*>());
    if (is_kernel(function)) requested_.emplace_back(name->getAnnotation(), function);
  }

  std::string parameters(const clang::FunctionDecl& function) const {
    std::vector<std::string> types;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      types.push_back(parameter->getType().getUnqualifiedType().getAsString(style_));
    }
    return fmt::format("({})", fmt::join(types, ", "));
  }

  Kernel describe(std::string name, const clang::FunctionDecl* function) {
    Kernel kernel{std::move(name)};
    if (function == nullptr) return kernel;
    function = function->getDefinition();
    kernel.symbol = generator_.GetMangledName({function, clang::KernelReferenceKind::Kernel});
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      kernel.parameters.push_back(describe_parameter(*parameter));
    }
    if (const auto* bounds = function->getAttr<clang::CUDALaunchBoundsAttr>()) {
      kernel.launch_bound =
          bounds->getMaxThreads()->EvaluateKnownConstInt(function->getASTContext()).getZExtValue();
    }
    return kernel;
  }

  clang::CodeGenerator& generator_;
  clang::PrintingPolicy style_;
  std::vector<Entry> found_;
  std::vector<Entry> requested_;
};

class Compiling : public clang::ASTFrontendAction {
 public:
  Compiling(llvm::LLVMContext& context, Program& result) : context_(context), result_(result) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef /*file*/) override {
    generator_ = clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), "program", &clang.getVirtualFileSystem(),
        clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.emplace_back(generator_);
    return std::make_unique<DeviceCodeOnly>(std::move(consumers));
  }

  void EndSourceFileAction() override {
    if (!result_.errors.empty()) return;
    result_.kernels = KernelFinder(getCompilerInstance().getASTContext(), *generator_).kernels();
    for (const llvm::GlobalVariable& global : generator_->GetModule()->globals()) {
      const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(
          generator_->GetDeclForMangledName(global.getName()));
      if (variable != nullptr) {
        result_.variables.emplace(global.getName(), describe_variable(*variable));
      }
    }
    result_.module.reset(generator_->ReleaseModule());
  }

  llvm::LLVMContext& context_;
  Program& result_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

Program compile(const std::string& text, llvm::LLVMContext& context) {
  Program program;
  ErrorList errors(program.errors);
  Compiling action(context, program);
  const auto files = llvm::makeIntrusiveRefCnt<VirtualFiles>();
  const auto clang = make_clang(text, {.language = Language::cuda}, files, errors);
  clang->getFrontendOpts().SkipFunctionBodies = 1;
  // The text is expanded already.
  clang->getPreprocessorOpts().UsePredefines = false;
  clang->ExecuteAction(action);
  return program;
}

}  // namespace clyoke::compiler::cuda
