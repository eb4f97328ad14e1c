#include "job/expression.h"

#include <cmath>
#include <mutex>
#include <optional>

#include "job/formula.h"
#include "job/messages.h"
#include "job/value.h"

namespace clyoke::job {

struct Expression::Parsed {
  std::string text;
  std::string origin;
  std::vector<Token> tokens;
  Words names;
  std::mutex formula_mutex;
  /// Empty for a plain name or literal.
  std::optional<Formula> formula;
};

Expression::Expression(std::string text, std::string origin) : parsed_(std::make_shared<Parsed>()) {
  parsed_->text = std::move(text);
  parsed_->origin = std::move(origin);
  try {
    parsed_->tokens = tokenize(parsed_->text);
    parsed_->names = names_among(parsed_->tokens);
    if (parsed_->tokens.size() > 1) parsed_->formula.emplace(parsed_->tokens);
  } catch (const Mistake& mistake) {
    fail(mistake.what());
  }
}

const std::string& Expression::text() const {
  return parsed_->text;
}

const std::string& Expression::origin() const {
  return parsed_->origin;
}

const std::vector<std::string>& Expression::names() const {
  return parsed_->names;
}

Value Expression::evaluate(const Scope& scope) const {
  try {
    if (is_name()) return look_up(names().front(), scope);
    if (!parsed_->formula) return parsed_->tokens.front().value;
    const std::scoped_lock lock(parsed_->formula_mutex);
    parsed_->formula->assign(scope);
    return parsed_->formula->result();
  } catch (const Mistake& mistake) {
    fail(mistake.what());
  }
}

std::uint64_t Expression::size(const Scope& scope) const {
  Value value = evaluate(scope);
  if (const auto* real = std::get_if<double>(&value)) {
    if (*real >= exact_integer_limit) fail(fmt::format("{} is not exact beyond 2^53", *real));
    value = simplest_value(*real);
  }
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return *large;
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr) fail(fmt::format("a size must be a whole number, not {}", to_text(value)));
  if (*whole < 0) fail(fmt::format("a size cannot be negative, and this is {}", *whole));
  return static_cast<std::uint64_t>(*whole);
}

bool Expression::holds(const Scope& scope) const {
  const Value value = evaluate(scope);
  if (is_word(value) || std::isnan(to_double(value))) {
    fail(fmt::format("'{}' is neither true nor false", to_text(value)));
  }
  return to_double(value) != 0;
}

bool Expression::is_name() const {
  return !parsed_->formula && !names().empty();
}

bool Expression::reads(std::string_view name) const {
  return contains(names(), name);
}

bool Expression::is_known(const Scope& scope) const {
  return std::ranges::all_of(names(), [&](auto& name) { return scope.find(name) != nullptr; });
}

std::string Expression::values_in(const Scope& scope) const {
  Words values;
  for (const std::string& name : names()) {
    if (const Value* value = scope.find(name)) values.push_back(name + " = " + to_text(*value));
  }
  return listed(values);
}

std::vector<Expression> Expression::conjuncts() const {
  Words texts(1);
  int depth = 0;
  for (const Token& token : parsed_->tokens) {
    if (token.text == "(") ++depth;
    if (token.text == ")") --depth;
    if (depth == 0 && (token.text == "||" || token.text == "?")) return {*this};
    if (depth == 0 && token.text == "&&") {
      texts.emplace_back();
    } else {
      texts.back() += token.text;
    }
  }
  if (texts.size() == 1) return {*this};
  std::vector<Expression> parts;
  for (std::string& part : texts) parts.emplace_back(std::move(part), origin());
  return parts;
}

std::vector<std::pair<std::string, std::string>> Expression::compared_words() const {
  std::vector<std::pair<std::string, std::string>> pairs;
  const auto note = [&](const Token& name, const Token& word) {
    if (name.kind == Token::Kind::name && is_word(word.value)) {
      pairs.emplace_back(name.text, to_text(word.value));
    }
  };
  const auto& tokens = parsed_->tokens;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (!tokens[i].is_equality()) continue;
    note(tokens[i - 1], tokens[i + 1]);
    note(tokens[i + 1], tokens[i - 1]);
  }
  return pairs;
}

void Expression::fail(std::string_view problem) const {
  fail_at(origin(), "{}", in_context(text(), problem));
}

}  // namespace clyoke::job
