#include "job/messages.h"

#include <cctype>
#include <numeric>

namespace clyoke::job {
namespace {

constexpr std::size_t longest_compared_word = 64;
constexpr std::size_t most_listed_words = 24;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto folded = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (folded(letter) == folded(to[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string listed(const Words& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i == most_listed_words) return text + ", ...";
    text += (i == 0 ? "" : ", ") + words[i];
  }
  return text;
}

std::string described(const std::string& name, const std::string& about) {
  return about.empty() ? fmt::format("'{}'", name) : fmt::format("'{}' ({})", name, about);
}

std::string nearest_spelling(std::string_view word, const Words& valid) {
  if (word.size() > longest_compared_word) return "";
  const std::string* nearest = nullptr;
  std::size_t fewest = word.size() / 2 + 1;
  for (const std::string& candidate : valid) {
    const std::size_t edits = edit_distance(word, candidate);
    if (edits < fewest && candidate != word) {
      fewest = edits;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

std::string suggestion(std::string_view word, const Words& valid) {
  std::string nearest = nearest_spelling(word, valid);
  if (!nearest.empty() || valid.empty()) return nearest;
  return "; valid here: " + listed(valid);
}

std::size_t index_among(const Words& valid, std::string_view word, std::string_view what,
                        std::string_view origin) {
  const auto found = std::find(valid.begin(), valid.end(), word);
  if (found != valid.end()) return found - valid.begin();
  fail_at(origin, "unknown {} '{}'{}", what, word, suggestion(word, valid));
}

}  // namespace clyoke::job
