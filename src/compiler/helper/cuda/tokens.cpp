#include "compiler/helper/cuda/tokens.h"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Pragma.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "clyoke/error.h"
#include "compiler/helper/frontend/clang_instance.h"
#include "compiler/helper/frontend/flat_text.h"
#include "compiler/helper/frontend/source_parts.h"

namespace clyoke::compiler::cuda {
namespace {

constexpr std::size_t most_tokens = 4'000'000;

/// Whether clyoke's own headers stand in for it, as far as device code goes.
bool is_standard_header(llvm::StringRef name) {
  static const llvm::Regex known(
      "^([a-z_]+|(std.*|string|math|float|limits|time|ctype|errno|inttypes|unistd|getopt|omp|"
      "sys/.*|cuda|cuda_runtime.*|device_.*|vector_.*)\\.h)$");
  return known.match(name);
}

class MissingHeaders : public clang::PPCallbacks {
 public:
  explicit MissingHeaders(std::vector<std::string>& names) : names_(names) {}

  bool FileNotFound(llvm::StringRef name) override {
    if (!is_standard_header(name) && !llvm::is_contained(names_, name)) names_.emplace_back(name);
    return true;
  }

 private:
  std::vector<std::string>& names_;
};

class Tokenizing : public clang::PreprocessorFrontendAction, public clang::DiagnosticConsumer {
 public:
  explicit Tokenizing(const VirtualFiles& files) : files_(files) {}

  TokenList result;
  std::string errors;

 private:
  class KeptPragma : public clang::PragmaHandler {
   public:
    KeptPragma(llvm::StringRef name, Tokenizing& run) : PragmaHandler(name), run_(run) {}

    void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                      clang::Token& token) override {
      std::string text = "#pragma";
      for (; token.isNot(clang::tok::eod); preprocessor.Lex(token)) {
        text += " " + preprocessor.getSpelling(token);
      }
      run_.add(std::move(text), introducer.Loc);
    }

   private:
    Tokenizing& run_;
  };

  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    // For its limits on includes.
    preprocessor.addPPCallbacks(std::make_unique<FlatText>(preprocessor, files_));
    preprocessor.addPPCallbacks(std::make_unique<MissingHeaders>(result.missing_headers));
    preprocessor.IgnorePragmas();
    for (const char* name : {"unroll", "nounroll", "pack"}) {
      preprocessor.AddPragmaHandler(std::make_unique<KeptPragma>(name, *this).release());
    }
    preprocessor.EnterMainSourceFile();
    clang::Token token{};
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      if (result.tokens.size() > most_tokens) {
        errors = fmt::format("\na program may have at most {} tokens", most_tokens);
        return;
      }
      add(preprocessor.getSpelling(token), token.getLocation());
    }
  }

  void add(std::string text, clang::SourceLocation location) {
    const clang::PresumedLoc place =
        getCompilerInstance().getSourceManager().getPresumedLoc(location);
    const auto [file, is_new] = indices_.try_emplace(place.getFilename(), result.files.size());
    if (is_new) result.files.push_back(files_.shown(place.getFilename()));
    result.tokens.push_back({std::move(text), file->second, place.getLine()});
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error) errors += '\n' + error_line(diagnostic, files_);
  }

  const VirtualFiles& files_;
  llvm::StringMap<std::uint32_t> indices_;
};

/// Declares a pointer to the kernel `f<float>` or `f(float*, int)`, which makes Clang find it.
std::string request_for(llvm::StringRef kernel, std::size_t index) {
  const auto is_allowed = [](char letter) {
    return llvm::isAlnum(letter) || llvm::StringRef("_:<>(), *&+-").contains(letter);
  };
  if (!llvm::all_of(kernel, is_allowed) || kernel.count('(') != kernel.count(')')) {
    throw Error(ErrorKind::arguments, fmt::format("'{}' is not a kernel's name", kernel.str()));
  }
  const std::size_t parameters = kernel.ends_with(")") ? kernel.rfind('(') : kernel.size();
  const std::string variable = fmt::format("{}{}", request_prefix, index);
  return fmt::format("__attribute__((annotate(\"{}\"))) {} = &{};\n", kernel.str(),
                     parameters == kernel.size()
                         ? "auto " + variable
                         : fmt::format("void (*{}){}", variable, kernel.substr(parameters).str()),
                     kernel.take_front(parameters).str());
}

}  // namespace

TokenList tokenize(const Source& source, Host& host) {
  const auto files = llvm::makeIntrusiveRefCnt<VirtualFiles>(&host);
  const std::string headers = fmt::format("{}/clyoke/cuda", VirtualFiles::built_in_folder);
  std::string text =
      fmt::format("#include \"{}/prelude.h\"\n{}", headers, list_of_parts(source, *files));
  const std::vector<std::string> kernels = source.kernels.value_or(std::vector<std::string>());
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (kernels[i].find_first_of("<(") != std::string::npos) text += request_for(kernels[i], i);
  }

  Tokenizing run(*files);
  const auto clang = make_clang(text, {.language = Language::cuda}, files, run);
  // First, so that a toolkit's folder in -I does no harm.
  for (const auto group : {clang::frontend::Quoted, clang::frontend::Angled}) {
    clang->getHeaderSearchOpts().AddPath(headers + "/toolkit", group, false, true);
  }
  set_search_path(source, clang->getHeaderSearchOpts());
  clang->ExecuteAction(run);
  if (!run.errors.empty()) throw Error(ErrorKind::job, "the kernel does not compile:" + run.errors);
  accept_nvcc_habits(run.result.tokens);
  return std::move(run.result);
}

}  // namespace clyoke::compiler::cuda
