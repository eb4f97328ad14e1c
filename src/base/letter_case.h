#pragma once

#include <string>
#include <string_view>

namespace clyoke {

/// Changes only ASCII letters, whatever the locale of the library's caller.
inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace clyoke
