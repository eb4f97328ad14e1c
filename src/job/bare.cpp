#include <fmt/format.h>

#include <ranges>

#include "job/bare_launch.h"
#include "job/bare_roles.h"
#include "job/binding.h"
#include "job/buffer_kinds.h"
#include "job/input_columns.h"
#include "job/locate.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

const compiler::KernelInfo& pick_kernel(const std::vector<compiler::KernelInfo>& kernels,
                                        const std::string& name, std::string_view file) {
  if (kernels.empty()) {
    fail_at(file, "there is no kernel; one begins with '{} void NAME(...)'",
            compiler::language_of(file) == compiler::Language::cuda ? "__global__" : "kernel");
  }
  if (name.empty()) {
    if (kernels.size() == 1) return kernels.front();
    fail_as(ErrorKind::arguments, "{} has several kernels ({}); pick one with --kernel NAME", file,
            listed(names_of(kernels)));
  }
  if (const auto* found = find_named(kernels, name)) return *found;
  if (const auto* pattern = find_named(kernels, name + "<...>")) return *pattern;
  fail_as(ErrorKind::arguments, "{} has no kernel '{}'{}", file, name,
          suggestion(name, names_of(kernels)));
}

bool is_pointer_argument(const ArgumentSignature& argument) {
  return argument.passing != Passing::value;
}

bool takes_pointer(const KernelSignature& kernel, std::string_view name) {
  const ArgumentSignature* found = find_named(kernel.arguments, name);
  return found != nullptr && is_pointer_argument(*found);
}

bool takes_integer(const KernelSignature& kernel, std::string_view name) {
  const ArgumentSignature* found = find_named(kernel.arguments, name);
  return found != nullptr && !is_pointer_argument(*found) && found->type &&
         !is_float(found->type->scalar);
}

bool is_spans_argument(const KernelSignature& kernel, std::string_view name) {
  constexpr std::string_view suffix = "_spans";
  return name.ends_with(suffix) &&
         takes_pointer(kernel, name.substr(0, name.size() - suffix.size()));
}

void check_needs_no_job_file(const compiler::KernelInfo& kernel, const ArgumentSignature& argument,
                             const RunOptions& options, std::string_view file) {
  const auto refuse = [&](std::string_view problem) {
    fail_at(file, "argument '{}' of kernel '{}' {}", argument.name, kernel.name, problem);
  };
  if (argument.passing == Passing::opaque) refuse(opaque_refusal(argument));
  if (argument.passing == Passing::local_pointer) {
    if (options.shared_bytes) return;
    refuse(fmt::format(
        "is {}; give its size with --shared-bytes N",
        kernel.language == compiler::Language::cuda ? "dynamic shared memory" : "a local pointer"));
    return;
  }
  if (is_pointer_argument(argument) && argument.size == 0) {
    refuse("points to void; give it the type of its values");
  }
  if (!is_pointer_argument(argument) && (!argument.type || argument.type->lanes > 1)) {
    refuse("is not a single number; pass its members one by one, or as 'fields' in a job file");
  }
}

void set_type(BufferSpec& buffer, const ArgumentSignature& argument) {
  if (const auto& type = argument.type) {
    buffer.type = name_of(type->scalar);
    if (type->lanes > 1) buffer.type += std::to_string(type->lanes);
  } else {
    buffer.type = "struct";
    buffer.struct_size.emplace(std::to_string(argument.size), buffer.origin);
  }
}

bool is_set(const RunOptions& options, const std::string& name) {
  return std::ranges::count(options.values, name, &std::pair<std::string, std::string>::first) > 0;
}

/// Whether the kernel asks for a built-in size. One that the user sets only happens to have its
/// name.
bool takes_size(const KernelSignature& kernel, const RunOptions& options, const std::string& name) {
  return takes_integer(kernel, name) && !is_set(options, name);
}

bool is_float_apart_from_footprint(const compiler::KernelInfo& kernel,
                                   const ArgumentSignature& argument) {
  const auto is_its_bits = [index =
                                &argument - kernel.arguments.data()](const compiler::Node& node) {
    return node.op == compiler::Op::argument && node.number >> 32 == index;
  };
  return is_float(argument.type->scalar) && kernel.footprint &&
         std::ranges::none_of(kernel.footprint->nodes, is_its_bits);
}

