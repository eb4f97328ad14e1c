#include "compiler/helper/cuda/unsupported.h"

#include <fmt/core.h>
#include <llvm/Support/Regex.h>

#include <array>

namespace clyoke::compiler::cuda {
namespace {

struct Feature {
  /// A regular expression for the names that belong to it.
  const char* names;
  std::string_view description;
};

constexpr auto unsupported_features = std::to_array<Feature>({
    {"texture|tex[123]D.*|texCubemap.*|cudaTexture.*|CUtexObject|cudaArray.*|cudaMipmapped.*|"
     "cudaExtent",
     "textures"},
    {"surface|surf[123]D.*|surfCubemap.*|cudaSurface.*|CUsurfObject", "surfaces"},
    {"nvcuda|wmma", "tensor cores"},
    {"<<<", "launches from a kernel"},
    {"cub", "the library CUB"},
    {"thrust", "the library Thrust"},
    {"curand.*", "the library cuRAND"},
    {"cu(blas|fft|sparse|solver|tlass).*", "CUDA's libraries"},
    {"cuda|__pipeline_.*", "the library libcu++"},
    {"cuda[A-Z].*", "calls of CUDA's runtime from a kernel"},
    {"malloc|free", "allocating memory in a kernel"},
});

std::optional<std::string_view> feature_named(const std::string& name) {
  for (const Feature& feature : unsupported_features) {
    if (llvm::Regex(fmt::format("^({})$", feature.names)).match(name)) return feature.description;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> unsupported_feature(const std::vector<Token>& tokens,
                                                    std::size_t at) {
  // Clang may complain first of a launch's kernel, or of a texture's arguments.
  const auto is_same_line = [&](std::size_t other) {
    return tokens[other].line == tokens[at].line && tokens[other].file == tokens[at].file;
  };
  std::size_t other = at;
  while (other > 0 && is_same_line(other - 1)) --other;
  static const llvm::Regex telling("^(<<<|(tex|surf)[123]D)");
  for (; other < tokens.size() && is_same_line(other); ++other) {
    if (telling.match(tokens[other].text)) return feature_named(tokens[other].text);
  }
  return feature_named(tokens[at].text);
}

std::string refusal_of(std::string_view feature) {
  return fmt::format("clyoke does not support {}", feature);
}

}  // namespace clyoke::compiler::cuda
