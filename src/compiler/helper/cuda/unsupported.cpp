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
    {"texture|tex[123]D.*|texCubemap.*|cudaTexture.*", "textures"},
    {"surface|surf[123]D.*|surfCubemap.*|cudaSurface.*", "surfaces"},
    {"nvcuda|wmma", "tensor cores"},
    {"<<<", "launches from a kernel"},
    {"cub", "the library CUB"},
    {"thrust", "the library Thrust"},
    {"curand.*", "the library cuRAND"},
    {"cu(blas|fft|sparse|solver|tlass).*", "CUDA's libraries"},
    {"cuda|__pipeline_.*", "the library libcu++"},
    {"cuda[A-Z].*", "calls of CUDA's runtime from a kernel"},
    {"malloc|free", "allocating memory in a kernel"},
    {"clock|clock64", "reading a clock in a kernel"},
});

}  // namespace

std::optional<std::string_view> unsupported_feature(std::string_view name) {
  for (const Feature& feature : unsupported_features) {
    if (llvm::Regex(fmt::format("^({})$", feature.names)).match(name)) return feature.description;
  }
  return std::nullopt;
}

std::string refusal_of(std::string_view feature) {
  return fmt::format("clyoke does not support {}", feature);
}

}  // namespace clyoke::compiler::cuda