void add_parameters(Spec& spec, KernelSpec& entry, const compiler::KernelInfo& kernel,
                    const RunOptions& options, const std::string& file) {
  Words supplied = {"count"};
  // A `first` that is given a value is the kernel's own parameter.
  if (has_built_in(spec, "first") && !is_set(options, "first")) supplied.emplace_back("first");
  Words output_widths;
  for (const BufferSpec& buffer : spec.buffers) {
    if (buffer.width) output_widths.push_back(buffer.width->text());
    for (const NamedSize& size : sizes_of(buffer, declared_content(buffer))) {
      supplied.push_back(size.name);
    }
  }
  for (const ArgumentSignature& argument : kernel.arguments) {
    if (is_pointer_argument(argument)) continue;
    ParameterSpec parameter{.name = argument.name, .about = argument.type_name, .origin = file};
    if (contains(output_widths, argument.name)) {
      parameter.about = "values in each row of that output";
      parameter.min.emplace("1", file);
    } else if (contains(supplied, argument.name) && takes_integer(kernel, argument.name)) {
      if (!is_set(options, argument.name)) continue;
      parameter.name = unshadowed(argument.name);
      entry.args.push_back({argument.name, Expression(parameter.name, file)});
    } else if (!contains(supplied, argument.name) && !has_built_in(spec, argument.name)) {
      parameter.is_per_run = is_float_apart_from_footprint(kernel, argument);
    }
    spec.parameters.push_back(std::move(parameter));
  }
}

[[noreturn]] void refuse_for_lack_of_input(const Spec& spec, const KernelSignature& kernel,
                                           std::string_view file) {
  const auto table = std::ranges::find(spec.buffers, Role::table, &BufferSpec::role);
  if (table != spec.buffers.end()) {
    fail_at(file,
            "kernel '{0}' has no input: taking '{1}_count' makes '{1}' a table; take 'count' for "
            "the number of records",
            kernel.name, table->name);
  }
  fail_at(file,
          "kernel '{}' has no input, since it reads none of its pointers; write a job "
          "file with state buffers",
          kernel.name);
}

std::vector<std::uint64_t> given_sizes(const RunOptions& options, const std::string& name) {
  for (const auto& [output, sizes] : options.lengths | std::views::reverse) {
    if (output == name) return sizes;
  }
  return {};
}

std::optional<std::uint64_t> length_of(const std::vector<std::uint64_t>& sizes,
                                       const std::string& name) {
  if (sizes.empty()) return std::nullopt;
  std::uint64_t length = 1;
  for (const std::uint64_t size : sizes) {
    if ((size == 0 && sizes.size() > 1) || __builtin_mul_overflow(length, size, &length)) {
      fail_as(ErrorKind::arguments, "'{}' cannot have the shape ({})", name,
              fmt::join(sizes, ", "));
    }
  }
  return length;
}

/// Makes the job that a kernel's arguments, its footprint and the user's options imply.
class BareJob {
 public:
  BareJob(Spec outline, const compiler::KernelInfo& kernel, const RunOptions& options,
          std::string file)
      : spec_(std::move(outline)),
        kernel_(kernel),
        options_(options),
        file_(std::move(file)),
        uses_(pointer_uses(kernel)),
        entry_{.kernel = kernel.name, .origin = file_} {}

  Spec complete() && {
    for (std::size_t i = 0; i < kernel_.arguments.size(); ++i) {
      const ArgumentSignature& argument = kernel_.arguments[i];
      check_needs_no_job_file(kernel_, argument, options_, file_);
      if (argument.passing == Passing::local_pointer) {
        entry_.args.push_back({argument.name, LocalBytes{number(*options_.shared_bytes)}});
      } else if (is_pointer_argument(argument) && !is_spans_argument(kernel_, argument.name)) {
        spec_.buffers.push_back(buffer_for(i));
      }
    }
    find_input();
    for (BufferSpec& buffer : spec_.buffers) give_shape(buffer);
    check_lengths();
    add_parameters(spec_, entry_, kernel_, options_, file_);
    require_grid(kernel_, options_, file_, spec_);
    // Which parameter bounds the inputs depends on the grid.
    if (spec_.requirements.empty()) default_length();
    set_range(kernel_, options_, entry_);
    spec_.run.push_back(std::move(entry_));
    return std::move(spec_);
  }

 private:
  Expression number(std::uint64_t value) const { return {std::to_string(value), file_}; }
  std::size_t index_of(const std::string& name) const {
    return find_named(kernel_.arguments, name) - kernel_.arguments.data();
  }
  const PointerUse& use_of(const BufferSpec& buffer) const { return uses_[index_of(buffer.name)]; }

