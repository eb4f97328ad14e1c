#include "job/syntax.h"

#include <array>
#include <map>
#include <utility>

#include "job/messages.h"

namespace clyoke::job {
namespace {

constexpr std::size_t longest_expression = 2000;
constexpr std::size_t deepest_expression = 32;
constexpr std::string_view blanks = " \t\r\n";

enum class Level : std::uint8_t { choice, either, both, compare, sum, product, power };

struct Infix {
  std::string_view symbol;
  Level level;
  Op op;
};

// clang-format off
constexpr std::array<Infix, 15> infixes = {{
    {"?", Level::choice, Op::choose}, {"||", Level::either, Op::either}, {"&&", Level::both, Op::both},
    {"==", Level::compare, Op::equal}, {"!=", Level::compare, Op::unequal},
    {"<=", Level::compare, Op::at_most}, {">=", Level::compare, Op::at_least},
    {"<", Level::compare, Op::less}, {">", Level::compare, Op::greater},
    {"+", Level::sum, Op::add}, {"-", Level::sum, Op::subtract}, {"*", Level::product, Op::multiply},
    {"/", Level::product, Op::divide}, {"%", Level::product, Op::mod}, {"^", Level::power, Op::power}}};
// clang-format on

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// The name or number that `text` begins with, if any.
std::string_view leading_token(std::string_view text) {
  const bool is_number = !text.empty() && (is_digit(text[0]) || text[0] == '.');
  const bool is_decimal = is_number && !text.starts_with("0x") && !text.starts_with("0X");
  std::size_t size = 0;
  for (char previous = 0; size < text.size(); previous = text[size++]) {
    const char letter = text[size];
    const bool is_sign = (letter == '-' || letter == '+') && (previous == 'e' || previous == 'E');
    const bool continues = is_name_letter(letter) || (is_decimal && (letter == '.' || is_sign));
    if (!continues) break;
  }
  return text.substr(0, size);
}

/// Parses by precedence climbing. Each step returns the index of its node.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { take(""); }

  std::vector<Node> parse() {
    expression(Level::choice);
    if (!rest_.empty()) refuse_rest();
    return std::move(nodes_);
  }

