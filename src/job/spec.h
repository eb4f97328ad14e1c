#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "job/expression.h"
#include "job/folder.h"

namespace clyoke::job {

struct ParameterSpec {
  std::string name;
  std::string about;
  /// Without one, the user must give a value.
  std::optional<Expression> default_value;
  std::optional<Expression> min;
  std::optional<Expression> max;
  std::vector<std::string> choices;
  bool is_boolean = false;
  /// It is a bare kernel's float, on which no address depends. So runs that differ only in it share
  /// a cut and a prepared job, and each launch gets its run's value.
  bool is_per_run = false;
  std::string origin;
};

struct TuningSpec {
  std::string name;
  std::vector<std::int64_t> values;
  Expression gpu;
  Expression cpu;
};

struct Requirement {
  Expression that;
  std::string message;
};

enum class Role : std::uint8_t { input, output, total, table, scratch, state };
inline constexpr std::array<std::string_view, 6> role_names = {"input", "output",  "total",
                                                               "table", "scratch", "state"};
constexpr std::string_view role_name(Role role) {
  return role_names[static_cast<std::size_t>(role)];
}

/// Only a bare kernel's totals combine by bits.
enum class Combine : std::uint8_t { sum, min, max, argmin, argmax, bit_and, bit_or, bit_xor };
enum class Direction : std::uint8_t { in, out, both };

/// An exception to a buffer's fill: one flat index, or one index for each dimension.
struct Assignment {
  std::vector<Expression> index;
  Expression value;
};

struct BufferSpec {
  std::string name;
  std::string about;
  std::string origin;
  Role role = Role::input;
  /// May hold `{parameter}`.
  std::string type;
  std::optional<Expression> struct_size;
  std::optional<Expression> width;
  std::vector<Expression> shape;
  /// The buffer whose file gives it its shape. `shape` is then that one's count and width.
  std::string like;
  /// X_nx, X_ny and X_nz. One that the job uses for something else is empty.
  std::array<std::string, 3> axis_names;
  /// Empty, or the records before and after.
  std::vector<Expression> halo;
  std::optional<Expression> capacity;
  std::optional<Expression> fill;
  /// The kernels write every element before it is read, so it need not start as zeros.
  bool no_init = false;
  std::vector<Assignment> set;
  Combine combine = Combine::sum;
  /// May hold `{parameter}`, or be an expression that yields a word.
  std::string direction;
  /// The type of a graph's weights, if it is stated. May hold `{parameter}`.
  std::string weights;
  /// The names of a row's values: in the header that is read, or in the one that is written.
  std::vector<std::string> columns;
  /// The inline list that a table holds unless the user gives another.
  std::optional<std::string> default_list;
  bool save = false;
  /// An output that is written only if it is asked for by name.
  bool is_optional = false;
  /// An output whose width, where it comes to 1, is no dimension of its array.
  bool squeeze = false;
  /// Each single value of the file is a record, as for a bare kernel that takes no `X_width`.
  bool single_values = false;
  /// An input that a bare kernel changes in place, which makes it an output too.
  bool is_updated = false;
  /// A bare kernel reads it, so that even as an output it could start from a file.
  bool is_read = false;
  /// The rows of a bare kernel's output, where that is not one for each record.
  std::optional<std::uint64_t> length;
  /// If that was given as a shape, its sizes after the first.
  std::vector<std::uint64_t> inner_sizes;
};

/// A column that the host makes from each record's outputs, if it is asked for.
struct DerivedSpec {
  std::string name;
  std::string about;
  /// The column's value, or else the number of its row in `table`.
  Expression formula;
  std::string table;
};

struct LocalBytes {
  Expression bytes;
};

/// The members of a struct or vector that is passed by value, each with its type. A member that is
/// itself a vector has one entry for each lane.
struct Fields {
  std::vector<std::pair<std::string, Expression>> typed_values;
};

/// An entry of `args`. An expression that is just a buffer's name stands for that buffer.
struct ArgumentSpec {
  std::string name;
  std::variant<Expression, LocalBytes, Fields> value;
};

/// A `[[setup]]`, `[[run]]` or `[[finish]]` entry.
struct KernelSpec {
  /// May hold `{parameter}`.
  std::string kernel;
  std::string origin;
  std::vector<Expression> global;
  std::vector<Expression> local;
  std::vector<ArgumentSpec> args;
  std::optional<Expression> condition;
  bool round_up = false;
  /// For the local pointers that `args` gives no size.
  std::optional<Expression> shared_bytes;
  /// How often it is launched in a row, and the buffers that trade places after each time.
  std::optional<Expression> repeat;
  std::vector<std::pair<std::string, std::string>> swap;
};

struct LoopSpec {
  Expression steps;
  std::vector<std::pair<std::string, std::string>> swap;
  std::vector<std::string> reset;
  std::optional<Expression> until;
  Expression check_every;
  Expression must_converge;
};

/// A job as its file states it, checked as far as it can be without parameters or a compiler.
struct Spec {
  std::string name;
  std::string about;
  /// The arguments of a typical run, for help texts.
  std::string example;
  /// Meant to be copied and changed, rather than run as it is.
  bool is_starter = false;
  /// Made from a kernel's signature rather than read from a job file.
  bool is_bare = false;
  /// Leaves out the run-time checks of accesses.
  bool is_unchecked = false;
  /// A bare kernel's parameter that stands for the number of records, unless the user sets it.
  std::string length_parameter;
  Folder folder;
  /// May hold `{parameter}`.
  std::vector<std::string> sources;
  std::string source_origin;
  /// A run's `-D`, and its `-I` as absolute paths.
  std::vector<std::string> user_defines;
  std::vector<std::string> include_folders;
  /// For a bare CUDA kernel, whose analysis depends on them: a run's `--kernel`, and the names that
  /// it has values for.
  std::string chosen_kernel;
  std::vector<std::string> given_names;
  /// Of whatever else has shaped a bare kernel's job: its analysis, and a run's options.
  Hash completion;
  /// What text output shows unless `--columns` says otherwise. Empty shows every result.
  std::vector<std::string> columns;
  std::vector<ParameterSpec> parameters;
  std::vector<TuningSpec> tuning;
  std::vector<std::pair<std::string, Expression>> defines;
  std::vector<Requirement> requirements;
  /// In the order of the file.
  std::vector<BufferSpec> buffers;
  std::vector<DerivedSpec> derived;
  std::vector<KernelSpec> setup;
  std::vector<KernelSpec> run;
  std::vector<KernelSpec> finish;
  std::optional<LoopSpec> loop;
  /// The job file itself, if there is one.
  std::optional<std::string> text;
  std::shared_ptr<std::once_flag> has_read_sources = std::make_shared<std::once_flag>();