  BufferSpec buffer_for(std::size_t index) const {
    const ArgumentSignature& argument = kernel_.arguments[index];
    const PointerUse& use = uses_[index];
    BufferSpec buffer{.name = argument.name, .origin = file_, .role = Role::input};
    const bool takes_count = takes_size(kernel_, options_, argument.name + "_count");
    if (takes_pointer(kernel_, argument.name + "_spans")) {
      const PointerUse& spans = uses_[index_of(argument.name + "_spans")];
      buffer.type = "lines";
      if (takes_count) buffer.role = Role::table;
      if (use.is_written && (use.is_known || spans.is_written)) buffer.role = Role::output;
      return buffer;
    }
    set_type(buffer, argument);
    buffer.is_read = use.is_read;
    if (argument.declared_count > 0) return with_role_of_variable(std::move(buffer), index);
    if (!use.is_written) {
      if (takes_count || !use.follows_id) buffer.role = Role::table;
    } else if (use.is_read &&
               (is_set(options_, argument.name) || is_used(options_, argument.name))) {
      buffer.is_updated = true;
    } else if (use.combine && !use.follows_id) {
      buffer.role = Role::total;
      buffer.combine = *use.combine;
      buffer.fill = number(0);
    } else {
      buffer.role = Role::output;
    }
    return buffer;
  }

  /// A `__constant__` or `__device__` variable has a length and a first value of its own.
  BufferSpec with_role_of_variable(BufferSpec buffer, std::size_t index) const {
    const std::string& initial = kernel_.arguments[index].initial_value;
    const PointerUse& use = uses_[index];
    if (!use.is_written) {
      buffer.role = Role::table;
    } else if (use.is_read && is_set(options_, buffer.name)) {
      buffer.is_updated = true;
    } else if (initial.empty()) {
      fail_as(ErrorKind::arguments,
              "kernel '{0}' changes '{1}', whose elements start with different values; give those "
              "as {1}=FILE",
              kernel_.name, buffer.name);
    } else {
      // Each chunk's part of a total starts with the fill, so that must not add up.
      const bool adds_up = use.combine == Combine::sum || use.combine == Combine::bit_xor;
      const bool is_total = use.combine && !use.follows_id && (initial == "0" || !adds_up);
      buffer.role = is_total ? Role::total : Role::output;
      if (is_total) buffer.combine = *use.combine;
      if (is_total || initial != "0") buffer.fill.emplace(initial, file_);
    }
    return buffer;
  }

  /// The records are those of the first input, so there must be one, and at best one that the id
  /// steps through.
  void find_input() {
    std::vector<BufferSpec>& buffers = spec_.buffers;
    const auto is_stream = [&](const BufferSpec& it) {
      return it.role == Role::input && (it.type == "lines" || use_of(it).follows_id);
    };
    const auto is_changed = [&](const BufferSpec& it) {
      return it.role == Role::output && use_of(it).is_read;
    };
    const auto is_read = [&](const BufferSpec& it) {
      return it.role == Role::input ||
             (it.role == Role::table && !takes_size(kernel_, options_, it.name + "_count"));
    };
    auto first = std::ranges::find_if(buffers, is_stream);
    if (first == buffers.end()) first = std::ranges::find_if(buffers, is_changed);
    if (first == buffers.end()) first = std::ranges::find_if(buffers, is_read);
    if (first == buffers.end()) refuse_for_lack_of_input(spec_, kernel_, file_);
    first->is_updated = first->is_updated || first->role == Role::output;
    first->role = Role::input;
    const auto leader = std::ranges::find(buffers, Role::input, &BufferSpec::role);
    std::iter_swap(first, leader);
    // No numbers can be cut in step with lines, but the ids of the whole input can index them.
    for (BufferSpec& buffer : buffers) {
      const bool is_array =
          buffer.role == Role::input && buffer.type != "lines" && !buffer.is_updated;
      if (is_array && leader->type == "lines" && !shares_files(buffer.name, leader->name))
        buffer.role = Role::table;
    }
  }

  /// Whether an input has no files but the leader's, whose columns the two then are.
  bool shares_files(const std::string& name, const std::string& leader) const {
    const auto files_of = [&](const std::string& buffer) {
      Words files;
      for (const auto& [named, file] : options_.values) {
        if (named == buffer) files.push_back(file);
      }
      return files;
    };
    if (is_set(options_, name)) return files_of(name) == files_of(leader);
    return !is_set(options_, leader) || options_.files.empty();
  }

