#include "job/row_condition.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "data/names.h"
#include "data/rows.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

bool is_comparison(const Node* node) {
  return node != nullptr && node->op >= Op::equal && node->op <= Op::at_least;
}

/// What stands between its quotes, if it is such a literal.
std::optional<std::string_view> quoted_text(const Node* node) {
  if (node == nullptr || node->op != Op::literal || node->text.find_first_of("'\"") != 0) return {};
  return node->text.substr(1, node->text.size() - 2);
}

/// A parameter hides a column of the input, unless that has its prefix.
const RowCondition::Column* column_named(const Node& node,
                                         const std::vector<RowCondition::Column>& columns,
                                         const Scope& constants) {
  if (node.op != Op::name) return nullptr;
  const auto& name = std::get<std::string>(node.value);
  if (const auto* own = find_named(columns, name)) return own;
  if (constants.find(name) != nullptr) return nullptr;
  const std::string prefix(name.starts_with(input_prefix) ? "" : input_prefix);
  const std::vector<std::size_t> found = matching_names(names_of(columns), prefix + name);
  return found.size() == 1 ? &columns[found.front()] : nullptr;
}

/// As arithmetic, 2024-02-29 or 29/2/2024 would be a number that nobody means.
void refuse_unquoted_date(const std::vector<Node>& nodes, const Node& whole) {
  const Node& first = nodes[whole.left];
  const auto is_literal = [&](std::size_t index) { return nodes[index].op == Op::literal; };
  if ((whole.op == Op::subtract || whole.op == Op::divide) && first.op == whole.op &&
      is_literal(first.left) && is_literal(first.right) && is_literal(whole.right)) {
    throw ExpressionError(
        fmt::format("{} is arithmetic; write a date in quotes, as in '2024-02-29'", whole.text));
  }
}

/// Makes a literal in quotes what the column that it is compared with holds.
void adapt_literal(Node& literal, const Field& field, Meaning meaning) {
  const std::string text(*quoted_text(&literal));
  if (field.is_text || meaning == Meaning::text || meaning == Meaning::binary) literal.value = text;
  if (meaning < Meaning::date || meaning > Meaning::timestamp) return;
  const auto ticks = parse_time(text, meaning);
  if (!ticks) {
    throw ExpressionError(fmt::format("'{}' is compared with {}, so write it as {}", text,
                                      describe_values(field),
                                      meaning == Meaning::time   ? "12:30:00"
                                      : meaning == Meaning::date ? "2024-02-29"
                                                                 : "2024-02-29T12:30:00"));
  }
  literal.value = *ticks;
}

void adapt_other_side(std::vector<Node>& nodes, std::size_t other, const Field& field,
                      bool holds_dates) {
  const Meaning meaning = holds_dates ? Meaning::timestamp : meaning_of(field);
  if (quoted_text(&nodes[other])) adapt_literal(nodes[other], field, meaning);
  if (meaning == Meaning::date || meaning == Meaning::timestamp)
    refuse_unquoted_date(nodes, nodes[other]);
}

}  // namespace

RowCondition::Use RowCondition::use_of_typed(const Column& column, bool asks_presence) {
  const Field& field = *column.field;
  const Meaning meaning = meaning_of(field);
  if (meaning == Meaning::number && field.nesting == Nesting::none) return Use::plain;
  if (meaning == Meaning::text || meaning == Meaning::binary) return Use::text;
  if (meaning != Meaning::other) return Use::converted;
  if (asks_presence) return Use::presence;
  throw ExpressionError(fmt::format("'{}' holds {}, which only missing() takes", column.name,
                                    describe_values(field)));
}

RowCondition::Use RowCondition::use_of(const Column& column, const Node* parent, const Node* other,
                                       const std::vector<Column>& columns, const Scope& constants) {
  const Field* field = column.field.get();
  if (field == nullptr) return Use::plain;
  const bool asks_presence = parent != nullptr && parent->op == Op::missing;
  if (!field->is_cell) return use_of_typed(column, asks_presence);
  if (other == nullptr) return asks_presence ? Use::either : Use::cell;
  // As text, dates would compare by how they are spelled.
  if (parse_time(quoted_text(other).value_or(""), Meaning::timestamp))
    return parent->op >= Op::less ? Use::date : Use::date_or_word;
  if (const Column* met = column_named(*other, columns, constants)) {
    if (!met->field) return Use::cell;
    if (met->field->is_cell) return Use::either;
    return meaning_of(*met->field) == Meaning::text ? Use::text : Use::cell;
  }
  const Value* constant =
      other->op == Op::name ? constants.find(std::get<std::string>(other->value)) : nullptr;
  return quoted_text(other) || (constant != nullptr && is_word(*constant)) ? Use::text : Use::cell;
}

void RowCondition::add_operand(const Column& column, std::size_t node, Use use,
                               const std::string& key, Scope& scope) {
  constexpr std::array<std::byte, 8> zero{};
  const auto view = use == Use::converted ? NumberView::of(*column.field) : std::nullopt;
  const Scalar type = use == Use::plain ? column.type : view ? view->type() : Scalar::i64;
  const auto loader = [](auto cell) { return &Evaluator::load<decltype(cell)>; };
  operands_.push_back({column, node, use, visit_scalar(type, loader), view});
  const bool is_text = use == Use::text || use == Use::either;
  is_text ? scope.set(key, std::string()) : scope.set(key, zero.data(), type);
}

