#include "compiler/helper/cuda/pruned_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "clyoke/error.h"
#include "compiler/helper/cuda/unsupported.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/spelling.h"

namespace clyoke::compiler::cuda {

PrunedText::PrunedText(TokenList list)
    : list_(std::move(list)), declarations_(split_declarations(list_.tokens)) {}

std::string PrunedText::stand_in(const Declaration& declaration, const Loss& loss) const {
  if (!loss.poisoned.empty()) return fmt::format("_Pragma(\"GCC poison {}\")", loss.poisoned);
  if (!loss.keeps_head) return "";
  if (declaration.kind == Declaration::Kind::record) return ";";
  return fmt::format("{{ __clyoke_broken({}); }}", string_literal(loss.cause));
}

std::string PrunedText::write() {
  // By its first token, each range that is left out.
  std::map<std::size_t, std::pair<std::size_t, std::string>> gaps;
  for (const auto& [index, loss] : losses_) {
    const Declaration& it = declarations_[index];
    gaps[loss.keeps_head ? it.body : it.begin] = {it.end, stand_in(it, loss)};
  }
  // A semicolon after each function is where Clang's recovery from an error in it stops.
  std::vector<bool> ends_function(list_.tokens.size() + 1);
  for (const Declaration& it : declarations_) {
    if (it.kind == Declaration::Kind::function && it.body < it.end) ends_function[it.end] = true;
  }
  written_.clear();
  std::string text;
  const Token* last = nullptr;
  for (std::size_t at = 0; at < list_.tokens.size();) {
    const Token& token = list_.tokens[at];
    constexpr unsigned most_empty_lines = 8;
    if (last == nullptr || token.file != last->file || token.line - last->line > most_empty_lines ||
        token.text.starts_with('#') || last->text.starts_with('#') ||
        last->text.find('\n') != std::string::npos) {
      text += fmt::format("\n#line {} {}\n", token.line, string_literal(list_.files[token.file]));
    } else {
      text.append(token.line - last->line, '\n');
    }
    last = &token;
    written_.emplace_hint(written_.end(), text.size(), at);
    const auto gap = gaps.find(at);
    text += gap != gaps.end() ? gap->second.second : token.text;
    at = gap != gaps.end() ? gap->second.first : at + 1;
    text += ends_function[at] ? " ; " : " ";
  }
  return text + "\n";
}

std::size_t PrunedText::token_at(std::size_t offset) const {
  const auto next = written_.upper_bound(offset);
  return next == written_.begin() ? 0 : std::prev(next)->second;
}

bool PrunedText::is_users(std::size_t token) const {
  return !is_own_header(list_.files[list_.tokens[token].file]);
}

/// The first of its places that is in the user's files.
std::size_t PrunedText::token_of(const CompileError& error) const {
  if (error.offsets.empty()) {
    throw Error(ErrorKind::job, "the kernel does not compile: " + error.message);
  }
  for (const std::size_t offset : error.offsets) {
    if (is_users(token_at(offset))) return token_at(offset);
  }
  return token_at(error.offsets.front());
}

std::optional<std::size_t> PrunedText::declaration_at(std::size_t token) const {
  const auto next = std::ranges::upper_bound(declarations_, token, {}, &Declaration::begin);
  if (next == declarations_.begin()) return std::nullopt;
  std::optional<std::size_t> index = next - declarations_.begin() - 1;
  while (index && token >= declarations_[*index].end) index = declarations_[*index].parent;
  return index;
}

bool PrunedText::has_in_head(const Declaration& declaration, const char* word) const {
  return std::any_of(list_.tokens.data() + declaration.begin,
                     list_.tokens.data() + declaration.body,
                     [&](const Token& token) { return token.text == word; });
}

/// If the token names what has gone, why that has.
std::optional<std::string> PrunedText::earlier_cause(std::size_t token) const {
  if (!is_identifier(list_.tokens[token])) return std::nullopt;
  const std::string& name = list_.tokens[token].text;
  for (const auto& [index, loss] : losses_) {
    if (loss.poisoned == name) return loss.cause;
  }
  const auto first = std::ranges::find_if(list_.tokens, [&](const Token& it) {
    return it.text == name && !is_own_header(list_.files[it.file]);
  });
  const auto mention = static_cast<std::size_t>(first - list_.tokens.begin());
  for (auto index = declaration_at(mention); index; index = declarations_[*index].parent) {
    const auto loss = losses_.find(*index);
    if (loss == losses_.end() || mention == token) continue;
    const bool is_its_own = declarations_[*index].kind != Declaration::Kind::function ||
                            mention + 1 == declarations_[*index].parameters;
    if (is_its_own && mention != loss->second.token) return loss->second.cause;
  }
  return std::nullopt;
}

std::string PrunedText::cause_of(const CompileError& error, std::size_t token) const {
  if (const auto cause = earlier_cause(token)) return *cause;
  const Token& at = list_.tokens[token];
  const std::string place = fmt::format("{}:{}: ", list_.files[at.file], at.line);
  if (const auto feature = unsupported_feature(list_.tokens, token)) {
    return place + refusal_of(*feature);
  }
  // A note may point at what is left of a record.
  if (const auto noted =
          losses_.find(declaration_at(token_at(error.offsets.back())).value_or(SIZE_MAX));
      noted != losses_.end() && declarations_[noted->first].kind == Declaration::Kind::record) {
    return noted->second.cause;
  }
  if (!error.is_unknown_name || list_.missing_headers.empty()) return place + error.message;
  return fmt::format(
      "{}{}; if that is in a header that was not found ({}), name its folder with -I", place,
      error.message, fmt::join(list_.missing_headers, ", "));
}

void PrunedText::lose(std::size_t index, Loss loss, const Losses& before) {
  const Declaration& it = declarations_[index];
  const bool is_function = it.kind == Declaration::Kind::function;
  const auto earlier = before.find(index);
  loss.keeps_head = earlier == before.end() && loss.token >= it.body && !has_in_head(it, "typedef");
  // Without any other member, a record might have another layout or meaning.
  if (it.parent && (!is_function || (!loss.keeps_head && has_in_head(it, "virtual")))) {
    return lose(*it.parent, std::move(loss), before);
  }
  // The first error of a round decides.
  if (earlier == before.end() ? losses_.contains(index) : !losses_.at(index).keeps_head) return;
  if (earlier != before.end()) loss.cause = earlier->second.cause;
  // No call that compiles can have an argument of an unknown type.
  const bool is_callable = loss.token < it.parameters || loss.token > it.parameters_end;
  if (is_function && !loss.keeps_head && is_callable && has_in_head(it, "__device__") &&
      !has_in_head(it, "operator") && is_identifier(list_.tokens[it.parameters - 1])) {
    loss.poisoned = list_.tokens[it.parameters - 1].text;
  }
  losses_[index] = std::move(loss);
}

void PrunedText::prune(const std::vector<CompileError>& errors) {
  const Losses before = losses_;
  for (const CompileError& error : errors) {
    const std::size_t token = token_of(error);
    const auto index = declaration_at(token);
    if (!index) continue;
    Loss loss{cause_of(error, token), token};
    // Two files of a job may each have their own.
    if (error.message.find("redefinition") != std::string::npos &&
        token < declarations_[*index].body && is_users(token_at(error.offsets.back())) &&
        is_identifier(list_.tokens[token])) {
      loss.poisoned = list_.tokens[token].text;
    }
    lose(*index, std::move(loss), before);
  }
  if (losses_ == before) {
    throw Error(ErrorKind::job, "the kernel does not compile:\n" +
                                    cause_of(errors.front(), token_of(errors.front())));
  }
}

std::map<std::string, std::string> PrunedText::lost_kernels() const {
  std::map<std::string, std::string> kernels;
  for (const auto& [index, loss] : losses_) {
    const Declaration& it = declarations_[index];
    const auto* const first = list_.tokens.data() + it.begin;
    const auto* const end = list_.tokens.data() + it.end;
    if (std::any_of(first, end,
                    [](auto& token) { return token.text.starts_with(request_prefix); })) {
      const auto* name = std::find_if(first, end, [](auto& token) { return token.text[0] == '"'; });
      // A request has no line of its own.
      const llvm::StringRef cause = loss.cause;
      kernels[name->text.substr(1, name->text.size() - 2)] =
          cause.starts_with(list_.files[name->file]) ? cause.split(": ").second : cause;
    } else if (it.kind == Declaration::Kind::function && !loss.keeps_head && it.body < it.end &&
               has_in_head(it, "__global__")) {
      kernels[it.scope + list_.tokens[it.parameters - 1].text] = loss.cause;
    } else if (it.kind != Declaration::Kind::function && has_in_head(it, "__global__")) {
      // A mistake before a kernel has swallowed it.
      throw Error(ErrorKind::job, "the kernel does not compile:\n" + loss.cause);
    }
  }
  return kernels;
}

}  // namespace clyoke::compiler::cuda
