#include "base/signature.h"

#include <algorithm>

namespace clyoke {

std::optional<VectorType> vector_type_named(std::string_view name) {
  std::string spelled(name);
  if (name.starts_with("unsigned ")) spelled.replace(0, 9, "u");
  if (name.starts_with("signed ")) spelled.erase(0, 7);
  if (name == "unsigned") spelled = "uint";

  const std::size_t digits = std::min(spelled.find_first_of("0123456789"), spelled.size());
  const auto* found = std::ranges::find(scalar_names, std::string_view(spelled).substr(0, digits));
  if (found == scalar_names.end()) return std::nullopt;
  const auto scalar = static_cast<Scalar>(found - scalar_names.begin());
  if (digits == spelled.size()) return VectorType{scalar, 1};
  if (scalar == Scalar::boolean) return std::nullopt;
  for (const unsigned lanes : {2, 3, 4, 8, 16}) {
    if (spelled.substr(digits) == std::to_string(lanes)) return VectorType{scalar, lanes};
  }
  return std::nullopt;
}

}  // namespace clyoke
