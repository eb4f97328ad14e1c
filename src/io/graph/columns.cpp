#include "io/graph/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/letter_case.h"

namespace clyoke::io {
namespace {

enum class ColumnUse : std::uint8_t { source, target, weight, amount, time, label, text, unknown };

/// In lower case, with only its letters and digits.
std::string plain_name(std::string_view cell) {
  std::string name = in_lower_case(cell);
  std::erase_if(name, [](unsigned char byte) { return byte < 128 && std::isalnum(byte) == 0; });
  return name;
}

bool is_among(const std::string& word, std::string_view words) {
  return fmt::format(" {} ", words).find(" " + word + " ") != std::string::npos;
}

ColumnUse use_of_column(std::string_view cell) {
  const std::string name = plain_name(cell);
  std::string stem = name;
  for (const std::string_view affix : {"id", "index", "node", "vertex"}) {
    if (stem.ends_with(affix)) stem.resize(stem.size() - affix.size());
    if (stem.starts_with(affix)) stem.erase(0, affix.size());
  }
  // A bare start or end is as likely a time.
  const bool has_affix = stem != name;
  if (is_among(stem, "source src from origin sender") || (has_affix && stem == "start")) {
    return ColumnUse::source;
  }
  if (is_among(stem, "target tgt trg dst dest destination to sink receiver recipient") ||
      (has_affix && stem == "end")) {
    return ColumnUse::target;
  }
  if (is_among(name, "weight weights edgeweight")) return ColumnUse::weight;
  if (is_among(name,
               "w wt value val cost distance dist length capacity rating score count amount")) {
    return ColumnUse::amount;
  }
  if (is_among(name, "t ts year") || name.starts_with("time") || name.ends_with("time") ||
      name.ends_with("timestamp") || name.ends_with("date")) {
    return ColumnUse::time;
  }
  const bool is_label = name.empty() || name.starts_with("unnamed") ||
                        is_among(name, "id index edge edgeid key label type");
  return is_label ? ColumnUse::label : ColumnUse::unknown;
}

/// 1 if a word of the name hints at a source, as in from_user or SrcAddr, and -1 at a target.
int hint_of_source(std::string_view cell) {
  const auto is_break = [](unsigned char left, unsigned char right) {
    return std::isalpha(right) == 0 || (std::islower(left) != 0 && std::isupper(right) != 0);
  };
  while (!cell.empty()) {
    const std::size_t size = std::ranges::adjacent_find(cell, is_break) - cell.begin() + 1;
    const ColumnUse use = use_of_column(fmt::format("{} id", cell.substr(0, size)));
    if (use == ColumnUse::source || use == ColumnUse::target)
      return use == ColumnUse::source ? 1 : -1;
    cell.remove_prefix(std::min(size, cell.size()));
  }
  return 0;
}

/// Such as u and v, or node1 and node2.
bool is_usual_pair(std::string_view left, std::string_view right) {
  std::string first = plain_name(left);
  const std::string second = plain_name(right);
  if (is_among(first + "/" + second, "u/v i/j a/b row/col row/column citing/cited")) return true;
  const std::size_t digit = first.find('1');
  return digit != first.npos && first.replace(digit, 1, "2") == second;
}

class ColumnPicker {
 public:
  using Ends = std::pair<std::size_t, std::size_t>;

  ColumnPicker(const TextRow& header, std::size_t first, std::span<const TextRow> edges)
      : header_(header), first_(first), edges_(edges) {
    for (std::size_t cell = 0; cell < header.width; ++cell) {
      const ColumnUse use = use_of_column(header.cells[cell]);
      const bool could_be_text = use == ColumnUse::unknown || use == ColumnUse::amount;
      uses_.push_back(could_be_text && !holds_numbers(cell) ? ColumnUse::text : use);
    }
  }

  std::optional<Ends> find_ends() const {
    const std::vector<std::size_t> sources = candidates(ColumnUse::source);
    const std::vector<std::size_t> targets = candidates(ColumnUse::target);
    if (!sources.empty() && !targets.empty()) {
      // A later column called source may say where the data came from.
      const bool is_leading = std::max(sources[0], targets[0]) == first_ + 1;
      const bool is_clear = sources.size() + targets.size() <= (is_leading ? 3 : 2);
      return is_clear ? std::optional(Ends(sources[0], targets[0])) : std::nullopt;
    }
    const std::optional<std::size_t> at = find_unnamed_ends();
    if (!at || (!sources.empty() && sources[0] != *at) ||
        (!targets.empty() && targets[0] != *at + 1)) {
      return std::nullopt;
    }
    // An id beside one named end more likely numbers the edges of a file that lacks the other.
    const bool has_label = uses_[*at] == ColumnUse::label || uses_[*at + 1] == ColumnUse::label;
    if (has_label && sources.size() + targets.size() > 0) return std::nullopt;
    const std::string_view left = header_.cells[*at];
    const std::string_view right = header_.cells[*at + 1];
    const bool is_reversed =
        is_usual_pair(right, left) || hint_of_source(left) < hint_of_source(right);
    return is_reversed ? Ends(*at + 1, *at) : Ends(*at, *at + 1);
  }

