#include "exec/iterate/members.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>
#include <set>
#include <string>

#include "clyoke/error.h"
#include "exec/output/destinations.h"
#include "io/file/partial_file.h"

namespace clyoke::exec {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> as_whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  return status == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The names of the files in each member's folder, apart from snapshots.
std::set<fs::path> files_of_a_member(const job::Spec& spec, const RunOptions& options) {
  std::vector<Result> saved;
  for (const job::BufferSpec& buffer : spec.buffers) {
    if (buffer.save) saved.push_back({{buffer.name}});
  }
  const RunOptions naming{
      .outputs = {{"", "./"}}, .output_format = options.output_format, .columns = options.columns};
  std::set<fs::path> names;
  for (const Destination& destination : plan_destinations(saved, {}, naming)) {
    names.insert(fs::path(destination.path).filename());
  }
  if (!options.probes.empty()) names.insert("probes.tsv");
  return names;
}

bool is_among(const std::set<fs::path>& names, std::optional<std::uint64_t> snapshot_every,
              const fs::path& file) {
  const std::string stem = file.stem();
  const std::size_t dash = stem.rfind('-');
  if (!snapshot_every || dash == std::string::npos) return names.contains(file.filename());
  const auto step = as_whole_number(stem.substr(dash + 1));
  return step && *step % *snapshot_every == 0 &&
         names.contains(stem.substr(0, dash) + file.extension().string());
}

/// The files in `folder` that a member of some sweep could have written.
std::vector<fs::path> results_in(const fs::path& folder) {
  static const std::set<fs::path> extensions = {".npy", ".csv", ".tsv", ".bin", ".png"};
  std::vector<fs::path> results;
  std::error_code is_no_folder;
  for (const fs::path& file : fs::directory_iterator(folder, is_no_folder)) {
    if (extensions.contains(file.extension()) && fs::is_regular_file(file)) results.push_back(file);
  }
  return results;
}

bool lists_members(const fs::path& file) {
  std::string heading;
  return fs::is_regular_file(file) && std::ifstream(file) >> heading && heading == "member";
}

/// A member's first checkpoint may come before the sweep's, and relies on its snapshots.
bool has_journal(const fs::path& folder) {
  std::error_code is_no_folder;
  return std::ranges::any_of(fs::directory_iterator(folder, is_no_folder), [](const auto& entry) {
    return entry.path().extension() == ".clyoke-journal";
  });
}

[[noreturn]] void refuse_folder(const fs::path& file, std::string_view problem) {
  throw Error(ErrorKind::arguments, fmt::format("'{}' {}: move it away, or give -o a new folder",
                                                file.string(), problem));
}

}  // namespace

std::vector<fs::path> earlier_results(const Members& members, const RunOptions& options,
                                      bool is_resumed) {
  std::vector<fs::path> replaced;
  const Sweep& sweep = members.sweep();
  const fs::path list = sweep.list_path();
  const std::set<fs::path> names = files_of_a_member(members.spec(), options);
  if (lists_members(list)) replaced.push_back(list);
  std::error_code is_unreadable;
  for (const fs::path& folder : fs::directory_iterator(list.parent_path(), is_unreadable)) {
    const auto number = as_whole_number(folder.filename().string());
    if (!number) continue;
    const bool is_member = *number < sweep.size() && folder.filename() == sweep.name_of(*number);
    if (is_member && (is_resumed || (options.resume && has_journal(folder)))) continue;
    for (const fs::path& file : results_in(folder)) {
      if (!is_member || !is_among(names, options.snapshot_every, file)) {
        refuse_folder(file, "seems to be from an earlier sweep, and would stay among the members");
      }
      struct stat status{};
      if (stat(file.c_str(), &status) == 0 && members.identity()->name_as_input(status)) {
        refuse_folder(file, "is an input, and the sweep would replace it");
      }
      replaced.push_back(file);
    }
  }
  return replaced;
}

void set_aside(const std::vector<fs::path>& earlier) {
  // The list is first, so that a stop never leaves it with some of its members gone.
  for (fs::path file : earlier) {
    std::error_code error;
    if (fs::is_symlink(file)) file = fs::canonical(file);
    fs::rename(file, io::earlier_path(file), error);
    if (error && error != std::errc::no_such_file_or_directory) {
      throw Error(ErrorKind::output, io::cannot_write("'" + file.string() + "'", error.value()));
    }
  }
}

}  // namespace clyoke::exec
