#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clyoke {

namespace job {
struct Spec;
}
namespace mpi {
struct Access;
}

/// A parameter, tuning value or buffer, as a job's help shows it.
struct JobItem {
  std::string name;
  /// Such as "double, default 1" or "table of lines".
  std::string detail;
  std::string about;
  /// A parameter or an input that has no default.
  bool is_required = false;
  /// An output that is written only if it is asked for by name.
  bool is_optional = false;
};

/// What a buffer takes and gives, for a front end that binds its own values to it.
struct JobBuffer {
  enum class Content : std::uint8_t { numbers, structs, lines, bytes, graph };

  std::string name;
  Content content = Content::numbers;
  /// It takes an input, and it must have one.
  bool takes_input = false;
  bool is_required = false;
  bool is_result = false;
  /// It is cut into chunks, as a table, a total or a state is not.
  bool is_streamed = false;
};

struct JobDescription {
  std::string name;
  std::string about;
  /// The arguments of a typical run.
  std::string example;
  bool is_starter = false;
  /// Its buffers stay on a device, and nothing is streamed.
  bool is_resident = false;
  std::vector<JobItem> parameters;
  std::vector<JobItem> tuning;
  std::vector<JobItem> inputs;
  std::vector<JobItem> outputs;
  /// All but scratch memory, in the order of the job file or of the kernel's arguments.
  std::vector<JobBuffer> buffers;
};

/// Kernel source and a description of its buffers. Copies are cheap, and threads may share one.
class Job {
 public:
  /// Takes a ready job's name, a .toml file, a folder that holds job.toml, or a bare .cl or .cu
  /// file.
  static Job open(const std::string& name_or_path);
  /// Takes the text of a .cl file, which is a bare kernel unless the text of a job file is given.
  static Job from_source(std::string source, std::optional<std::string> job_file = std::nullopt);
  /// The same for the text of a .cu file.
  static Job from_cuda(std::string source, std::optional<std::string> job_file = std::nullopt);
  /// The ready jobs and starters.
  static std::vector<Job> built_in();
  /// Writes the files of a ready job or starter into `folder`, and returns their paths. It replaces
  /// nothing.
  static std::vector<std::filesystem::path> copy(const std::string& name,
                                                 const std::filesystem::path& folder);

  /// What a bare kernel takes is known only once it is compiled: see Engine::complete.
  bool is_bare() const;
  JobDescription describe() const;
  /// The files on disk that it is made of: the job file, the sources under any parameters, and what
  /// they include. Those that it looks for in vain count too.
  std::vector<std::filesystem::path> files() const;

 private:
  friend class Analyzer;
  friend class Engine;
  friend struct mpi::Access;
  explicit Job(job::Spec spec);

  std::shared_ptr<const job::Spec> spec_;
};

}  // namespace clyoke