/// A column is loaded once for each use, into the first node that names it so.
void RowCondition::bind(std::vector<Node>& nodes, const std::vector<Column>& columns,
                        Scope& scope) {
  const std::vector<Node> written = nodes;
  const Scope constants = scope;
  std::vector<const Node*> parents(nodes.size());
  for (const Node& node : written) {
    if (node.op > Op::name) parents[node.left] = parents[node.right] = &node;
  }
  std::map<std::string, std::size_t> loaded;
  std::vector<std::size_t> first_use;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    Node& node = nodes[index];
    first_use.push_back(index);
    for (std::size_t* operand : {&node.left, &node.right, &node.condition})
      *operand = first_use[*operand];
    const Column* column = column_named(node, columns, constants);
    if (column == nullptr) continue;
    const Node* parent = parents[index];
    const std::size_t sibling = parent == nullptr ? 0 : parent->left + parent->right - index;
    const Node* other = is_comparison(parent) ? &written[sibling] : nullptr;
    Use use = use_of(*column, parent, other, columns, constants);
    const bool is_alone = parent == nullptr || (nodes.size() == 2 && parent->op == Op::negate);
    if (use == Use::cell && is_alone) use = Use::moment;
    if (column->field && other != nullptr)
      adapt_other_side(nodes, sibling, *column->field, meets_date(use));

    // No name in an expression can hold a backquote.
    const std::string key = fmt::format("{}`{}", column->name, static_cast<int>(use));
    node.value = key;
    first_use.back() = loaded.emplace(key, index).first->second;
    if (first_use.back() == index) add_operand(*column, index, use, key, scope);
  }
}

void RowCondition::load_other(const Operand& operand, const clyoke::Column& cells,
                              std::uint64_t row) {
  if (!cells.has_value(row)) return evaluator_->load_missing(operand.node);
  if (cells.nesting == Nesting::dictionary) {
    return load_other(operand, cells.children.front(), entry_of(cells, row));
  }
  if (operand.use == Use::text) return evaluator_->load_word(operand.node, cells.text(row));
  if (operand.use == Use::presence) return evaluator_->load(operand.node, Value());
  if (operand.view) {
    std::array<std::byte, 8> number{};
    operand.view->read(cells, row, number.data());
    return operand.load(*evaluator_, operand.node, number.data());
  }
  const std::string_view text = cells.text(row);
  if (meets_date(operand.use) || operand.use == Use::moment) {
    const auto ticks = parse_time(text, Meaning::timestamp);
    if (ticks) return evaluator_->load(operand.node, *ticks);
  }
  const std::optional<Value> value = operand.column.parse_cell(text);
  if (!value) return evaluator_->load_missing(operand.node);
  // Without a digit it is no date in any spelling, so it gets a time that no literal has.
  if (operand.use == Use::date_or_word && text.find_first_of("0123456789") == text.npos)
    return evaluator_->load(operand.node, std::numeric_limits<std::int64_t>::min());
  const auto refuse = [&](std::string_view wanted) {
    throw ExpressionError(fmt::format("'{}' holds '{}', which is not {}",
                                      operand.column.name.substr(input_prefix.size()),
                                      text.substr(0, 60), wanted));
  };
  constexpr std::string_view date = "a date such as 2024-02-29 or 2024-02-29T12:30:00";
  if (meets_date(operand.use)) refuse(date);
  if (operand.use == Use::moment && is_word(*value)) refuse(fmt::format("a number, or {}", date));
  if (operand.use != Use::either && is_word(*value))
    refuse("a number; to compare it as text, put the other side in quotes");
  evaluator_->load(operand.node, *value);
}

RowCondition::RowCondition(const std::string& text, const std::vector<Column>& columns,
                           const Scope& constants, std::string origin)
    : text_(text), origin_(std::move(origin)) {
  Scope scope(&constants);
  try {
    std::vector<Node> nodes = parse_expression(text);
    bind(nodes, columns, scope);
    for (const Node& node : nodes) {
      const auto* name = node.op == Op::name ? std::get_if<std::string>(&node.value) : nullptr;
      if (name == nullptr || scope.find(*name) != nullptr) continue;
      Scope known(&constants);
      for (const Column& column : columns) known.set(column.name, Value());
      look_up(*name, known);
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
  const auto valid_of = [&](const Operand& operand) {
    const auto valid = batch.columns[operand.column.array].valid.view<std::uint8_t>();
    return valid.empty() ? valid : valid.subspan(first, count);
  };
  for (const Operand& operand : operands_) {
    if (operand.use != Use::plain) return {};
    if (!blocks_->needs_every_operand() && std::ranges::count(valid_of(operand), 0) > 0) return {};
    const Column& place = operand.column;
    const std::byte* cells = batch.columns[place.array].values.memory.get();
    blocks_->load(operand.node, place.type, cells + place.offset + first * place.stride,
                  place.stride, count);
  }
  const std::span<const double> results = blocks_->evaluate(count);
  for (const Operand& operand : operands_) blocks_->mark_missing(valid_of(operand));
  return results;
}

void RowCondition::fail(const ExpressionError& error) const {
  fail_as(ErrorKind::arguments, "{}: {}", origin_, in_context(text_, error.what()));
}

}  // namespace clyoke::job