 private:
  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks, token.size()), rest_.size()));
    return true;
  }

  std::size_t add(const char* begin, Node node) {
    node.text = {begin, static_cast<std::size_t>(rest_.data() - begin)};
    node.text.remove_suffix(node.text.size() - node.text.find_last_not_of(blanks) - 1);
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  /// Explains what follows a complete value.
  [[noreturn]] void refuse_rest() const {
    static const std::map<std::string_view, const char*> advice = {
        {"", "a ')' is missing"},
        {")", "a ')' has no '('"},
        {":", "a ':' has no '?'"},
        {",", "a comma only separates the arguments of a function"},
        {"=", "a lone '=' does not compare; write '=='"},
        {"[", "there is no indexing; name a buffer of one value alone"},
        {"and", "write '&&' for 'and'"},
        {"or", "write '||' for 'or'"}};
    const std::string_view token = leading_token(rest_);
    const auto found = advice.find(token.empty() ? rest_.substr(0, 1) : token);
    if (found != advice.end()) throw ExpressionError(found->second);
    throw ExpressionError(
        fmt::format("{} '{}'", token.empty() ? "unexpected" : "an operator is missing before",
                    rest_.substr(0, rest_.find_first_of(blanks))));
  }

  std::size_t expression(Level lowest) {
    const char* begin = rest_.data();
    std::size_t left = operand();
    for (bool has_compared = false;;) {
      const auto* infix = std::ranges::find_if(infixes, [&](const Infix& candidate) {
        return candidate.level >= lowest && take(candidate.symbol);
      });
      if (infix == infixes.end()) return left;
      if (infix->level == Level::compare && std::exchange(has_compared, true)) {
        throw ExpressionError("comparisons do not chain; write 'a < b && b < c'");
      }
      const bool groups_right = infix->op == Op::choose || infix->op == Op::power;
      const auto next = static_cast<Level>(static_cast<int>(infix->level) + (groups_right ? 0 : 1));
      Node node{infix->op, left, expression(next)};
      if (infix->op == Op::choose) {
        if (!take(":")) throw ExpressionError("a '?' has no ':'");
        node = {Op::choose, node.right, expression(Level::choice), left};
      }
      left = add(begin, node);
    }
  }

  std::size_t operand() {
    const char* begin = rest_.data();
    if (take("+")) return expression(Level::power);
    if (take("-") || take("!")) {
      const std::size_t inner = expression(Level::power);
      return add(begin, {*begin == '-' ? Op::negate : Op::logical_not, inner, inner});
    }
    if (take("(")) return bracketed(false).front();
    if (rest_.empty()) throw ExpressionError("a value is missing at the end");
    if (*begin == '\'' || *begin == '"') {
      const std::size_t close = rest_.find(*begin, 1);
      if (close == std::string_view::npos) throw ExpressionError("a quote is not closed");
      take(rest_.substr(0, close + 1));
      return add(begin, {.value = choice_value({begin + 1, close - 1})});
    }
    if (*begin == '`' || take(input_prefix)) return column(begin);
    const std::string token(leading_token(rest_));
    if (token.empty()) throw ExpressionError(fmt::format("a value is missing before '{}'", rest_));
    take(token);
    if (token == "true" || token == "false") {
      return add(begin, {.value = std::int64_t{token == "true"}});
    }
    if (is_identifier(token) && token != "inf" && token != "nan") {
      return take("(") ? call(begin, token) : add(begin, {.op = Op::name, .value = token});
    }
    if (const auto number = parse_number(token)) return add(begin, {.value = *number});
    throw ExpressionError(fmt::format("'{}' is not a number that fits 64 bits", token));
  }

  /// A name after its prefix, or any text in backquotes.
  std::size_t column(const char* begin) {
    std::string name(*begin == '`' ? "" : input_prefix);
    const bool is_quoted = rest_.starts_with('`');
    const std::size_t end = is_quoted
                                ? rest_.find('`', 1)
                                : std::ranges::find_if_not(rest_, is_name_letter) - rest_.begin();
    if (end == std::string_view::npos) throw ExpressionError("a backquote is not closed");
    name += is_quoted ? rest_.substr(1, end - 1) : rest_.substr(0, end);
    take(rest_.substr(0, is_quoted ? end + 1 : end));
    return add(begin, {.op = Op::name, .value = name});
  }

  std::vector<std::size_t> bracketed(bool is_list) {
    if (++depth_ > deepest_expression) {
      throw ExpressionError(
          fmt::format("brackets are nested more than {} deep", deepest_expression));
    }
    std::vector<std::size_t> items = {expression(Level::choice)};
    while (is_list && take(",")) items.push_back(expression(Level::choice));
    if (!take(")")) refuse_rest();
    --depth_;
    return items;
  }

  std::size_t call(const char* begin, const std::string& name) {
    static const Words names = {"min", "max", "mod", "ceil", "floor", "abs", "sqrt", "missing"};
    constexpr std::array ops = {Op::min,   Op::max, Op::mod,  Op::ceil,
                                Op::floor, Op::abs, Op::sqrt, Op::missing};
    if (!contains(names, name)) {
      throw ExpressionError(fmt::format("unknown function '{}'{}", name, suggestion(name, names)));
    }
    const Op op = ops.at(std::ranges::find(names, name) - names.begin());
    const std::vector<std::size_t> items = bracketed(true);
    const std::size_t wanted = op == Op::mod ? 2 : 1;
    if (op != Op::min && op != Op::max && items.size() != wanted) {
      throw ExpressionError(
          fmt::format("{}() has too {} arguments", name, items.size() > wanted ? "many" : "few"));
    }
    std::size_t left = items.front();
    for (std::size_t i = 1; i + 1 < items.size(); ++i) left = add(begin, {op, left, items[i]});
    return add(begin, {op, left, items.back()});
  }

  std::string_view rest_;
  std::vector<Node> nodes_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string in_context(std::string_view text, std::string_view problem) {
  constexpr std::size_t longest_quote = 100;
  return fmt::format("in \"{}{}\": {}", text.substr(0, longest_quote),
                     text.size() > longest_quote ? "..." : "", problem);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_name_letter);
}

std::vector<Node> parse_expression(std::string_view text) {
  if (text.size() > longest_expression) {
    throw ExpressionError(
        fmt::format("an expression may have at most {} characters", longest_expression));
  }
  return Parser(text).parse();
}

}  // namespace clyoke::job
