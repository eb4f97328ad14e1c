#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include <cstddef>
#include <map>
#include <string>

#include "compiler/helper/frontend/virtual_files.h"

namespace clyoke::compiler {

/// Watches the preprocessor, and then writes its input as one text in which nothing is left to
/// decide. Macros stay, for the driver to expand, and every line keeps its file and number.
///
///     #include "two.h"          #line 1 "two.h"
///     #ifdef __AVX2__           #define TWO 2
///     int lanes = 4 * TWO;      #line 3 "k.cl"
///     #else                     int lanes = 4 * TWO;
///     int lanes = 1;
///     #endif
class FlatText : public clang::PPCallbacks {
 public:
  FlatText(clang::Preprocessor& preprocessor, const VirtualFiles& files)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), files_(files) {}

  /// Once the preprocessor has finished.
  std::string write() const;

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID previous,
                        clang::SourceLocation place) override;
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation end) override;

 private:
  /// One inclusion of a file. The keys are offsets in it.
  struct Inclusion {
    std::map<unsigned, clang::FileID> included;
    /// From each beginning to its end.
    std::map<unsigned, unsigned> skipped;

    bool skips(unsigned offset) const;
  };

  void write_file(clang::FileID file, std::string& text) const;
  std::string line_mark(clang::FileID file, unsigned offset) const;

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const VirtualFiles& files_;
  std::map<clang::FileID, Inclusion> inclusions_;
  std::size_t bytes_ = 0;
};

}  // namespace clyoke::compiler
