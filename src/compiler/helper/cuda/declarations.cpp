#include "compiler/helper/cuda/declarations.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace clyoke::compiler::cuda {
namespace {

class Splitter {
 public:
  explicit Splitter(const std::vector<Token>& tokens) : tokens_(tokens) {}

  std::vector<Declaration> run() && {
    split(0, tokens_.size(), {});
    return std::move(found_);
  }

 private:
  bool is(std::size_t at, std::initializer_list<std::string_view> choices) const {
    return at < tokens_.size() && llvm::is_contained(choices, std::string_view(tokens_[at].text));
  }

  /// Past the token, or past all that it opens.
  std::size_t after(std::size_t at) const {
    int depth = 0;
    do {
      if (is(at, {"(", "[", "{"})) ++depth;
      if (is(at, {")", "]", "}"})) --depth;
    } while (++at < tokens_.size() && depth > 0);
    return std::min(at, tokens_.size());
  }

  std::size_t after_angles(std::size_t at, std::size_t end) const {
    std::ptrdiff_t depth = 0;
    do {
      if (is(at, {"<"})) ++depth;
      if (is(at, {">", ">>", ">>>"})) depth -= std::ssize(tokens_[at].text);
      at = after(at);
    } while (at < end && depth > 0 && !is(at, {";", "{"}));
    return at;
  }

  bool opens_parameters(std::size_t at) const {
    return is(at, {"("}) && !is(at + 1, {"*", "&"}) && at > 0 &&
           (is_identifier(tokens_[at - 1]) || is(at - 1, {">", ">>"})) &&
           !is(at - 1, {"__attribute__", "__declspec", "alignas", "decltype", "sizeof", "noexcept",
                        "static_assert", "__asm__", "__typeof__"});
  }

  /// `context` has the parent and scope that all of them share.
  void split(std::size_t at, std::size_t end, const Declaration& context) {
    while (at < end) {
      if (is(at, {";"}) || tokens_[at].text.starts_with("#pragma")) {
        ++at;
      } else if (is(at, {"public", "protected", "private"}) && is(at + 1, {":"})) {
        at += 2;
      } else if (const auto past = split_namespace(at, end, context)) {
        at = *past;
      } else {
        at = split_one(at, end, context);
      }
    }
  }

  std::optional<std::size_t> split_namespace(std::size_t at, std::size_t end, Declaration context) {
    if (is(at, {"inline"})) ++at;
    if (is(at, {"extern"})) {
      at += 2;
    } else if (is(at, {"namespace"})) {
      for (++at; at < end && !is(at, {"{", "=", ";"}); ++at) {
        if (is_identifier(tokens_[at])) context.scope += tokens_[at].text + "::";
      }
    } else {
      return std::nullopt;
    }
    if (!is(at, {"{"})) return std::nullopt;
    const std::size_t past = after(at);
    split(at + 1, past - 1, context);
    return past;
  }

  /// Finds what kind it is, and returns where its head ends.
  std::size_t read_head(Declaration& it, std::size_t end) const {
    std::size_t at = it.begin;
    bool is_enum = false;
    while (at < end && !is(at, {";", "{", "=", ":"})) {
      if (it.kind != Declaration::Kind::function && is(at, {"<"})) {
        at = after_angles(at, end);
        continue;
      }
      if (it.kind != Declaration::Kind::function &&
          (is(at, {"operator"}) || opens_parameters(at))) {
        if (is(at, {"operator"})) at += 2;
        while (at + 1 < end && !is(at, {"("})) ++at;
        it.kind = Declaration::Kind::function;
        it.parameters = at;
        it.parameters_end = after(at) - 1;
      }
      is_enum = is_enum || is(at, {"enum"});
      if (it.kind == Declaration::Kind::other && !is_enum && is(at, {"struct", "class", "union"})) {
        it.kind = Declaration::Kind::record;
      }
      at = after(at);
    }
    return at;
  }

  std::size_t split_one(std::size_t begin, std::size_t end, Declaration it) {
    it.begin = begin;
    std::size_t at = read_head(it, end);
    const bool has_body = it.kind != Declaration::Kind::other && is(at, {"{", ":"});
    if (!has_body && it.kind == Declaration::Kind::record) it.kind = Declaration::Kind::other;
    const bool is_function = it.kind == Declaration::Kind::function;
    it.body = at;
    const auto opens_body = [&] {
      // A constructor may initialise its members in braces.
      return has_body && is(at, {"{"}) &&
             (!is_function || at == it.body || is(at - 1, {")", "}", "..."}));
    };
    while (at < end && !is(at, {";"}) && !opens_body()) at = after(at);
    const std::size_t brace = at;
    while (!is_function && at < end && !is(at, {";"})) at = after(at);
    it.end = std::min(after(at), end);
    if (!has_body) it.body = it.end;

    found_.push_back(it);
    if (it.kind == Declaration::Kind::record && is(brace, {"{"})) {
      split(brace + 1, after(brace) - 1, {.parent = found_.size() - 1});
    }
    return it.end;
  }

  const std::vector<Token>& tokens_;
  std::vector<Declaration> found_;
};

}  // namespace

std::vector<Declaration> split_declarations(const std::vector<Token>& tokens) {
  return Splitter(tokens).run();
}

bool is_identifier(const Token& token) {
  return !llvm::isDigit(token.text.front()) &&
         llvm::all_of(token.text, [](char it) { return llvm::isAlnum(it) || it == '_'; });
}

}  // namespace clyoke::compiler::cuda
