#include "exec/journal/identity.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "clyoke/error.h"
#include "io/arrow/parquet_folder.h"
#include "io/checksum.h"
#include "io/file/input_file.h"
#include "job/parameters.h"

namespace clyoke::exec {
namespace {

/// Leaves out blank lines and `#line` marks.
std::string digest_of_text(std::string_view text) {
  std::uint32_t sum = 0;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!line.empty() && !line.starts_with("#line ")) {
      sum = io::checksum("\n", io::checksum(line, sum));
    }
  }
  return fmt::format("{:08x}", sum);
}

std::string digest_of_include(const job::Folder& folder, const compiler::FileName& name) try {
  const auto file = folder.include(name);
  return file ? digest_of_text(file->text) : "absent";
} catch (const Error&) {
  return "unreadable";
}

/// Where a journal lists the job's own includes, and the built-in ones.
std::string include_section(bool is_built_in) {
  return is_built_in ? "built-in/" : "include/";
}

std::string modified_at(const struct stat& file) {
  return fmt::format("{}.{:09}", file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/// A small file is known by its content alone, and a large one by its ends and its time.
std::string fingerprint_of(const std::string& path, const struct stat& at_start) {
  constexpr off_t end_size = 64 << 10;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const off_t size = at_start.st_size;
  const off_t head = std::min(size, end_size);
  const off_t tail = std::min(size - head, end_size);
  std::string ends(head + tail, '\0');
  struct stat now{};
  const bool is_read = pread(file.get(), ends.data(), head, 0) == head &&
                       pread(file.get(), ends.data() + head, tail, size - tail) == tail;
  const bool is_same = is_read && fstat(file.get(), &now) == 0 && now.st_size == size &&
                       modified_at(now) == modified_at(at_start);
  const std::string content = is_same ? fmt::format("{:08x}", io::checksum(ends)) : "unread";
  const bool is_whole = is_same && head + tail == size;
  return fmt::format("{} {}{}", size, content, is_whole ? "" : " " + modified_at(at_start));
}

template <class Range, class Describe>
std::string spaced(const Range& items, Describe describe) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : " ") + describe(item);
  return text;
}

std::string word_for(job::Cutting how) {
  constexpr std::array words = {"for chunks", "rebased", "shifted", "whole"};
  return words.at(static_cast<std::size_t>(how));
}

bool is_default(const job::ParameterSpec& parameter, std::string_view value) {
  const std::optional<job::Expression>& usual = parameter.default_value;
  return usual && usual->names().empty() && job::to_text(usual->evaluate({})) == value;
}

std::string change_in(const std::string& fact, std::string_view was, std::string_view is) {
  if (fact == "job") return "the job file has changed";
  if (fact.starts_with("source ")) return fmt::format("the kernel's {} has changed", fact);
  const auto shown = [](std::string_view value) {
    constexpr std::size_t longest = 120;
    if (value.empty()) return std::string("not given");
    return fmt::format("'{}{}'", value.substr(0, longest), value.size() > longest ? "..." : "");
  };
  return fmt::format("{}{} was {} and is now {}", fact.starts_with('-') ? "" : "the ", fact,
                     shown(was), shown(is));
}

}  // namespace

Identity::Identity(const job::Plan& plan, const RunOptions& options, const io::ReadContext& context)
    : spec_(plan.spec),
      writes_files_(std::ranges::any_of(options.outputs,
                                        [](const Output& output) { return !output.is_memory(); })),
      was_once_misread_(context.was_once_misread) {
  if (plan.is_stream()) cut_ = plan.cut;
  // Kernels that look at their group are cut between groups.
  const bool may_see_group = plan.cut.how == job::Cutting::whole ||
                             (plan.cut.how != job::Cutting::for_chunks && plan.cut.multiple > 1);
  if (may_see_group) local_ = options.local.value_or(0);
  was_once_cut_wrongly_ = plan.is_stream() && is_cut_otherwise_now(plan);
  if (options.resume) once_wrong_ = wrong_in_first_release(plan, options);
  if (options.inputs.empty()) {
    add_facts(plan, options);
  } else {
    obstacle_ = "an input is the caller's memory";
  }
  add_member(plan);
}

