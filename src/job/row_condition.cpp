#include "job/row_condition.h"

#include <array>

#include "job/messages.h"

namespace clyoke::job {

RowCondition::RowCondition(const std::string& text, const std::vector<Column>& columns,
                           const Scope& constants)
    : text_(text) {
  constexpr std::array<std::byte, 8> zero{};
  Scope scope(&constants);
  // The first column of a name counts.
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    scope.set(column->name, zero.data(), column->type);
  }
  try {
    const std::vector<Node> nodes = parse_expression(text);
    evaluator_.emplace(nodes, scope, true);
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      const auto column = std::ranges::find(columns, nodes[node].text, &Column::name);
      if (nodes[node].op != Op::name || column == columns.end()) continue;
      const auto loader = [](auto cell) { return &Evaluator::load<decltype(cell)>; };
      operands_.push_back({*column, node, visit_scalar(column->type, loader)});
    }
  } catch (const Mistake& mistake) {
    fail(mistake);
  }
}

bool RowCondition::reads(std::size_t array) const {
  return std::ranges::any_of(operands_,
                             [&](auto& operand) { return operand.column.array == array; });
}

void RowCondition::fail(const Mistake& mistake) const {
  fail_as(ErrorKind::arguments, "--where: {}", in_context(text_, mistake.what()));
}

}  // namespace clyoke::job
