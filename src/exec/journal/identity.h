#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "clyoke/run_options.h"
#include "io/journal/checkpoint.h"
#include "io/store/byte_store.h"
#include "job/plan.h"

namespace clyoke::exec {

/// All that a run's results depend on: its job, values, files and options, but not its devices. It
/// is taken at the start, so that an edit during the run counts as a change. Any thread may call
/// the const members.
class Identity {
 public:
  /// For a sweep, `plan` is the first member and `options` are those of the whole.
  Identity(const job::Plan& plan, const RunOptions& options, const io::ReadContext& context = {});
  /// Adds the sources and files of a sweep's member.
  void add_member(const job::Plan& plan);

  /// Why such a run cannot be resumed, or nothing.
  const std::optional<std::string>& obstacle() const { return obstacle_; }
  /// The name under which the run reads that file, if it does.
  std::optional<std::string> name_as_input(const struct stat& file) const;

  void save_to(io::Checkpoint& checkpoint) const;
  /// Says what differs from the run that saved `checkpoint`, or gives nothing.
  std::optional<std::string> changes_since(const io::Checkpoint& checkpoint) const;
  /// What the release that saved `checkpoint` may have got wrong in this run. The files must be
  /// open.
  std::optional<std::string> fault_in(const io::Checkpoint& checkpoint) const;
  /// Whether this run's cut can go on from where `checkpoint` stands. Other devices may have cut
  /// the input otherwise.
  bool suits_cut(const io::Checkpoint& checkpoint) const;

 private:
  void add_facts(const job::Plan& plan, const RunOptions& options);
  void add_compiler_options(const job::Spec& spec, const RunOptions& options);
  void add_sources(const job::Plan& plan);
  void add_file(const std::string& path);
  bool is_same_fact(const std::string& fact, std::string_view was, std::string_view is) const;
  void add_changed_includes(const io::Checkpoint& checkpoint,
                            std::vector<std::string>& changes) const;
  /// Reads a little of each file, which a short run should not pay for.
  const std::map<std::string, std::string>& fingerprints() const;

  std::shared_ptr<const job::Spec> spec_;
  std::map<std::string, std::string> facts_;
  std::map<std::string, struct stat> files_;
  std::optional<std::string> obstacle_;
  bool writes_files_;
  /// Of a stream.
  std::optional<job::Cut> cut_;
  /// A kernel that sees its group gives other results with another `--local`.
  std::uint64_t local_ = 0;
  bool was_once_cut_wrongly_ = false;
  std::optional<std::string> once_wrong_;
  std::shared_ptr<const std::atomic<bool>> was_once_misread_;
  mutable std::once_flag has_fingerprints_;
  mutable std::map<std::string, std::string> fingerprints_;
};

// What it takes to go on from the journals of release 0.1, in upgrade.cpp.

/// Whether a file of a ready job or starter, whose checksum `is` this today, gave the same results
/// in an earlier release, when it `was` that.
bool is_earlier_version(std::string_view was, std::string_view is);

/// The text of a source file that 0.1 took the checksum of, but for blank lines.
std::string text_in_first_release(const job::Folder& folder, const std::string& source);

/// Whether 0.1, which gave each chunk to the kernels as an input of its own, got other results.
bool is_cut_otherwise_now(const job::Plan& plan);

/// The part of this job that 0.1 got wrong, if any.
std::optional<std::string> wrong_in_first_release(const job::Plan& plan, const RunOptions& options);

}  // namespace clyoke::exec
