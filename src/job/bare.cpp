#include "job/binding.h"
#include "job/buffer_kinds.h"
#include "job/locate.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

const compiler::KernelInfo& pick_kernel(const std::vector<compiler::KernelInfo>& kernels,
                                        const std::string& name, std::string_view file) {
  if (kernels.empty()) {
    fail_at(file, "there is no kernel; one begins with 'kernel void NAME(...)'");
  }
  if (name.empty()) {
    if (kernels.size() == 1) return kernels.front();
    fail_as(ErrorKind::arguments, "{} has several kernels ({}); pick one with --kernel NAME", file,
            listed(names_of(kernels)));
  }
  if (const auto* found = find_named(kernels, name)) return *found;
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

void check_needs_no_job_file(const KernelSignature& kernel, const ArgumentSignature& argument,
                             std::string_view file) {
  const auto refuse = [&](std::string_view problem) {
    fail_at(file, "argument '{}' of kernel '{}' {}", argument.name, kernel.name, problem);
  };
  if (argument.passing == Passing::opaque) refuse(opaque_refusal(argument));
  if (argument.passing == Passing::local_pointer) {
    refuse(
        "is a local pointer; declare a local array in the kernel, or give its size as "
        "'local_bytes' in a job file");
  }
  if (is_pointer_argument(argument) && argument.size == 0) {
    refuse("points to void; give it the type of its values");
  }
  if (!is_pointer_argument(argument) && (!argument.type || argument.type->lanes > 1)) {
    refuse("is not a single number; pass its members one by one, or as 'fields' in a job file");
  }
}

BufferSpec implied_buffer(const KernelSignature& kernel, const ArgumentSignature& argument,
                          const std::string& file) {
  const std::string& name = argument.name;
  BufferSpec buffer{.name = name, .origin = file, .role = Role::output};
  if (argument.is_const || argument.passing == Passing::constant_pointer) {
    buffer.role = takes_integer(kernel, name + "_count") ? Role::table : Role::input;
  }
  if (takes_pointer(kernel, name + "_spans")) {
    buffer.type = "lines";
    return buffer;
  }
  if (const auto& type = argument.type) {
    buffer.type = name_of(type->scalar);
    if (type->lanes > 1) buffer.type += std::to_string(type->lanes);
  } else {
    buffer.type = "struct";
    buffer.struct_size.emplace(std::to_string(argument.size), file);
  }
  const bool takes_width = takes_integer(kernel, name + "_width");
  if (buffer.role != Role::output) {
    buffer.single_values = !takes_width;
  } else if (takes_width) {
    buffer.width.emplace(name + "_width", file);
  }
  return buffer;
}

void add_parameters(Spec& spec, const KernelSignature& kernel, const std::string& file) {
  Words supplied = {"count"};
  if (has_built_in(spec, "first")) supplied.emplace_back("first");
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
      continue;
    }
    spec.parameters.push_back(std::move(parameter));
  }
}

void check_has_input(const Spec& spec, const KernelSignature& kernel, std::string_view file) {
  if (std::ranges::count(spec.buffers, Role::input, &BufferSpec::role) > 0) return;
  const auto table = std::ranges::find(spec.buffers, Role::table, &BufferSpec::role);
  if (table != spec.buffers.end()) {
    fail_at(file,
            "kernel '{0}' has no input: taking '{1}_count' makes '{1}' a table; take 'count' for "
            "the number of records",
            kernel.name, table->name);
  }
  fail_at(file,
          "kernel '{}' has no input: make the pointer that it reads 'global const', or write a job "
          "file with state buffers",
          kernel.name);
}

}  // namespace

Spec complete_bare(Spec outline, const std::vector<compiler::KernelInfo>& kernels,
                   const RunOptions& options) {
  Spec spec = std::move(outline);
  const std::string file = spec.folder.display_name(spec.sources.front());
  const KernelSignature& chosen = pick_kernel(kernels, options.kernel, file);
  for (const ArgumentSignature& argument : chosen.arguments) {
    check_needs_no_job_file(chosen, argument, file);
    if (is_pointer_argument(argument) && !is_spans_argument(chosen, argument.name)) {
      spec.buffers.push_back(implied_buffer(chosen, argument, file));
    }
  }
  check_has_input(spec, chosen, file);
  add_parameters(spec, chosen, file);
  spec.run.push_back({.kernel = chosen.name, .origin = file, .global = {{"count", file}}});
  return spec;
}

}  // namespace clyoke::job
