#include "cli/run_files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <span>
#include <sstream>

namespace clyoke::cli {
namespace {

namespace fs = std::filesystem;

/// Unlike weakly_canonical, it follows links to what does not exist yet. It stops inside /proc,
/// whose links stand for open descriptors.
fs::path resolve(fs::path resolved, const fs::path& path, int& links_left) {
  for (const fs::path& step : path) {
    if (step.empty() || step == ".") continue;
    resolved = step == ".." ? resolved.parent_path() : resolved / step;
    if (resolved.parent_path().filename() == "fd" && resolved.native().starts_with("/proc/")) break;
    std::error_code is_no_link;
    const fs::path link = fs::read_symlink(resolved, is_no_link);
    if (!is_no_link && links_left-- > 0) {
      resolved = resolve(resolved.parent_path(), link, links_left);
    }
  }
  return resolved;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

fs::path snapshots_of(const fs::path& file, std::string_view stem) {
  return file.parent_path() / fmt::format("{}-*{}", stem, file.extension().string());
}

std::vector<std::string> families_of(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const std::string extension = file.extension();
  std::vector<std::string> families{folder / ("*" + extension)};
  if (is_digits(folder.filename().string())) {
    families.push_back(folder.parent_path() / ("**" + extension));
  }
  const std::string stem = file.stem();
  const std::size_t dash = stem.rfind('-');
  if (dash != std::string::npos && is_digits(stem.substr(dash + 1))) {
    families.push_back(snapshots_of(file, stem.substr(0, dash)));
  }
  return families;
}

/// The names of the files that `output` puts in its folder.
std::vector<std::string> names_in_folder(const Output& output, const RunOptions& options,
                                         const JobDescription& job) {
  const std::string& format = options.output_format;
  const std::string extension = format == "raw" ? "bin" : format;
  const std::string ending = "." + (format.empty() ? "npy" : extension);
  if (!options.sweep.empty()) return {"members.tsv", "**.tsv", "**" + ending};
  std::vector<std::string> results =
      output.name.empty() ? options.columns : std::vector{output.name};
  const bool takes_all = results.empty();
  std::vector<std::string> of_text{"file", "text"};
  for (const JobItem& item : job.outputs) {
    if (item.detail.ends_with("lines")) of_text.push_back(item.name);
    if (takes_all) results.push_back(item.name);
    if (takes_all && item.detail.starts_with("total")) results.push_back(item.name + "_at");
  }
  if (results.empty()) results.emplace_back("*");
  for (std::string& name : results) name += std::ranges::count(of_text, name) > 0 ? ".txt" : ending;
  if (!options.probes.empty()) results.emplace_back("probes.tsv");
  return results;
}

std::vector<std::string> output_paths(const RunOptions& options, const Job& job) {
  std::vector<std::string> paths;
  for (const Output& output : options.outputs) {
    if (!is_output_folder(output.path)) {
      paths.push_back(output.path);
      continue;
    }
    for (const std::string& name : names_in_folder(output, options, job.describe())) {
      paths.push_back(fs::path(output.path) / name);
    }
  }
  if (!options.snapshot_every || !options.sweep.empty()) return paths;
  for (const fs::path file : std::vector(paths)) {
    std::error_code ignored;
    if (file != "-" && !fs::is_other(file, ignored)) {
      paths.push_back(snapshots_of(file, file.stem().string()));
    }
  }
  return paths;
}

bool is_in_missing_folder(const fs::path& file) {
  std::error_code ignored;
  return file.has_filename() && file.has_parent_path() && !fs::exists(file.parent_path(), ignored);
}

void refuse_replacing(const FileId& written, std::span<const FileId> others) {
  if (const FileId* other = written.first_overlap(others))
    refuse("{} would replace '{}'", written.option, other->name);
}

}  // namespace

const FileId* FileId::first_overlap(std::span<const FileId> others) const {
  const auto found = std::ranges::find_if(others, [&](const FileId& other) {
    return key == other.key || std::ranges::count(families, other.key) > 0 ||
           std::ranges::count(other.families, key) > 0;
  });
  return found == others.end() ? nullptr : &*found;
}

FileIds identify(const std::vector<std::string>& paths, const std::string& option) {
  // If the working folder is gone, absolute paths still work.
  static const fs::path here = [] {
    std::error_code ignored;
    return fs::current_path(ignored);
  }();
  FileIds files;
  for (const std::string& path : paths) {
    if (path.empty() || path == "-") continue;
    int links_left = 40;
    const fs::path file = resolve(here, path, links_left);
    struct stat status{};
    const bool exists = stat(file.c_str(), &status) == 0;
    if (file.native().starts_with("/proc/") || (exists && !S_ISREG(status.st_mode))) continue;
    // A file with several names is overwritten in place, so it keeps its inode.
    const std::string key =
        status.st_nlink > 1 ? fmt::format("{}:{}", status.st_dev, status.st_ino) : file.string();
    files.push_back({path, key, families_of(file), option});
  }
  return files;
}

std::vector<std::string> input_paths(const RunOptions& options) {
  std::vector<std::string> paths = options.files;
  const auto add = [&](const std::string& value) {
    if (value.find_first_not_of("0123456789+-.,") != std::string::npos) paths.push_back(value);
  };
  for (const auto& [name, value] : options.values) add(value);
  for (const auto& [name, values] : options.sweep) {
    std::istringstream list(values);
    for (std::string value; std::getline(list >> std::ws, value, ',');) add(value);
  }
  return paths;
}

FileIds sources_of(const Job& job) {
  const std::vector<fs::path> files = job.files();
  return identify({files.begin(), files.end()});
}

FileIds standard_input_file() {
  std::error_code is_no_file;
  return identify({fs::canonical("/dev/stdin", is_no_file)});
}

FileIds possible_outputs(const std::vector<Output>& outputs) {
  std::vector<std::string> paths;
  for (const Output& output : outputs) {
    const fs::path path = output.path;
    if (!is_output_folder(path)) {
      paths.insert(paths.end(), {path, snapshots_of(path, path.stem().string())});
      continue;
    }
    for (const std::string ending : {".npy", ".csv", ".tsv", ".txt", ".bin", ".png"}) {
      paths.insert(paths.end(), {path / ("*" + ending), path / ("**" + ending)});
    }
  }
  return identify(paths);
}

bool is_output_folder(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || fs::is_directory(path, ignored);
}

RunFiles::RunFiles(const Flags& flags, const RunOptions& options, const Job& job)
    : reads(identify(input_paths(options))), writes(identify(output_paths(options, job), "-o")) {
  for (const std::string flag : {"report", "trace"}) {
    std::ranges::move(identify({flags.text(flag)}, "--" + flag), std::back_inserter(writes));
    lacks_folder |= is_in_missing_folder(flags.text(flag));
  }
  lacks_folder |= std::ranges::any_of(options.outputs, is_in_missing_folder, &Output::path);
}

void RunFiles::refuse_clashes(const FileIds& sources) const {
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const FileId& written = writes[i];
    refuse_replacing(written, sources);
    if (written.option == "-o") continue;
    refuse_replacing(written, reads);
    refuse_replacing(written, std::span(writes).first(i));
    // It may be the job of a line that a batch has not come to yet.
    const bool is_a_job = written.name.ends_with(".cl") || written.name.ends_with(".cu") ||
                          written.name.ends_with(".toml");
    if (is_a_job && fs::exists(written.name)) refuse_replacing(written, {&written, 1});
  }
}

}  // namespace clyoke::cli
