#include "job/row_condition.h"

#include <array>
#include <set>

#include "job/messages.h"

namespace clyoke::job {

RowCondition::RowCondition(const std::string& text, const std::vector<Column>& columns,
                           const Scope& constants, std::string origin)
    : text_(text), origin_(std::move(origin)) {
  constexpr std::array<std::byte, 8> zero{};
  Scope scope(&constants);
  std::set<std::string_view> named;
  for (const Column& column : columns) {
    if (named.insert(column.name).second) scope.set(column.name, zero.data(), column.type);
  }
  try {
    std::vector<Node> nodes = parse_expression(text);
    // A column is loaded once, into the first node that names it.
    std::vector<std::size_t> first_use;
    for (Node& node : nodes) {
      first_use.push_back(first_use.size());
      for (std::size_t* operand : {&node.left, &node.right, &node.condition})
        *operand = first_use[*operand];
      const auto column = std::ranges::find(columns, node.text, &Column::name);
      if (node.op != Op::name || column == columns.end()) continue;
      const auto is_same = [&](const Node& other) {
        return other.op == Op::name && other.text == node.text;
      };
      first_use.back() = std::ranges::find_if(nodes, is_same) - nodes.begin();
      if (&nodes[first_use.back()] != &node) continue;
      const auto loader = [](auto cell) { return &Evaluator::load<decltype(cell)>; };
      operands_.push_back({*column, first_use.back(), visit_scalar(column->type, loader)});
    }
    evaluator_.emplace(nodes, scope, true);
    blocks_ = BlockEvaluator::of(*evaluator_);
  } catch (const ExpressionError& error) {
    fail(error);
  }
}

bool RowCondition::reads(std::size_t array) const {
  return std::ranges::any_of(operands_,
                             [&](auto& operand) { return operand.column.array == array; });
}

std::span<const double> RowCondition::values(const RecordBatch& batch, std::uint64_t first,
                                             std::size_t count) {
  if (!blocks_) return {};
  for (const Operand& operand : operands_) {
    const Column& place = operand.column;
    const clyoke::Column& cells = batch.columns[place.array];
    if (cells.type != place.type || cells.nesting != Nesting::none || cells.is_text()) return {};
    const auto valid = cells.valid.view<std::uint8_t>();
    blocks_->load(operand.node, place.type,
                  cells.values.memory.get() + place.offset + first * place.stride, place.stride,
                  count);
    if (!valid.empty()) blocks_->mark_missing(operand.node, valid.subspan(first, count));
  }
  return blocks_->evaluate(count);
}

void RowCondition::fail(const ExpressionError& error) const {
  fail_as(ErrorKind::arguments, "{}: {}", origin_, in_context(text_, error.what()));
}

}  // namespace clyoke::job
