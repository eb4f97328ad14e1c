#include "job/program_text.h"

#include <cmath>
#include <limits>

#include "job/messages.h"
#include "job/syntax.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

std::string opencl_literal(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    const char* special = std::isnan(*real) ? "NAN" : "INFINITY";
    const std::string size = std::isfinite(*real) ? real_text(std::abs(*real)) : special;
    return std::signbit(*real) ? "(-" + size + ")" : size;
  }
  if (const auto* large = std::get_if<std::uint64_t>(&value)) {
    return to_text(value) + (std::in_range<std::int64_t>(*large) ? "" : "UL");
  }
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole == nullptr || *whole >= 0) return to_text(value);
  if (*whole == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807L - 1)";
  return "(" + to_text(value) + ")";
}

std::string preamble_for(const Target& target) {
  std::string text = fmt::format(
      "#ifdef cl_khr_fp64\n"
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
      "#endif\n"
      "#define CLYOKE_{} 1\n",
      target.is_cpu ? "CPU" : "GPU");
  if (target.compute_capability > 0) {
    text += fmt::format("#define CLYOKE_COMPUTE_CAPABILITY {}\n", target.compute_capability);
  }
  return text;
}

std::string definition_of(const std::string& name, const Expression& expression,
                          const Scope& scope) {
  const Value value = expression.evaluate(scope);
  if (is_word(value) && !is_identifier(to_text(value))) {
    expression.fail(fmt::format("'{}' cannot be defined as {}: it is not a plain identifier",
                                to_text(value), name));
  }
  return fmt::format("#define {} {}\n", name, opencl_literal(value));
}

/// The NAME of "NAME", "NAME=VALUE" or "NAME(a,b)=VALUE".
std::string defined_name(const std::string& define) {
  return define.substr(0, define.find_first_of("=("));
}

compiler::SourceFile prelude_for(const std::string& define) {
  const std::size_t sign = define.find('=');
  return {"<-D " + defined_name(define) + ">",
          fmt::format("#undef {}\n#define {} {}\n\n", defined_name(define), define.substr(0, sign),
                      sign == std::string::npos ? "1" : define.substr(sign + 1))};
}

void check_define(const Spec& spec, const std::string& define) {
  const std::string name = defined_name(define);
  if (!is_identifier(name) || define.find_first_of(std::string_view("\r\n\0", 3)) != define.npos) {
    fail_as(ErrorKind::arguments, "-D takes NAME or NAME=VALUE on one line, not '{}'", define);
  }
  // The job's shapes and launches may count on its own value.
  const auto is_named = [&](const auto& entry) { return entry.first == name; };
  if (find_named(spec.tuning, name) != nullptr || std::ranges::any_of(spec.defines, is_named)) {
    fail_as(
        ErrorKind::arguments,
        "-D {}: the job defines that itself; set its parameters and tuning values as NAME=VALUE",
        name);
  }
}

compiler::Source source_from(const Spec& spec, std::string definitions, Words files) {
  for (const std::string& name : files) {
    if (spec.folder.read(name)) continue;
    fail_at(spec.source_origin, "there is no source file {}{}", spec.folder.display_name(name),
            nearest_spelling(name, spec.folder.kernel_files()));
  }
  compiler::Source source{
      {{"<definitions>", std::move(definitions)}}, std::move(files), spec.include_folders};
  source.language = spec.language();
  for (const std::string& define : spec.user_defines)
    source.preludes.push_back(prelude_for(define));
  return source;
}

/// Nothing if a name depends on what a device has yet to find out.
std::optional<Words> kernels_named(const Spec& spec, const Scope& scope) try {
  Words names;
  for (const auto* stage : {&spec.setup, &spec.run, &spec.finish}) {
    for (const KernelSpec& entry : *stage) {
      names.push_back(fill_in(entry.kernel, scope, entry.origin));
    }
  }
  return names;
} catch (const Error&) {
  return std::nullopt;
}

Words names_with_values(const Spec& spec) {
  Words names = names_of(spec.parameters);
  for (const BufferSpec& buffer : spec.buffers) names.push_back(buffer.name);
  for (const auto* stage : {&spec.setup, &spec.run, &spec.finish}) {
    for (const KernelSpec& entry : *stage) {
      for (const ArgumentSpec& argument : entry.args) names.push_back(argument.name);
    }
  }
  return names;
}

