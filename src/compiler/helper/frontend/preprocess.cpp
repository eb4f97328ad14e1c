#include <clang/Basic/DiagnosticLex.h>
#include <clang/Frontend/FrontendActions.h>

#include "clyoke/error.h"
#include "compiler/helper/frontend/clang_instance.h"
#include "compiler/helper/frontend/driver_macros.h"
#include "compiler/helper/frontend/flat_text.h"
#include "compiler/helper/frontend/frontend.h"
#include "compiler/helper/frontend/source_parts.h"

namespace clyoke::compiler {
namespace {

/// One run of the preprocessor, with what is known so far of the driver's macros.
class Preprocessing : public clang::PreprocessorFrontendAction, public clang::DiagnosticConsumer {
 public:
  explicit Preprocessing(const VirtualFiles& files) : files_(files) {}

  std::string text;
  std::string errors;
  std::map<std::string, bool> drivers_names;

 private:
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    auto flattener = std::make_unique<FlatText>(preprocessor, files_);
    auto watcher = std::make_unique<MacroWatcher>(preprocessor);
    const FlatText& flat = *flattener;
    watcher_ = watcher.get();
    preprocessor.addPPCallbacks(std::move(flattener));
    preprocessor.addPPCallbacks(std::move(watcher));
    // No callback tells of an undefined name in a condition.
    preprocessor.getDiagnostics().setSeverity(clang::diag::warn_pp_undef_identifier,
                                              clang::diag::Severity::Remark, {});
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    clang::Token token{};
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      watcher_->note_output(token);
    }
    drivers_names = watcher_->names();
    if (errors.empty()) text = flat.write();
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (diagnostic.getID() == clang::diag::warn_pp_undef_identifier) {
      return watcher_->note_undefined(diagnostic.getArgIdentifier(0)->getName(),
                                      diagnostic.getLocation());
    }
    if (level < clang::DiagnosticsEngine::Error) return;
    errors += '\n' + error_line(diagnostic, files_);
    if (diagnostic.getID() == clang::diag::err_pp_file_not_found) {
      errors += "; put it beside the file that includes it, or name its folder with -I";
    }
  }

  const VirtualFiles& files_;
  MacroWatcher* watcher_ = nullptr;
};

}  // namespace

FlatSource preprocess(const Source& source, Host& host) {
  const auto files = llvm::makeIntrusiveRefCnt<VirtualFiles>(&host);
  const std::string parts = list_of_parts(source, *files);
  DriverMacros macros(source, host);
  // Each answer of the driver's may open a block that tests further names.
  while (true) {
    Preprocessing run(*files);
    const auto clang = make_clang(parts, {source.has_fp64, macros.for_conditions()}, files, run);
    set_search_path(source, clang->getHeaderSearchOpts());
    clang->ExecuteAction(run);
    if (macros.learn(run.drivers_names)) continue;
    if (run.errors.empty()) return {std::move(run.text), {source.has_fp64, macros.for_code()}};
    throw Error(ErrorKind::job, "the kernel does not compile:" + run.errors);
  }
}

}  // namespace clyoke::compiler