void Identity::add_facts(const job::Plan& plan, const RunOptions& options) {
  const job::Spec& spec = *plan.spec;
  if (spec.text) {
    facts_["job"] = digest_of_text(*spec.text);
  } else {
    facts_["kernel"] = spec.run.front().kernel;
  }
  for (const job::ParameterSpec& parameter : spec.parameters) {
    // In a sweep, a default may differ from member to member.
    const auto is_named = [&](const auto& given) { return given.first == parameter.name; };
    if (!options.sweep.empty() && std::ranges::none_of(options.values, is_named)) continue;
    if (const job::Value* value = plan.parameters.find(parameter.name)) {
      facts_["parameter " + parameter.name] = job::to_text(*value);
    }
  }
  for (const job::Buffer& buffer : plan.buffers) {
    facts_["input " + buffer.name()] = spaced(buffer.files, std::identity());
  }
  facts_["-o"] = spaced(options.outputs, [](const Output& output) {
    return output.name + (output.name.empty() ? "" : "=") + output.path;
  });
  facts_["--input-format"] = options.input_format;
  facts_["--use"] =
      spaced(options.uses, [](const auto& use) { return use.first + "=" + use.second; });
  facts_["--empty-rows"] = options.empty_rows;
  facts_["--first-row"] = options.first_row;
  facts_["--output-format"] = options.output_format;
  facts_["--where"] = options.where;
  if (options.top) facts_["--top"] = std::to_string(*options.top);
  facts_["--by"] = options.by;
  facts_["--columns"] = spaced(options.columns, std::identity());
  facts_["--header"] = options.header ? "on" : "";
  facts_["--sweep"] =
      spaced(options.sweep, [](const auto& axis) { return axis.first + "=" + axis.second; });
  facts_["--probe"] = spaced(options.probes, std::identity());
  add_compiler_options(spec, options);
  if (options.snapshot_every) facts_["--snapshot-every"] = std::to_string(*options.snapshot_every);
  std::erase_if(facts_, [](const auto& fact) { return fact.second.empty(); });
}

void Identity::add_compiler_options(const job::Spec& spec, const RunOptions& options) {
  facts_["-D"] = spaced(spec.user_defines, std::identity());
  facts_["-I"] = spaced(spec.include_folders, std::identity());
  facts_["--grid"] = fmt::to_string(fmt::join(options.grid, ","));
  facts_["--block"] = fmt::to_string(fmt::join(options.block, ","));
  if (options.shared_bytes) facts_["--shared-bytes"] = std::to_string(*options.shared_bytes);
  facts_["--length"] = spaced(options.lengths, [](const auto& length) {
    return fmt::format("{}={}", length.first, fmt::join(length.second, ","));
  });
}

void Identity::add_member(const job::Plan& plan) {
  for (const job::Buffer& buffer : plan.buffers) {
    for (const std::string& path : buffer.files) add_file(path);
  }
  if (writes_files_ && !obstacle_) add_sources(plan);
}

void Identity::add_sources(const job::Plan& plan) {
  const job::Spec& spec = *plan.spec;
  for (const std::string& pattern : spec.sources) {
    try {
      const std::string source = job::fill_in(pattern, plan.parameters, spec.source_origin);
      std::string& digest = facts_["source " + source];
      if (!digest.empty()) continue;
      digest = digest_of_text(spec.folder.read(source).value_or(""));
    } catch (const Error& error) {
      // Such as a source that depends on the device. If it is a mistake, the build reports it.
      obstacle_ = error.what();
    }
  }
}

void Identity::add_file(const std::string& path) {
  if (files_.contains(path)) return;
  struct stat status{};
  // What is not a file is an inline list.
  if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) return;
  if (S_ISREG(status.st_mode)) files_[path] = status;
  if (S_ISDIR(status.st_mode)) {
    const std::vector<std::string> parts = io::list_parquet_files({path}).paths;
    facts_["number of files in " + path] = std::to_string(parts.size());
    for (const std::string& part : parts) add_file(part);
  }
  if (io::inherited_descriptor(path) == STDIN_FILENO) {
    obstacle_ = "standard input cannot be read again";
  } else if (io::kind_of_input(path) != io::PathKind::ordinary) {
    obstacle_ = fmt::format("'{}' is not a file, and cannot be read again", path);
  }
}

std::optional<std::string> Identity::name_as_input(const struct stat& file) const {
  for (const auto& [path, status] : files_) {
    if (status.st_dev == file.st_dev && status.st_ino == file.st_ino) return path;
  }
  return std::nullopt;
}

