#include "job/row_condition.h"

#include <cmath>

#include "job/formula.h"
#include "job/messages.h"

namespace clyoke::job {

RowCondition::RowCondition(const std::string& text, const std::vector<std::string>& columns,
                           const Scope& constants)
    : row_(columns.size()) {
  try {
    const std::vector<Token> tokens = tokenize(text);
    formula_ = std::make_unique<Formula>(tokens);
    for (const std::string& name : names_among(tokens)) {
      if (const auto column = std::ranges::find(columns, name); column != columns.end()) {
        used_columns_.push_back(column - columns.begin());
        formula_->read_from(name, &row_[used_columns_.back()]);
      } else if (constants.find(name) == nullptr) {
        Words valid = constants.names();
        valid.insert(valid.begin(), columns.begin(), columns.end());
        throw Mistake(fmt::format("unknown name '{}'{}", name, suggestion(name, valid)));
      }
    }
    std::ranges::sort(used_columns_);
    only_compares_ = std::ranges::none_of(tokens, [](const Token& token) {
      return token.kind == Token::Kind::function || contains({"+", "-", "*", "/", "^"}, token.text);
    });
    formula_->assign(constants);
  } catch (const Mistake& mistake) {
    fail_as(ErrorKind::arguments, "--where: {}", in_context(text, mistake.what()));
  }
}

RowCondition::RowCondition(RowCondition&&) noexcept = default;
RowCondition& RowCondition::operator=(RowCondition&&) noexcept = default;
RowCondition::~RowCondition() = default;

bool RowCondition::holds() {
  try {
    // False for NaN too.
    return std::abs(formula_->compute()) > 0;
  } catch (const Mistake& mistake) {
    fail_as(ErrorKind::arguments, "--where: {}", mistake.what());
  }
}

bool RowCondition::holds_despite(std::span<const std::size_t> rounded) {
  const bool answer = holds();
  for (const std::size_t column : rounded) {
    const double value = row_[column];
    for (const double direction : {-HUGE_VAL, HUGE_VAL}) {
      row_[column] = std::nextafter(value, direction);
      if (only_compares_ && holds() == answer) continue;
      fail_as(ErrorKind::arguments,
              "--where computes in double, which cannot hold every integer beyond 2^53, and the "
              "answer for a value near {:.0f} depends on that; test it in the kernel instead",
              value);
    }
    row_[column] = value;
  }
  return answer;
}

}  // namespace clyoke::job
