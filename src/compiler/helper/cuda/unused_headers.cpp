#include "compiler/helper/cuda/unused_headers.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <span>

#include "compiler/helper/cuda/declarations.h"
#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler::cuda {
namespace {

/// Null unless it declares just one name, which code must spell in order to use it.
const Token* sole_name(const Declaration& it, std::span<const Token> tokens) {
  const std::span<const Token> head = tokens.subspan(it.begin, it.body - it.begin);
  const auto last = [&](const char* word) {
    return std::find_if(head.rbegin(), head.rend(),
                        [&](auto& token) { return token.text == word; });
  };
  if (last("operator") != head.rend()) return nullptr;
  if (it.kind == Declaration::Kind::function) return &tokens[it.parameters - 1];
  if (it.kind == Declaration::Kind::record && tokens[it.end - 2].text == "}") return &head.back();
  const bool is_import = head.front().text == "using" && last("=") == head.rend() &&
                         last(",") == head.rend() && last("namespace") == head.rend();
  return is_import ? &tokens[it.end - 2] : nullptr;
}

}  // namespace

void drop_unused_headers(TokenList& list) {
  std::vector<Token>& tokens = list.tokens;
  std::vector<bool> is_dropped(tokens.size());
  llvm::StringMap<std::vector<std::pair<std::size_t, std::size_t>>> unreached;
  for (const Declaration& it : split_declarations(tokens)) {
    if (it.parent || !is_own_header(list.files[tokens[it.begin].file])) continue;
    const Token* name = sole_name(it, tokens);
    if (name == nullptr || !is_identifier(*name)) continue;
    unreached[name->text].emplace_back(it.begin, it.end);
    for (std::size_t at = it.begin; at < it.end; ++at) is_dropped[at] = true;
  }

  // Clang and `PrunedText` use these without the source's saying so.
  std::vector<llvm::StringRef> reached{"initializer_list", "__clyoke_broken"};
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is_dropped[at]) reached.emplace_back(tokens[at].text);
  }
  while (!reached.empty()) {
    const auto found = unreached.find(reached.back());
    reached.pop_back();
    if (found == unreached.end()) continue;
    for (const auto& [begin, end] : found->second) {
      for (std::size_t at = begin; at < end; ++at) {
        is_dropped[at] = false;
        reached.emplace_back(tokens[at].text);
      }
    }
    unreached.erase(found);
  }

  std::vector<Token> kept;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is_dropped[at]) kept.push_back(std::move(tokens[at]));
  }
  tokens = std::move(kept);
}

}  // namespace clyoke::compiler::cuda
