#include "data/names.h"

#include <fmt/format.h>

#include <span>

#include "base/letter_case.h"

namespace clyoke {

std::vector<std::size_t> matching_names(const std::vector<std::string>& names,
                                        std::string_view wanted) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].size() != wanted.size()) continue;
    if (names[i] == wanted) exact.push_back(i);
    if (in_lower_case(names[i]) == in_lower_case(wanted)) alike.push_back(i);
  }
  return exact.empty() ? alike : exact;
}

std::string some_names(const std::vector<std::string>& names) {
  constexpr std::size_t most = 20;
  if (names.size() <= most) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(most), ", "),
                     names.size() - most);
}

}  // namespace clyoke
