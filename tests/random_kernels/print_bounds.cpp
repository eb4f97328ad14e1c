// print_bounds FILE KERNEL: what the kernel's footprint says of each launch on standard input.
//
// A launch is a line of three times "begin end global_size local_size", with 0 for any size, and
// then each argument's bytes in hexadecimal, or "-". For each of its accesses, this prints the
// launch's number, the source line, the object, its `AccessKind`, and its `AccessBounds`.

#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "compiler/bounds.h"
#include "compiler/compiler.h"

namespace {

using namespace clyoke::compiler;

class PlainHost : public Host {
 public:
  std::optional<SourceFile> read(const FileName& name) override {
    const std::ifstream file(name.path);
    if (name.is_built_in || !file) return std::nullopt;
    std::ostringstream text;
    text << file.rdbuf();
    return SourceFile{.shown = name.path, .text = text.str(), .identity = name.path};
  }

  Macros ask_driver(const std::vector<std::string>& /*names*/) override { return {}; }
};

std::optional<std::uint64_t> read_size(std::istream& words) {
  std::uint64_t size = 0;
  words >> size;
  return size == 0 ? std::nullopt : std::optional(size);
}

LaunchValues parse_launch(const std::string& line) {
  std::istringstream words(line);
  LaunchValues launch;
  for (LaunchValues::Dimension& dimension : launch.dimensions) {
    words >> dimension.begin >> dimension.end;
    dimension.global_size = read_size(words);
    dimension.local_size = read_size(words);
  }
  for (std::string word; words >> word;) {
    std::vector<std::byte>& bytes = launch.arguments.emplace_back();
    for (std::size_t at = 0; at + 1 < word.size(); at += 2) {
      bytes.push_back(static_cast<std::byte>(std::stoi(word.substr(at, 2), nullptr, 16)));
    }
  }
  return launch;
}

std::shared_ptr<const Footprint> footprint_of(const std::string& file, const std::string& name) {
  Source source;
  source.files = {file};
  source.kernels = {{name}};
  PlainHost host;
  const auto analysis = analyse(source, host);
  for (const KernelInfo& kernel : analysis->kernels) {
    if (kernel.name != name) continue;
    if (!kernel.footprint) throw std::runtime_error("no footprint: " + kernel.obstacle);
    return kernel.footprint;
  }
  throw std::runtime_error("no such kernel\n" + analysis->errors);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("usage: print_bounds FILE KERNEL < LAUNCHES");
  const auto footprint = footprint_of(arguments[1], arguments[2]);
  std::size_t number = 0;
  for (std::string line; std::getline(std::cin, line); ++number) {
    const LaunchValues launch = parse_launch(line);
    const std::vector<AccessBounds> bounds = bounds_of(*footprint, launch);
    for (std::size_t index = 0; index < footprint->accesses.size(); ++index) {
      const MemoryAccess& access = footprint->accesses[index];
      std::cout << number << '\t' << access.place.line << '\t'
                << footprint->objects[access.object].name << '\t' << static_cast<int>(access.kind)
                << '\t' << bounds.at(index).begin << '\t' << bounds[index].end << '\t'
                << launch.times_work_items(bounds[index].most_added) << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