  /// The columns that have the best claim to be the weight.
  std::vector<std::size_t> find_weights(std::size_t last_end) const {
    std::vector<std::size_t> found = candidates(ColumnUse::weight);
    if (found.empty()) found = candidates(ColumnUse::amount);
    if (!found.empty()) return found;
    found = candidates(ColumnUse::unknown);
    std::erase_if(found, [&](std::size_t cell) { return cell <= last_end; });
    return found;
  }

 private:
  /// A first value that is missing must not turn a column into one of text.
  bool holds_numbers(std::size_t cell) const {
    const auto has_number = [&](const TextRow& row) {
      return cell < row.width && is_number(row.cells[cell]);
    };
    return has_number(edges_[0]) ||
           2 * std::ranges::count_if(edges_, has_number) >= std::ssize(edges_);
  }

  /// Columns of text give way to those of numbers, as `source` does to `source_id`.
  std::vector<std::size_t> candidates(ColumnUse use) const {
    std::vector<std::size_t> all;
    std::vector<std::size_t> numeric;
    for (std::size_t cell = first_; cell < uses_.size(); ++cell) {
      if (uses_[cell] != use) continue;
      all.push_back(cell);
      if (holds_numbers(cell)) numeric.push_back(cell);
    }
    return numeric.empty() ? all : numeric;
  }

  /// A usual pair of names, or else the first two columns if no other could hold vertices.
  std::optional<std::size_t> find_unnamed_ends() const {
    for (std::size_t at = first_; at + 1 < uses_.size(); ++at) {
      if (uses_[at] != ColumnUse::unknown) continue;
      if (is_usual_pair(header_.cells[at], header_.cells[at + 1])) return at;
      break;
    }
    if (first_ + 2 > uses_.size()) return std::nullopt;
    for (std::size_t at = first_; at < uses_.size(); ++at) {
      const ColumnUse use = uses_[at];
      const bool is_measure =
          use == ColumnUse::weight || use == ColumnUse::amount || use == ColumnUse::time;
      if (at < first_ + 2 ? is_measure : use == ColumnUse::unknown) return std::nullopt;
    }
    return first_;
  }

  const TextRow& header_;
  std::size_t first_;
  std::span<const TextRow> edges_;
  std::vector<ColumnUse> uses_;
};

}  // namespace

int count_named_ends(const TextRow& header) {
  const auto names = [&](ColumnUse end) {
    return std::ranges::count(header.cells, end, use_of_column) > 0;
  };
  return (names(ColumnUse::source) ? 1 : 0) + (names(ColumnUse::target) ? 1 : 0);
}

bool only_numbers_columns(const TextRow& header, std::size_t first) {
  std::string_view stem = header.cells[first];
  if (!stem.ends_with('0') && !stem.ends_with('1')) return false;
  std::size_t number = stem.back() - '0';
  stem.remove_suffix(1);
  for (std::size_t cell = first; cell < header.width; ++cell) {
    if (header.cells[cell] != fmt::format("{}{}", stem, number++)) return false;
  }
  return true;
}

void pick_columns_by_name(const TextRow& header, std::size_t first, std::span<const TextRow> edges,
                          std::string_view name, GraphLayout& layout) {
  const ColumnPicker picker(header, first, edges);
  const auto ends = picker.find_ends();
  if (!ends) {
    refuse_line(name, header.line,
                "the header {} does not tell which two columns are an edge's ends; call "
                "just those source and target, or remove the line if it is a title",
                quote_cell(header.text));
  }
  std::tie(layout.source, layout.target) = *ends;
  const std::vector<std::size_t> weights = picker.find_weights(std::max(ends->first, ends->second));
  if (weights.size() == 1) layout.weight = weights[0];
  if (weights.size() <= 1) return;
  layout.weight_problem = {
      header.line,
      fmt::format("either {} or {} could be the weight; call just one column weight",
                  quote_cell(header.cells[weights[0]]), quote_cell(header.cells[weights[1]]))};
}

}  // namespace clyoke::io
