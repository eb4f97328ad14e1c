#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/helper/cuda/declarations.h"
#include "compiler/helper/cuda/program.h"

namespace clyoke::compiler::cuda {

/// A program's text, less the declarations in which Clang has found errors.
///
///     std::string name;
///     __device__ int f() { return cub::g(); }    __device__ int f() { __clyoke_refuse("..."); }
///     __global__ void k() {}                     __global__ void k() {}
///
/// Clang's own recovery from an error may drop a statement in silence. So only a text without
/// errors is ever used, and whatever needs a part that has gone fails in its turn.
class PrunedText {
 public:
  explicit PrunedText(TokenList list);

  /// Errors that are given to `prune` have their places in the latest text.
  std::string write();
  /// Throws ErrorKind::job if leaving things out does not help.
  void prune(const std::vector<CompileError>& errors);

  /// The kernels that have gone whole, each with the cause.
  std::map<std::string, std::string> lost_kernels() const;

 private:
  struct Loss {
    /// As "file:line: cause".
    std::string cause;
    /// The token that the error was at.
    std::size_t token = 0;
    bool keeps_head = false;
    /// A name that may no longer be used, since it could now mean something else.
    std::string poisoned;

    bool operator==(const Loss&) const = default;
  };
  /// By the index of their declaration.
  using Losses = std::map<std::size_t, Loss>;

  std::size_t token_at(std::size_t offset) const;
  bool is_users(std::size_t token) const;
  std::size_t token_of(const CompileError& error) const;
  std::optional<std::size_t> declaration_at(std::size_t token) const;
  bool has_in_head(const Declaration& declaration, const char* word) const;
  std::string cause_of(const CompileError& error, std::size_t token) const;
  std::optional<std::string> earlier_cause(std::size_t token) const;
  void lose(std::size_t index, Loss loss, const Losses& before);
  std::string stand_in(const Declaration& declaration, const Loss& loss) const;

  TokenList list_;
  std::vector<Declaration> declarations_;
  Losses losses_;
  /// By their offsets in the latest text, the tokens that it has.
  std::map<std::size_t, std::size_t> written_;
};

}  // namespace clyoke::compiler::cuda
