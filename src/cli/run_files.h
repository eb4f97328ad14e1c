#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "clyoke/job.h"
#include "clyoke/run_options.h"

// Which files a run will touch, as far as its arguments tell.
namespace clyoke::cli {

/// A file, which need not exist yet, or a family of files that a run names by itself: `DIR/*.npy`,
/// the snapshots `v-*.npy`, or `DIR/**.npy` in the folders of a sweep's members.
struct FileId {
  /// As the user wrote it.
  std::string name;
  /// The same for every spelling, and through any link.
  std::string key;
  /// The keys of the families that it belongs to.
  std::vector<std::string> families;
  /// The option that writes it.
  std::string option;

  /// The first of `others` that could be the same file, or null.
  const FileId* first_overlap(std::span<const FileId> others) const;
};

using FileIds = std::vector<FileId>;

/// Leaves out pipes, devices and open descriptors, which are never replaced.
FileIds identify(const std::vector<std::string>& paths, const std::string& option = "");
/// FILE..., and each VALUE that is no number, since any may name a file.
std::vector<std::string> input_paths(const RunOptions& options);
FileIds sources_of(const Job& job);
/// The file that standard input is redirected from, if any.
FileIds standard_input_file();
/// All that these could mean to write, for any job.
FileIds possible_outputs(const std::vector<Output>& outputs);

struct RunFiles {
  /// The job may be a bare kernel that has not been completed.
  RunFiles(const Flags& flags, const RunOptions& options, const Job& job);

  /// Throws ErrorKind::arguments if anything would replace one of `sources`, or if a report or a
  /// trace would replace any other file of the run. Only results may replace an input.
  void refuse_clashes(const FileIds& sources) const;

  FileIds reads;
  FileIds writes;
  /// It writes into a folder that is not there, and that it will not make itself.
  bool lacks_folder = false;
};

/// Whether `-o path` means a folder.
bool is_output_folder(const std::string& path);

}  // namespace clyoke::cli
