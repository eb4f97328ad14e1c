#include "job/tokens.h"

#include "job/messages.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

Token number_token(std::string_view rest) {
  const bool hex = rest.starts_with("0x") || rest.starts_with("0X");
  const auto continues = [&](std::size_t i) {
    const bool signs_exponent =
        !hex && (rest[i] == '-' || rest[i] == '+') && (rest[i - 1] == 'e' || rest[i - 1] == 'E');
    return is_name_letter(rest[i]) || rest[i] == '.' || signs_exponent;
  };
  std::size_t length = 1;
  while (length < rest.size() && continues(length)) ++length;
  const std::string text(rest.substr(0, length));
  const auto number = parse_number(text);
  if (!number) throw Mistake(fmt::format("'{}' is not a number that fits 64 bits", text));
  return {Token::Kind::literal, text, *number};
}

Token word_token(std::string_view rest) {
  const std::size_t close = rest.find(rest.front(), 1);
  if (close == std::string_view::npos) throw Mistake("a quote is not closed");
  return {Token::Kind::literal, std::string(rest.substr(0, close + 1)),
          choice_value(std::string(rest.substr(1, close - 1)))};
}

Token name_token(std::string_view rest) {
  const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_name_letter));
  const std::size_t next = rest.find_first_not_of(blanks, name.size());
  if (next != std::string_view::npos && rest[next] == '(') {
    const Words functions = {"min", "max", "mod", "ceil", "floor", "abs", "sqrt"};
    if (!contains(functions, name)) {
      throw Mistake(fmt::format("unknown function '{}'{}", name, suggestion(name, functions)));
    }
    return {Token::Kind::function, name};
  }
  if (name == "true" || name == "false") {
    return {Token::Kind::literal, name, std::int64_t{name == "true"}};
  }
  if (name == "inf" || name == "nan") return {Token::Kind::literal, name, *parse_number(name)};
  return {Token::Kind::name, name};
}

Token symbol_token(std::string_view rest) {
  for (const char* symbol : {"==", "!=", "<=", ">=", "&&", "||", "<", ">", "+", "-", "*", "/", "^",
                             "?", ":", "(", ")", ","}) {
    if (rest.starts_with(symbol)) return {Token::Kind::symbol, symbol};
  }
  if (rest.front() == '=') throw Mistake("a lone '=' does not compare; write '=='");
  if (rest.front() == '%') throw Mistake("there is no '%'; write mod(a, b)");
  if (rest.front() == '!') throw Mistake("there is no '!'; write 'a == false'");
  if (rest.front() == '[') throw Mistake("there is no indexing; name a buffer of one value alone");
  throw Mistake(fmt::format("unexpected '{}'", rest.substr(0, rest.find_first_of(blanks))));
}

Token next_token(std::string_view rest) {
  const char first = rest.front();
  if (is_digit(first) || first == '.') return number_token(rest);
  if (first == '\'' || first == '"') return word_token(rest);
  return is_name_letter(first) ? name_token(rest) : symbol_token(rest);
}

void check_alternation(const std::vector<Token>& tokens) {
  bool wants_value = true;
  for (const Token& token : tokens) {
    const bool starts_value = token.kind != Token::Kind::symbol || token.text == "(";
    const bool is_sign = token.text == "-" || token.text == "+";
    if (starts_value != wants_value && !is_sign) {
      if (token.text == "and" || token.text == "or")
        throw Mistake("write '&&' for 'and', and '||' for 'or'");
      throw Mistake(fmt::format("{} is missing before '{}'",
                                wants_value ? "a value" : "an operator", token.text));
    }
    wants_value = !token.is_operand() && token.text != ")";
  }
  if (wants_value) throw Mistake("a value is missing at the end");
}

void check_nesting(const std::vector<Token>& tokens) {
  struct Level {
    bool is_call = false;
    bool has_compared = false;
  };
  static const Words comparisons = {"==", "!=", "<", "<=", ">", ">="};
  static const Words separators = {"&&", "||", "?", ":", ","};
  std::vector<Level> levels(1);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string& text = tokens[i].text;
    if (text == "(") levels.push_back({i > 0 && tokens[i - 1].kind == Token::Kind::function});
    if (text == ")") levels.pop_back();
    if (levels.empty()) throw Mistake("a ')' has no '('");
    if (levels.size() > deepest_expression + 1) {
      throw Mistake(fmt::format("brackets are nested more than {} deep", deepest_expression));
    }
    if (text == "," && !levels.back().is_call) {
      throw Mistake("a comma only separates the arguments of a function");
    }
    if (contains(separators, text)) levels.back().has_compared = false;
    if (contains(comparisons, text) && std::exchange(levels.back().has_compared, true)) {
      throw Mistake("comparisons do not chain; write 'a < b && b < c'");
    }
  }
  if (levels.size() > 1) throw Mistake("a ')' is missing");
}

}  // namespace

std::string in_context(std::string_view text, std::string_view problem) {
  constexpr std::size_t longest_quote = 100;
  return fmt::format("in \"{}{}\": {}", text.substr(0, longest_quote),
                     text.size() > longest_quote ? "..." : "", problem);
}

Words names_among(const std::vector<Token>& tokens) {
  Words names;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::name && !contains(names, token.text)) {
      names.push_back(token.text);
    }
  }
  return names;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_name_letter);
}

std::vector<Token> tokenize(std::string_view text) {
  if (text.size() > longest_expression) {
    throw Mistake(fmt::format("an expression may have at most {} characters", longest_expression));
  }
  std::vector<Token> tokens;
  for (std::size_t at = text.find_first_not_of(blanks); at != std::string_view::npos;
       at = text.find_first_not_of(blanks, at + tokens.back().text.size())) {
    tokens.push_back(next_token(text.substr(at)));
  }
  check_alternation(tokens);
  check_nesting(tokens);
  // A lone negative number is a literal too, so that it keeps all its bits.
  if (tokens.size() == 2 && tokens[1].kind == Token::Kind::literal) {
    const std::string whole = tokens[0].text + tokens[1].text;
    if (const auto number = parse_number(whole)) return {{Token::Kind::literal, whole, *number}};
  }
  return tokens;
}

}  // namespace clyoke::job
