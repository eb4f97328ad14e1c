#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the compiler is given. It reads no disk and opens no device: it asks its `Host`.
namespace clyoke::compiler {

enum class Language : std::uint8_t { opencl, cuda };

inline Language language_of(std::string_view file) {
  return file.ends_with(".cu") || file.ends_with(".cuh") ? Language::cuda : Language::opencl;
}

struct FileName {
  /// Relative to the job's folder or to clyoke's own headers, or else absolute.
  std::string path;
  bool is_built_in = false;

  auto operator<=>(const FileName&) const = default;
};

struct SourceFile {
  /// How messages call it.
  std::string shown;
  std::string text;
  /// The same for each way to name the file, so that `#pragma once` can tell.
  std::string identity;
};

/// By a kernel's name: its by-value arguments that it is to load from a buffer instead.
using LoadedArguments = std::map<std::string, std::vector<std::string>>;

/// A program, and the driver that it is meant for.
struct Source {
  /// Definitions that come before the files. Nothing that one leaves open reaches the next.
  std::vector<SourceFile> preludes;
  /// In the job's folder.
  std::vector<std::string> files;
  /// Absolute paths.
  std::vector<std::string> include_folders;
  /// The kernels whose footprints are wanted, if not all.
  std::optional<std::vector<std::string>> kernels;
  Language language = Language::opencl;
  /// The names that the job has values for. These replace the initialisers of CUDA's variables.
  std::vector<std::string> given_names;
  /// It may name arguments that do not exist, or that are pointers already.
  LoadedArguments loaded_arguments;

  /// Equal for devices whose drivers predefine the same macros.
  std::string driver;
  std::vector<std::string> extensions;
  bool has_fp64 = true;
};

/// What names such as `__AVX2__`, and queries such as `__has_builtin(x)`, expand to. A name that is
/// not defined has no entry.
using Macros = std::map<std::string, std::string>;

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual std::optional<SourceFile> read(const FileName& name) = 0;
  virtual Macros ask_driver(const std::vector<std::string>& names) = 0;
};

}  // namespace clyoke::compiler
