#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/compiler.h"

namespace clyoke::compiler {

/// Files in memory, and a driver that defines `macros`.
class TestHost : public Host {
 public:
  std::optional<SourceFile> read(const FileName& name) override {
    if (name.is_built_in || !files.contains(name.path)) return std::nullopt;
    return SourceFile{name.path, files.at(name.path), name.path};
  }
  Macros ask_driver(const std::vector<std::string>& names) override {
    asked.insert(asked.end(), names.begin(), names.end());
    return macros;
  }

  std::map<std::string, std::string> files;
  Macros macros;
  std::vector<std::string> asked;
};

/// What the helper makes of `text`, as the file k.cl.
inline std::shared_ptr<const Analysis> analysis_of(const std::string& text) {
  TestHost host;
  host.files["k.cl"] = text;
  return analyse({.files = {"k.cl"}, .extensions = {"cl_khr_fp64"}}, host);
}

}  // namespace clyoke::compiler
