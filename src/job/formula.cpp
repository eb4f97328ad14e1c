#include "job/formula.h"

#include <muParserBase.h>

#include <cmath>

#include "job/messages.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

/// muparser has only doubles, so each word travels as a number that no job would compute.
double word_code(std::size_t index) {
  return 0x1.23456789abcdep-1000 * static_cast<double>(index + 1);
}

std::string operand_name(std::size_t token) {
  return "v" + std::to_string(token);
}

double floored_mod(double value, double divisor) {
  if (std::isfinite(value) && std::abs(value) >= exact_integer_limit) {
    throw Mistake("mod() is not exact beyond 2^53");
  }
  const double rest = std::fmod(value, divisor);
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

std::string explain(const mu::ParserError& error) {
  switch (error.GetCode()) {
    case mu::ecTOO_MANY_PARAMS:
      return fmt::format("{}() has too many arguments", error.GetToken());
    case mu::ecTOO_FEW_PARAMS:
      return fmt::format("{}() has too few arguments", error.GetToken());
    case mu::ecMISSING_ELSE_CLAUSE:
      return "a '?' has no ':'";
    case mu::ecMISPLACED_COLON:
      return "a ':' has no '?'";
    default:
      return "an operator is out of place";
  }
}

}  // namespace

/// Far cheaper to construct than mu::Parser, which defines dozens of functions.
class Formula::Calculator final : public mu::ParserBase {
 public:
  Calculator() {
    Init();
    // It regroups arithmetic, which changes the rounding.
    EnableOptimizer(false);
  }

 private:
  void InitCharSets() override {
    DefineNameChars("0123456789abcdefghijklmnopqrstuvwxyz");
    DefineOprtChars("+-*^/?<>=!&|");
    DefineInfixOprtChars("+-");
  }

  void InitFun() override {
    DefineFun("min", +[](const double* x, int n) { return *std::min_element(x, x + n); });
    DefineFun("max", +[](const double* x, int n) { return *std::max_element(x, x + n); });
    DefineFun("mod", floored_mod);
    DefineFun("ceil", +[](double x) { return std::ceil(x); });
    DefineFun("floor", +[](double x) { return std::floor(x); });
    DefineFun("abs", +[](double x) { return std::abs(x); });
    DefineFun("sqrt", +[](double x) { return std::sqrt(x); });
  }

  void InitConst() override {}

  void InitOprt() override {
    DefineInfixOprt("-", +[](double x) { return -x; });
    DefineInfixOprt("+", +[](double x) { return x; });
  }
};

Formula::Formula(std::vector<Token> tokens)
    : tokens_(std::move(tokens)),
      operands_(tokens_.size()),
      is_external_(tokens_.size()),
      calculator_(std::make_unique<Calculator>()) {
  static const Words arithmetic = {"+", "-", "*", "/", "^"};
  try {
    std::string text;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      const Token& token = tokens_[i];
      if (token.is_operand()) calculator_->DefineVar(operand_name(i), &operands_[i]);
      text += token.is_operand() ? operand_name(i) : token.text;
      if (token.kind != Token::Kind::function) text += ' ';
      has_arithmetic_ = has_arithmetic_ || contains(arithmetic, token.text);
    }
    calculator_->SetExpr(text);
    // muparser parses on first use.
    calculator_->Eval();
  } catch (const mu::ParserError& error) {
    throw Mistake(explain(error));
  }
}

Formula::~Formula() = default;

void Formula::read_from(const std::string& name, double* place) {
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].kind != Token::Kind::name || tokens_[i].text != name) continue;
    calculator_->DefineVar(operand_name(i), place);
    is_external_[i] = true;
  }
}

void Formula::assign(const Scope& scope) {
  words_.clear();
  std::vector<bool> holds_word;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const Token& token = tokens_[i];
    if (!token.is_operand() || is_external_[i]) continue;
    const Value& value = token.kind == Token::Kind::name ? look_up(token.text, scope) : token.value;
    operands_[i] = operand_value(value);
    if (is_word(value)) {
      holds_word.resize(tokens_.size());
      holds_word[i] = true;
    }
  }
  check_words(holds_word);
}

double Formula::operand_value(const Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) {
    if (!contains(words_, *word)) words_.push_back(*word);
    return word_code(std::ranges::find(words_, *word) - words_.begin());
  }
  const double number = to_double(value);
  const bool is_integer = !std::holds_alternative<double>(value);
  if (has_arithmetic_ && is_integer && std::abs(number) >= exact_integer_limit) {
    throw Mistake(fmt::format("arithmetic on {} is not exact beyond 2^53", to_text(value)));
  }
  return number;
}

void Formula::check_words(const std::vector<bool>& holds_word) const {
  const std::size_t size = holds_word.size();
  for (std::size_t i = 0; i < size; ++i) {
    if (!holds_word[i]) continue;
    const bool is_compared = (i >= 2 && tokens_[i - 1].is_equality() && holds_word[i - 2]) ||
                             (i + 2 < size && tokens_[i + 1].is_equality() && holds_word[i + 2]);
    const bool is_branch =
        i > 0 && (tokens_[i - 1].text == "?" || tokens_[i - 1].text == ":") &&
        (i + 1 == size || tokens_[i + 1].text == ":" || tokens_[i + 1].text == ")");
    if (!is_compared && !is_branch) {
      throw Mistake(fmt::format("{} is a word, which can only be compared with another in quotes",
                                tokens_[i].text));
    }
  }
}

double Formula::compute() const {
  return calculator_->Eval();
}

Value Formula::result() const {
  const double number = compute();
  for (std::size_t i = 0; i < words_.size(); ++i) {
    if (number == word_code(i)) return words_[i];
  }
  const auto is_finite = [](double x) { return std::isfinite(x); };
  if (!is_finite(number) && std::ranges::all_of(operands_, is_finite)) {
    throw Mistake(std::isnan(number) ? "the result is not a number (NaN)"
                                     : "the result is infinite, as after a division by zero");
  }
  return simplest_value(number);
}

const Value& look_up(const std::string& name, const Scope& scope) {
  if (const Value* value = scope.find(name)) return *value;
  throw Mistake(fmt::format("unknown name '{}'{}", name, suggestion(name, scope.names())));
}

}  // namespace clyoke::job
