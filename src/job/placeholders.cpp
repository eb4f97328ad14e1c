#include "job/placeholders.h"

#include "job/messages.h"

namespace clyoke::job {

std::string fill_in(std::string_view pattern, const Scope& scope, std::string_view origin) {
  std::string text;
  std::string_view rest = pattern;
  while (has_placeholder(rest)) {
    const std::size_t open = rest.find('{');
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) fail_at(origin, "a '}}' is missing in \"{}\"", pattern);
    const std::string_view name = rest.substr(open + 1, close - open - 1);
    const Value* value = scope.find(name);
    if (value == nullptr) {
      fail_at(origin, "unknown parameter '{}' in \"{}\"{}", name, pattern,
              suggestion(name, scope.names()));
    }
    text.append(rest.substr(0, open)).append(to_text(*value));
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

}  // namespace clyoke::job