  /// Has `folder` read every source that a run might use, with its includes.
  void read_sources() const;
  /// Equal for jobs of the same name and files. A file that appears later joins the hash when a
  /// build reads it, so take the hash again after building.
  Hash hash() const;
  bool is_stream() const;
  compiler::Language language() const {
    return sources.empty() ? compiler::Language::opencl : compiler::language_of(sources.front());
  }
  /// A bare kernel whose buffers and parameters are still to be read from its signature.
  bool is_outline() const { return is_bare && run.empty(); }
  bool is_per_run(std::string_view parameter) const;
  const ParameterSpec* find_parameter(std::string_view parameter) const;
  const BufferSpec* find_buffer(std::string_view buffer) const;
};

/// In a job where `count`, `first` or `step` means nothing, it is an ordinary name.
bool has_built_in(const Spec& spec, std::string_view name);

inline constexpr std::string_view unshadowed_prefix = "clyoke_own_";

/// What a bare kernel's parameter is called within its job, if a built-in has its name.
inline std::string unshadowed(const std::string& name) {
  return std::string(unshadowed_prefix) + name;
}

/// What the user calls that parameter.
inline std::string given_name(const ParameterSpec& parameter) {
  const std::string& name = parameter.name;
  return name.starts_with(unshadowed_prefix) ? name.substr(unshadowed_prefix.size()) : name;
}

/// Which jobs have that built-in, for a message to a job that does not.
std::string where_built_in(std::string_view name);

/// Does nothing in a job that lacks the built-in, so that it hides no name of the job's own.
void set_built_in(const Spec& spec, Scope& scope, const std::string& name, std::uint64_t value);

}  // namespace clyoke::job
