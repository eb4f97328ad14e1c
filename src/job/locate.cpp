#include "job/locate.h"

#include "base/letter_case.h"
#include "job/job_file.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

namespace fs = std::filesystem;

constexpr const char* job_file_name = "job.toml";

Words embedded_job_names() {
  Words names;
  for (const fs::path file : Folder::embedded("").list()) {
    const fs::path folder = file.parent_path();
    if (file.filename() == job_file_name && !folder.empty() && !folder.has_parent_path()) {
      names.push_back(folder.string());
    }
  }
  std::ranges::sort(names);
  return names;
}

Spec load_job(const Folder& folder, const std::string& file, std::string name) {
  const auto text = folder.read(file);
  if (!text) fail_as(ErrorKind::job, "there is no job file {}", folder.display_name(file));
  return parse_job_file(*text, folder, file, std::move(name));
}

std::string name_of_folder(const fs::path& folder) {
  return fs::absolute(folder / ".").lexically_normal().parent_path().filename().string();
}

Spec bare_outline(const Folder& folder, const fs::path& path) {
  return {.name = path.stem().string(),
          .is_bare = true,
          .folder = folder,
          .sources = {path.filename().string()},
          .source_origin = path.string()};
}

Spec job_on_disk(const fs::path& path) {
  if (fs::is_directory(path)) {
    return load_job(Folder::on_disk(path), job_file_name, name_of_folder(path));
  }
  const Folder folder = Folder::on_disk(path.parent_path());
  const std::string file = path.filename().string();
  if (file == job_file_name) return load_job(folder, file, name_of_folder(path.parent_path()));
  const std::string extension = in_lower_case(path.extension().string());
  if (extension == ".toml") return load_job(folder, file, path.stem().string());
  if (extension == ".cl" || compiler::language_of(file) == compiler::Language::cuda)
    return bare_outline(folder, path);
  fail_as(ErrorKind::arguments,
          "'{}' is not a job: give a .cl or .cu file, a .toml file, a folder or one of the ready "
          "jobs: {}",
          path.string(), listed(embedded_job_names()));
}

}  // namespace

Spec locate(const std::string& job) {
  // No ready job's name has a slash or an extension, so "./name" always means the path.
  const Words ready = embedded_job_names();
  if (contains(ready, job)) return load_job(Folder::embedded(job), job_file_name, job);
  std::error_code error;
  if (fs::exists(job, error)) return job_on_disk(job);
  if (error) fail_as(ErrorKind::arguments, "cannot open {}: {}", job, error.message());
  fail_as(ErrorKind::arguments, "there is no job or file '{}' (ready jobs: {}){}", job,
          listed(ready), nearest_spelling(job, ready));
}

Spec job_from_text(std::string source, std::optional<std::string> job_file,
                   const std::string& file) {
  std::map<std::string, std::string> files{{file, std::move(source)}};
  if (!job_file) return bare_outline(Folder::in_memory(std::move(files)), file);
  files[job_file_name] = std::move(*job_file);
  return load_job(Folder::in_memory(std::move(files)), job_file_name, "kernel");
}

Spec outline_of(const Spec& bare) {
  Spec outline = bare_outline(bare.folder, bare.source_origin);
  outline.user_defines = bare.user_defines;
  outline.include_folders = bare.include_folders;
  outline.has_read_sources = bare.has_read_sources;
  return outline;
}

std::vector<Spec> embedded_jobs() {
  return transformed(embedded_job_names(), locate);
}

}  // namespace clyoke::job
