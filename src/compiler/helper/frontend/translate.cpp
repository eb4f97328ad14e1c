#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

#include "compiler/helper/frontend/clang_instance.h"
#include "compiler/helper/frontend/frontend.h"
#include "compiler/helper/frontend/scalar_of.h"
#include "compiler/helper/normal_form.h"

namespace clyoke::compiler {
namespace {

std::optional<VectorType> vector_type_of(clang::QualType type, const clang::ASTContext& ast) {
  if (const auto* atomic = type->getAs<clang::AtomicType>()) type = atomic->getValueType();
  const auto* vector = type->getAs<clang::VectorType>();
  const auto scalar = scalar_of(vector != nullptr ? vector->getElementType() : type, ast);
  if (!scalar) return std::nullopt;
  return VectorType{*scalar, vector != nullptr ? vector->getNumElements() : 1};
}

Passing passing_of(clang::QualType type) {
  if (type->isOpenCLSpecificType() || type->isPipeType()) return Passing::opaque;
  if (!type->isPointerType()) return Passing::value;
  const clang::LangAS space = type->getPointeeType().getAddressSpace();
  if (space == clang::LangAS::opencl_constant) return Passing::constant_pointer;
  return space == clang::LangAS::opencl_local ? Passing::local_pointer : Passing::global_pointer;
}

ArgumentSignature describe_argument(const clang::ParmVarDecl& parameter) {
  const clang::ASTContext& ast = parameter.getASTContext();
  clang::QualType type = parameter.getType();
  ArgumentSignature argument{.name = parameter.getName().str(), .passing = passing_of(type)};
  if (type->isPointerType()) {
    type = type->getPointeeType();
    if (const clang::ConstantArrayType* row = ast.getAsConstantArrayType(type)) {
      argument.row_length = ast.getConstantArrayElementCount(row);
      type = ast.getBaseElementType(type);
    }
    argument.is_const = type.isConstQualified() || argument.passing == Passing::constant_pointer;
  }
  type = type.getUnqualifiedType();
  argument.type_name = type.getAsString(ast.getPrintingPolicy());
  if (const auto built_in = vector_type_named(argument.type_name);
      built_in && built_in->lanes == 1) {
    argument.type_name = name_of(built_in->scalar);
  }
  if (argument.passing == Passing::opaque || type->isIncompleteType()) return argument;
  argument.type = vector_type_of(type, ast);
  argument.size = ast.getTypeSizeInChars(type).getQuantity();
  return argument;
}

std::vector<KernelSignature> kernels_in(const clang::ASTContext& ast) {
  std::vector<KernelSignature> kernels;
  for (const clang::Decl* declaration : ast.getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function == nullptr || !function->hasAttr<clang::OpenCLKernelAttr>() ||
        !function->doesThisDeclarationHaveABody() || function->isInvalidDecl() ||
        llvm::any_of(function->parameters(), std::mem_fn(&clang::Decl::isInvalidDecl))) {
      continue;
    }
    KernelSignature& kernel = kernels.emplace_back();
    kernel.name = function->getName();
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      kernel.arguments.push_back(describe_argument(*parameter));
    }
    if (const auto* size = function->getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      kernel.required_local = {size->getXDim(), size->getYDim(), size->getZDim()};
    }
  }
  return kernels;
}

class BodyFilter : public clang::ASTConsumer {
 public:
  explicit BodyFilter(const std::set<std::string>* wanted) : wanted_(wanted) {}

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl& function = *declaration->getAsFunction();
    return !function.isStatic() && !wanted_->contains(function.getNameAsString());
  }

 private:
  const std::set<std::string>* wanted_;
};

/// Clang's own action for this would link every pass and back end of LLVM into the program.
class Translating : public clang::ASTFrontendAction {
 public:
  Translating(llvm::LLVMContext& context, const std::set<std::string>* wanted, Translation& result)
      : context_(context), wanted_(wanted), result_(result) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef /*file*/) override {
    generator_ = clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), "program", &clang.getVirtualFileSystem(),
        clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_);
    clang.getFrontendOpts().SkipFunctionBodies = wanted_ != nullptr ? 1 : 0;
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.emplace_back(generator_);
    consumers.push_back(std::make_unique<BodyFilter>(wanted_));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override {
    result_.kernels = kernels_in(getCompilerInstance().getASTContext());
    result_.module.reset(generator_->ReleaseModule());
  }

  llvm::LLVMContext& context_;
  const std::set<std::string>* wanted_;
  Translation& result_;
  clang::CodeGenerator* generator_ = nullptr;
};

/// The IR shows only where a product and a sum may be fused, not where that was forbidden.
bool forbids_fusing(const std::string& text) {
  return llvm::Regex(R"(FP_CONTRACT[[:blank:]]+OFF|fp[[:blank:]]+contract *\( *off)").match(text);
}

}  // namespace

Translation translate(const FlatSource& source, llvm::LLVMContext& context,
                      const std::set<std::string>* wanted) {
  Translation result;
  llvm::raw_string_ostream log(result.errors);
  const auto style = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  style->ShowPresumedLoc = 1;
  style->ShowCarets = 0;
  clang::TextDiagnosticPrinter printer(log, style.get());
  Translating action(context, wanted, result);
  const auto files = llvm::makeIntrusiveRefCnt<VirtualFiles>();
  if (make_clang(source.text, source.dialect, files, printer)->ExecuteAction(action)) {
    result.errors.clear();
    if (forbids_fusing(source.text))
      result.module->addModuleFlag(llvm::Module::Max, unfused_flag, 1);
  } else {
    result.module.reset();
  }
  return result;
}

}  // namespace clyoke::compiler