const std::map<std::string, std::string>& Identity::fingerprints() const {
  std::call_once(has_fingerprints_, [this] {
    for (const auto& [path, status] : files_) fingerprints_[path] = fingerprint_of(path, status);
  });
  return fingerprints_;
}

std::optional<std::string> Identity::fault_in(const io::Checkpoint& checkpoint) const {
  if (was_once_cut_wrongly_ && !checkpoint.has("cut")) return "the ids and lengths in each chunk";
  if (checkpoint.has("revision")) return std::nullopt;
  return *was_once_misread_ ? "the rows or columns of a file" : once_wrong_;
}

bool Identity::suits_cut(const io::Checkpoint& checkpoint) const {
  if (!cut_ || !checkpoint.has("records")) return true;
  const bool was_for_chunks =
      checkpoint.has("cut") && checkpoint.text("cut") == word_for(job::Cutting::for_chunks);
  const std::uint64_t local = checkpoint.has("local") ? checkpoint.number("local") : 0;
  if (checkpoint.has("cut") && local != local_) return false;
  if (was_for_chunks && cut_->how != job::Cutting::for_chunks) return false;
  return cut_->how == job::Cutting::whole || checkpoint.number("records") % cut_->multiple == 0;
}

void Identity::save_to(io::Checkpoint& checkpoint) const {
  checkpoint.set("revision", 2);
  if (cut_) checkpoint.set("cut", word_for(cut_->how));
  if (local_ != 0) checkpoint.set("local", local_);
  for (const auto& [fact, value] : facts_) checkpoint.set("run/" + fact, value);
  for (const auto& [path, value] : fingerprints()) checkpoint.set("file/" + path, value);
  // By now the compiler has read all that the results so far depend on.
  for (const compiler::FileName& name : spec_->folder.included()) {
    if (!name.is_built_in && facts_.contains("source " + name.path)) continue;
    checkpoint.set(include_section(name.is_built_in) + name.path,
                   digest_of_include(spec_->folder, name));
  }
}

bool Identity::is_same_fact(const std::string& fact, std::string_view was,
                            std::string_view is) const {
  constexpr std::string_view source = "source ";
  if (was == is) return true;
  if (fact == "job") return is_earlier_version(was, is);
  if (constexpr std::string_view parameter = "parameter "; fact.starts_with(parameter)) {
    // A job that has gained a parameter goes on as before under its default.
    const job::ParameterSpec* gained = spec_->find_parameter(fact.substr(parameter.size()));
    return was.empty() && gained != nullptr && is_default(*gained, is);
  }
  if (!fact.starts_with(source) || is.empty()) return false;
  return is_earlier_version(was, is) ||
         was == digest_of_text(text_in_first_release(spec_->folder, fact.substr(source.size())));
}

void Identity::add_changed_includes(const io::Checkpoint& checkpoint,
                                    std::vector<std::string>& changes) const {
  for (const bool is_built_in : {false, true}) {
    for (const auto& [path, was] : checkpoint.under(include_section(is_built_in))) {
      if (was == digest_of_include(spec_->folder, {path, is_built_in})) continue;
      changes.push_back(change_in("source " + path, was, ""));
    }
  }
}

std::optional<std::string> Identity::changes_since(const io::Checkpoint& checkpoint) const {
  std::map<std::string, std::pair<std::string_view, std::string_view>> compared;
  for (const auto& [fact, value] : checkpoint.under("run/")) compared[fact].first = value;
  for (const auto& [fact, value] : facts_) compared[fact].second = value;
  std::vector<std::string> changes;
  for (const auto& [fact, values] : compared) {
    const auto [was, is] = values;
    if (!is_same_fact(fact, was, is)) changes.push_back(change_in(fact, was, is));
  }
  add_changed_includes(checkpoint, changes);
  // A file that is new to the run shows among the facts.
  const auto files = checkpoint.under("file/");
  const bool has_same_facts = changes.empty();
  for (const auto& [path, value] : fingerprints()) {
    const auto saved = files.find(path);
    if (saved == files.end() ? has_same_facts : saved->second != value) {
      changes.push_back(fmt::format("the file '{}' has changed", path));
    }
  }
  if (changes.empty()) return std::nullopt;
  constexpr std::size_t most_named = 6;
  if (changes.size() > most_named) {
    changes[most_named - 1] = fmt::format("and {} more", changes.size() - most_named + 1);
    changes.resize(most_named);
  }
  return fmt::to_string(fmt::join(changes, "; "));
}

}  // namespace clyoke::exec