/// The arguments that the job's entries would give a state of one value.
compiler::LoadedArguments arguments_from_states(const Spec& spec, const Scope& scope,
                                                const Words& kernels) {
  const auto is_one = [&](const std::string& size) {
    return scope.find(size) != nullptr && to_text(*scope.find(size)) == "1";
  };
  Words states;
  for (const BufferSpec& it : spec.buffers) {
    if (it.role == Role::state && is_one(it.name + "_count") && is_one(it.name + "_width"))
      states.push_back(it.name);
  }
  compiler::LoadedArguments loaded;
  auto kernel = kernels.begin();
  for (const auto* stage : {&spec.setup, &spec.run, &spec.finish}) {
    for (const KernelSpec& entry : *stage) {
      for (const std::string& state : states) {
        if (find_named(entry.args, state) == nullptr) loaded[*kernel].push_back(state);
      }
      for (const ArgumentSpec& argument : entry.args) {
        const auto* given = std::get_if<Expression>(&argument.value);
        if (given != nullptr && given->is_name() && contains(states, given->names().front()))
          loaded[*kernel].push_back(argument.name);
      }
      ++kernel;
    }
  }
  return loaded;
}

/// What is quoted after each "include", which takes in `__has_include` too.
Words names_after_include(std::string_view text) {
  constexpr std::string_view word = "include";
  Words names;
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t open = text.find_first_not_of(" \t(", at + word.size());
    if (open == text.npos || (text[open] != '"' && text[open] != '<')) continue;
    const std::size_t close = text.find_first_of("\">\n", open + 1);
    names.emplace_back(text.substr(open + 1, close - open - 1));
  }
  return names;
}

}  // namespace

compiler::Source program_source(const Plan& plan, const Target& target, const Scope& scope) {
  const Spec& spec = *plan.spec;
  if (spec.is_bare) return program_source(spec, target);
  std::string text = preamble_for(target);
  for (const TuningSpec& tuning : spec.tuning) {
    text += definition_of(tuning.name, {tuning.name, tuning.gpu.origin()}, scope);
  }
  for (const auto& [name, value] : spec.defines) text += definition_of(name, value, scope);
  const auto filled = [&](auto& source) { return fill_in(source, scope, spec.source_origin); };
  compiler::Source source = source_from(spec, text, transformed(spec.sources, filled));
  source.kernels = kernels_named(spec, scope);
  if (source.kernels) source.loaded_arguments = arguments_from_states(spec, scope, *source.kernels);
  if (source.language == compiler::Language::cuda) source.given_names = names_with_values(spec);
  return source;
}

compiler::Source program_source(const Spec& outline, const Target& target) {
  compiler::Source source = source_from(outline, preamble_for(target), outline.sources);
  if (!outline.chosen_kernel.empty()) source.kernels = {outline.chosen_kernel};
  source.given_names = outline.given_names;
  return source;
}

void apply_source_options(Spec& spec, const RunOptions& options) {
  for (const std::string& define : options.defines) check_define(spec, define);
  if (!options.defines.empty()) spec.user_defines = options.defines;
  if (options.include_folders.empty()) return;
  spec.include_folders.clear();
  for (const std::string& folder : options.include_folders) {
    std::error_code error;
    spec.include_folders.push_back(std::filesystem::canonical(folder, error));
    if (!std::filesystem::is_directory(folder, error)) {
      fail_as(ErrorKind::arguments, "-I {}: there is no such folder", folder);
    }
  }
  spec.has_read_sources = std::make_shared<std::once_flag>();
}

std::map<std::string, std::string> likely_sources(const Spec& spec, const Words& files) {
  namespace fs = std::filesystem;
  constexpr std::size_t most_files = 10'000;
  std::map<std::string, std::string> found;
  Words unscanned;
  const auto exists = [&](const fs::path& path) {
    const std::string name = path.lexically_normal();
    try {
      const auto text = spec.folder.read(path);
      if (text && found.emplace(name, *text).second) unscanned.push_back(name);
      return text.has_value();
    } catch (const Error&) {
      // A run that needs the file will say what is wrong with it.
      return true;
    }
  };
  std::ranges::for_each(files, exists);
  while (!unscanned.empty() && found.size() < most_files) {
    const std::string includer = unscanned.back();
    unscanned.pop_back();
    Words folders = {fs::path(includer).parent_path(), ""};
    folders.insert(folders.end(), spec.include_folders.begin(), spec.include_folders.end());
    for (const std::string& name : names_after_include(found.at(includer))) {
      std::ranges::find_if(folders, [&](const fs::path& folder) { return exists(folder / name); });
    }
  }
  return found;
}

}  // namespace clyoke::job
