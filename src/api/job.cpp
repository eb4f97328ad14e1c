#include "clyoke/job.h"

#include <fmt/format.h>

#include <algorithm>

#include "clyoke/document.h"
#include "clyoke/error.h"
#include "job/buffer_kinds.h"
#include "job/locate.h"

namespace clyoke {
namespace {

std::string parameter_detail(const job::ParameterSpec& parameter) {
  std::vector<std::string> facts;
  if (!parameter.choices.empty())
    facts.push_back(fmt::to_string(fmt::join(parameter.choices, "|")));
  if (parameter.is_boolean) facts.emplace_back("true|false");
  facts.push_back(parameter.default_value ? "default " + parameter.default_value->text()
                                          : "required");
  if (parameter.min) facts.push_back("at least " + parameter.min->text());
  if (parameter.max) facts.push_back("at most " + parameter.max->text());
  return fmt::to_string(fmt::join(facts, ", "));
}

std::string type_detail(const job::Spec& spec, std::string type) {
  for (const job::ParameterSpec& parameter : spec.parameters) {
    const std::string placeholder = "{" + parameter.name + "}";
    const std::size_t at = type.find(placeholder);
    if (at == std::string::npos || parameter.choices.empty()) continue;
    type.replace(at, placeholder.size(), fmt::to_string(fmt::join(parameter.choices, "|")));
  }
  return type;
}

void describe_buffer(const job::Spec& spec, const job::BufferSpec& buffer,
                     JobDescription& description) {
  const auto item = [&](std::string_view role, bool is_input = false) {
    const std::string fallback = buffer.default_list ? ", default " + *buffer.default_list : "";
    return JobItem{buffer.name,
                   fmt::format("{} of {}{}", role, type_detail(spec, buffer.type), fallback),
                   buffer.about, is_input && !buffer.default_list, buffer.is_optional};
  };
  switch (buffer.role) {
    case job::Role::input:
      return description.inputs.push_back(item("stream", true));
    case job::Role::table:
      return description.inputs.push_back(item("table", true));
    case job::Role::output:
      return description.outputs.push_back(item("stream"));
    case job::Role::total:
      return description.outputs.push_back(item("total"));
    case job::Role::state:
      if (buffer.shape.empty()) description.inputs.push_back(item("state", true));
      if (buffer.save) description.outputs.push_back(item("state"));
      return;
    case job::Role::scratch:
      return;
  }
}

JobBuffer binding_of(const job::BufferSpec& buffer) {
  static_assert(static_cast<int>(JobBuffer::Content::graph) ==
                static_cast<int>(job::Content::graph));
  const bool is_written = buffer.role == job::Role::output || buffer.role == job::Role::total;
  const bool is_state = buffer.role == job::Role::state;
  return {.name = buffer.name,
          .content = static_cast<JobBuffer::Content>(job::declared_content(buffer)),
          .takes_input = !is_written || buffer.is_read,
          .is_required = is_state ? buffer.shape.empty() : !is_written && !buffer.default_list,
          .is_result = is_written || buffer.is_updated || buffer.save,
          .is_streamed = job::is_streamed(buffer.role)};
}

}  // namespace

Job::Job(job::Spec spec) : spec_(std::make_shared<job::Spec>(std::move(spec))) {}

Job Job::open(const std::string& name_or_path) {
  return Job(job::locate(name_or_path));
}

Job Job::from_source(std::string source, std::optional<std::string> job_file) {
  return Job(job::job_from_text(std::move(source), std::move(job_file)));
}

Job Job::from_cuda(std::string source, std::optional<std::string> job_file) {
  return Job(job::job_from_text(std::move(source), std::move(job_file), "kernel.cu"));
}

std::vector<Job> Job::built_in() {
  std::vector<Job> jobs;
  for (job::Spec& spec : job::embedded_jobs()) jobs.push_back(Job(std::move(spec)));
  return jobs;
}

std::vector<std::filesystem::path> Job::copy(const std::string& name,
                                             const std::filesystem::path& folder) {
  const std::vector<job::Spec> jobs = job::embedded_jobs();
  const auto found = std::ranges::find(jobs, name, &job::Spec::name);
  if (found == jobs.end()) {
    std::string names;
    for (const job::Spec& spec : jobs) names += (names.empty() ? "" : ", ") + spec.name;
    throw Error(ErrorKind::arguments,
                fmt::format("no ready job or starter is called '{}'; there are {}", name, names));
  }
  const std::vector<std::string> files = found->folder.list();
  std::vector<std::filesystem::path> paths;
  std::error_code ignored;
  for (const std::string& file : files) {
    paths.push_back(folder / file);
    if (std::filesystem::exists(paths.back(), ignored)) {
      throw Error(ErrorKind::arguments,
                  fmt::format("'{}' exists already; choose another folder", paths.back().string()));
    }
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    // If the folder cannot be made, opening the file says why.
    std::filesystem::create_directories(paths[i].parent_path(), ignored);
    Document(paths[i]).save(found->folder.read(files[i]).value());
  }
  return paths;
}

bool Job::is_bare() const {
  return !spec_->text;
}

std::vector<std::filesystem::path> Job::files() const {
  if (!spec_->folder.is_on_disk()) return {};
  spec_->read_sources();
  return spec_->folder.paths_tried();
}

JobDescription Job::describe() const {
  JobDescription description{spec_->name, spec_->about, spec_->example, spec_->is_starter,
                             !spec_->is_stream()};
  if (!spec_->length_parameter.empty()) {
    description.parameters.push_back(
        {spec_->length_parameter, "default: the number of records", ""});
  }
  for (const job::ParameterSpec& parameter : spec_->parameters) {
    description.parameters.push_back({job::given_name(parameter), parameter_detail(parameter),
                                      parameter.about, !parameter.default_value});
  }
  for (const job::TuningSpec& tuning : spec_->tuning) {
    description.tuning.push_back({tuning.name, fmt::to_string(fmt::join(tuning.values, "|")), ""});
  }
  for (const job::BufferSpec& buffer : spec_->buffers) describe_buffer(*spec_, buffer, description);
  for (const job::DerivedSpec& column : spec_->derived) {
    const std::string detail = column.table.empty() ? "stream of double" : "row of " + column.table;
    description.outputs.push_back({column.name, detail, column.about, false, true});
  }
  for (const job::BufferSpec& buffer : spec_->buffers) {
    if (buffer.role != job::Role::scratch) description.buffers.push_back(binding_of(buffer));
  }
  return description;
}

}  // namespace clyoke