  void give_shape(BufferSpec& buffer) {
    if (buffer.type == "lines") return;
    const std::size_t index = index_of(buffer.name);
    std::vector<std::uint64_t> sizes = given_sizes(options_, buffer.name);
    if (const std::uint64_t declared = kernel_.arguments[index].declared_count) sizes = {declared};
    const std::optional<std::uint64_t> length = length_of(sizes, buffer.name);
    const std::uint64_t row = kernel_.arguments[index].row_length;
    const bool is_result = buffer.role == Role::output || buffer.role == Role::total;
    // Beside a length, a width that the user sets is the kernel's own business.
    const bool takes_width = is_result && !length
                                 ? takes_integer(kernel_, buffer.name + "_width")
                                 : takes_size(kernel_, options_, buffer.name + "_width");
    if (row > 0) {
      buffer.width = number(row);
    } else if (takes_width && is_result) {
      buffer.width.emplace(buffer.name + "_width", file_);
    }
    if (buffer.role == Role::output) {
      buffer.length = length;
      if (length) buffer.inner_sizes.assign(sizes.begin() + 1, sizes.end());
    } else if (buffer.role != Role::total) {
      buffer.single_values = !takes_width && row == 0;
    } else {
      shape_total(buffer, std::move(sizes), takes_width);
    }
  }

  void shape_total(BufferSpec& buffer, std::vector<std::uint64_t> sizes, bool takes_width) {
    const std::size_t index = index_of(buffer.name);
    if (sizes.empty() && !takes_width) {
      const std::uint64_t row = std::max<std::uint64_t>(kernel_.arguments[index].row_length, 1);
      if (const auto reached = elements_reached(kernel_, index, options_))
        sizes = {(*reached + row - 1) / row};
    }
    spec_.completion.add(sizes);
    if (sizes.empty()) {
      // With no bound on its index, it is an output like any other.
      buffer.role = Role::output;
      buffer.combine = Combine::sum;
      return;
    }
    for (const std::uint64_t size : sizes) buffer.shape.push_back(number(size));
    if (buffer.width) buffer.shape.push_back(*buffer.width);
  }

  void check_lengths() const {
    Words outputs;
    for (const BufferSpec& buffer : spec_.buffers) {
      const bool is_written = buffer.role == Role::output || buffer.role == Role::total;
      if (is_written && buffer.type != "lines") outputs.push_back(buffer.name);
    }
    for (const auto& [name, length] : options_.lengths) {
      if (contains(outputs, name)) continue;
      fail_as(ErrorKind::arguments,
              "--length names '{}', which is not an output of numbers that starts as zeros{}", name,
              suggestion(name, outputs));
    }
  }

  void default_length() {
    std::vector<std::size_t> inputs;
    for (const BufferSpec& buffer : spec_.buffers) {
      if (buffer.role != Role::input) continue;
      inputs.push_back(index_of(buffer.type == "lines" ? buffer.name + "_spans" : buffer.name));
    }
    Words bounds;
    for (const ParameterSpec& parameter : spec_.parameters) {
      const bool is_renamed = find_named(kernel_.arguments, parameter.name) == nullptr;
      if (is_renamed || is_set(options_, parameter.name) || parameter.min) continue;
      if (is_bound_of_inputs(kernel_, index_of(parameter.name), inputs, options_)) {
        bounds.push_back(parameter.name);
      }
    }
    if (bounds.size() != 1) return;
    spec_.length_parameter = bounds.front();
    spec_.completion.add(bounds.front());
    std::erase_if(spec_.parameters,
                  [&](const ParameterSpec& it) { return it.name == bounds.front(); });
    entry_.args.push_back({bounds.front(), Expression("count", file_)});
  }

  Spec spec_;
  const compiler::KernelInfo& kernel_;
  const RunOptions& options_;
  std::string file_;
  std::vector<PointerUse> uses_;
  KernelSpec entry_;
};

}  // namespace

Spec complete_bare(Spec outline, const std::vector<compiler::KernelInfo>& kernels,
                   const RunOptions& options) {
  std::string file = outline.folder.display_name(outline.sources.front());
  const compiler::KernelInfo& chosen = pick_kernel(kernels, options.kernel, file);
  require_runnable(chosen);
  RunOptions bounded = options;
  if (options.block.empty() && !options.local && chosen.launch_bound != 0 &&
      chosen.launch_bound < usual_block) {
    bounded.block = {chosen.launch_bound};
  }
  return BareJob(std::move(outline), chosen, bounded, std::move(file)).complete();
}

}  // namespace clyoke::job
