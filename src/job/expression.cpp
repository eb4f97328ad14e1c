#include "job/expression.h"

#include <cmath>

#include "job/evaluator.h"
#include "job/messages.h"

namespace clyoke::job {

template <class Action>
auto Expression::explained(Action action) const {
  try {
    return action();
  } catch (const ExpressionError& error) {
    fail(error.what());
  }
}

Expression::Expression(std::string text, std::string origin) : parsed_(std::make_shared<Parsed>()) {
  parsed_->text = std::move(text);
  parsed_->origin = std::move(origin);
  parsed_->nodes = explained([&] { return parse_expression(parsed_->text); });
  for (const Node& node : parsed_->nodes) {
    if (node.op == Op::name && !reads(node.text)) parsed_->names.emplace_back(node.text);
  }
}

Value Expression::evaluate(const Scope& scope) const {
  return explained([&] {
    return is_name() ? look_up(names().front(), scope)
                     : Evaluator(parsed_->nodes, scope, false).result();
  });
}

NumberType Expression::type(const Scope& scope) const {
  return explained([&] { return Evaluator(parsed_->nodes, scope, false).type(); });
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
  const Value value = explained([&] { return Evaluator(parsed_->nodes, scope, true).result(); });
  if (std::isnan(to_double(value))) fail("'nan' is neither true nor false");
  return to_double(value) != 0;
}

bool Expression::is_name() const {
  return parsed_->nodes.back().op == Op::name && text().find_first_of("(+") == std::string::npos;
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
  const std::vector<Node>& nodes = parsed_->nodes;
  const Node* node = &nodes.back();
  std::vector<Expression> parts;
  for (; node->op == Op::both; node = &nodes[node->left]) {
    parts.emplace_back(std::string(nodes[node->right].text), origin());
  }
  parts.emplace_back(std::string(node->text), origin());
  std::ranges::reverse(parts);
  return parts;
}

std::pair<Op, std::vector<Expression>> Expression::outermost() const {
  const std::vector<Node>& nodes = parsed_->nodes;
  const Node& node = nodes.back();
  std::vector<Expression> operands;
  if (node.op == Op::name || node.op == Op::literal) return {node.op, operands};
  operands.emplace_back(std::string(nodes[node.left].text), origin());
  if (node.right != node.left) operands.emplace_back(std::string(nodes[node.right].text), origin());
  return {node.op, operands};
}

std::vector<std::pair<std::string, std::string>> Expression::compared_words() const {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Node& node : parsed_->nodes) {
    if (node.op != Op::equal && node.op != Op::unequal) continue;
    const Node* name = &parsed_->nodes[node.left];
    const Node* word = &parsed_->nodes[node.right];
    if (word->op == Op::name) std::swap(name, word);
    if (name->op == Op::name && word->op == Op::literal && is_word(word->value)) {
      pairs.emplace_back(name->text, to_text(word->value));
    }
  }
  return pairs;
}

void Expression::fail(std::string_view problem) const {
  fail_at(origin(), "{}", in_context(text(), problem));
}

}  // namespace clyoke::job
