#include "job/job_file.h"

#include "job/bare_launch.h"
#include "job/buffer_kinds.h"

namespace clyoke::job {
namespace {

constexpr std::int64_t newest_format = 1;
constexpr std::size_t most_entries = 500;

void check_format(const Setting& root) {
  const Setting* format = root.find("format");
  if (format == nullptr) return;
  if (format->as_integer() > newest_format) {
    fail_at(format->origin, "this job has format {}, which needs a newer clyoke; this one reads {}",
            format->text, newest_format);
  }
  if (format->as_integer() < 1) fail_at(format->origin, "there is no format {}", format->text);
}

Expression read_default_choice(const Setting& given, const Words& choices) {
  if (contains(choices, given.text)) return {"'" + given.text + "'", given.origin};
  if (given.text.find('?') != std::string::npos) return given.as_expression();
  fail_at(given.origin, "the default '{}' is not among the choices{}", given.text,
          suggestion(given.text, choices));
}

ParameterSpec read_parameter(const Setting& entry) {
  ParameterSpec parameter{.name = entry.key, .origin = entry.origin};
  const Setting* given = &entry;
  if (entry.kind == Setting::Kind::map) {
    entry.allow_only({"default", "min", "max", "choices", "about"});
    given = entry.find("default");
    parameter.about = entry.text_of("about");
    parameter.min = entry.expression_of("min");
    parameter.max = entry.expression_of("max");
    for (const Setting& choice : entry.items_of("choices")) {
      if (choice.text.empty() || choice.text.find('\'') != std::string::npos) {
        fail_at(choice.origin, "a choice is a word or a number");
      }
      parameter.choices.push_back(choice.text);
    }
  }
  if (!parameter.choices.empty() && (parameter.min || parameter.max)) {
    fail_at(entry.origin, "'{}' has choices, so it takes no 'min' or 'max'", entry.key);
  }
  if (given == nullptr) return parameter;
  parameter.is_boolean = given->kind == Setting::Kind::boolean;
  if (parameter.is_boolean) parameter.choices.clear();
  parameter.default_value = parameter.choices.empty()
                                ? given->as_expression()
                                : read_default_choice(*given, parameter.choices);
  return parameter;
}

TuningSpec read_tuning(const Setting& entry) {
  entry.allow_only({"values", "gpu", "cpu", "about"});
  const auto values = transformed(entry.require("values").items(), &Setting::as_integer);
  if (values.empty()) fail_at(entry.origin, "'{}' needs at least one value", entry.key);
  const auto start = [&](std::string_view device) -> Expression {
    const Setting* given = entry.find(device);
    if (given == nullptr) return {std::to_string(values.front()), entry.origin};
    if (given->kind != Setting::Kind::text &&
        std::ranges::count(values, given->as_integer()) == 0) {
      fail_at(given->origin, "{} = {} is not among the values of '{}'", device, given->text,
              entry.key);
    }
    return given->as_expression();
  };
  return {entry.key, values, start("gpu"), start("cpu")};
}

Requirement read_requirement(const Setting& entry) {
  entry.allow_only({"that", "message"});
  return {entry.require("that").as_expression(), entry.text_of("message")};
}

Fields read_fields(const Setting& list) {
  Fields fields;
  for (const Setting& field : list.items()) {
    if (field.items().size() < 2) {
      fail_at(field.origin, R"('fields' is a list such as [["float", "dt"], ["int", "n"]])");
    }
    const std::string& type = field.children.front().as_text();
    for (const Setting& value : field.items().subspan(1)) {
      fields.typed_values.emplace_back(type, value.as_expression());
    }
  }
  return fields;
}

ArgumentSpec read_argument(const Setting& entry) {
  if (entry.kind != Setting::Kind::map) return {entry.key, entry.as_expression()};
  entry.allow_only({"local_bytes", "fields"});
  if (entry.children.size() != 1) {
    fail_at(entry.origin, "'{}' needs either 'local_bytes' or 'fields'", entry.key);
  }
  if (const auto bytes = entry.expression_of("local_bytes")) return {entry.key, LocalBytes{*bytes}};
  return {entry.key, read_fields(entry.require("fields"))};
}

/// CUDA's way to state a range.
void read_grid(const Setting& entry, KernelSpec& kernel) {
  const std::vector<Expression> grid = entry.expressions_of("grid");
  std::vector<Expression> block = entry.expressions_of("block");
  if (grid.empty() && block.empty()) return;
  if (!kernel.global.empty() || !kernel.local.empty()) {
    fail_at(kernel.origin, "'grid' and 'block' cannot be mixed with 'global' or 'local'");
  }
  if (block.size() > 1 && grid.empty()) {
    fail_at(kernel.origin, "a 'block' of several dimensions needs a 'grid'");
  }
  if (block.empty()) block.emplace_back(std::to_string(usual_block), kernel.origin);
  while (block.size() < grid.size()) block.emplace_back("1", kernel.origin);
  kernel.round_up = kernel.round_up || grid.empty();
  for (std::size_t i = 0; i < block.size() && !grid.empty(); ++i) {
    kernel.global.emplace_back(
        fmt::format("({}) * ({})", i < grid.size() ? grid[i].text() : "1", block[i].text()),
        grid.front().origin());
  }
  kernel.local = std::move(block);
}

std::string read_writable(const Setting& item, const Spec& spec) {
  Words writable;
  for (const BufferSpec& buffer : spec.buffers) {
    if (buffer.role != Role::table) writable.push_back(buffer.name);
  }
  return writable[item.as_one_of(writable, "state or scratch buffer")];
}

std::vector<std::pair<std::string, std::string>> read_swaps(const Setting& entry,
                                                            const Spec& spec) {
  std::vector<std::pair<std::string, std::string>> swaps;
  for (const Setting& pair : entry.items_of("swap")) {
    if (pair.items().size() != 2 || pair.children[0].text == pair.children[1].text) {
      fail_at(pair.origin, R"('swap' is a list of pairs, such as [["v", "v_next"]])");
    }
    swaps.emplace_back(read_writable(pair.children[0], spec),
                       read_writable(pair.children[1], spec));
  }
  return swaps;
}

void read_repeat(const Setting& entry, const Spec& spec, KernelSpec& kernel) {
  kernel.repeat = entry.expression_of("repeat");
  if (kernel.repeat && spec.is_stream()) {
    fail_at(kernel.repeat->origin(), "'repeat' is for resident jobs, and this one has an input");
  }
  if (const Setting* swap = entry.find("swap"); swap != nullptr && !kernel.repeat) {
    fail_at(swap->origin, "'swap' belongs in [loop], or in an entry that has a 'repeat'");
  }
  kernel.swap = read_swaps(entry, spec);
  Words swapped;
  for (const auto& [one, other] : kernel.swap) {
    if (contains(swapped, one) || contains(swapped, other)) {
      fail_at(kernel.origin, "a buffer may stand in only one pair of an entry's 'swap'");
    }
    swapped.insert(swapped.end(), {one, other});
  }
}

std::vector<KernelSpec> read_kernels(std::span<const Setting> entries, const Spec& spec,
                                     bool runs_per_chunk) {
  std::vector<KernelSpec> kernels;
  for (const Setting& entry : entries) {
    entry.allow_only({"kernel", "global", "local", "grid", "block", "shared_bytes", "args", "if",
                      "round_up", "repeat", "swap"});
    const Setting& name = entry.require("kernel");
    KernelSpec kernel{.kernel = name.as_text(), .origin = name.origin};
    kernel.global = entry.expressions_of("global");
    kernel.local = entry.expressions_of("local");
    kernel.condition = entry.expression_of("if");
    kernel.round_up = entry.flag_of("round_up");
    kernel.args = transformed(entry.entries_of("args"), read_argument);
    kernel.shared_bytes = entry.expression_of("shared_bytes");
    read_grid(entry, kernel);
    read_repeat(entry, spec, kernel);
    if (kernel.global.empty() && runs_per_chunk) kernel.global.emplace_back("count", kernel.origin);
    if (kernel.global.empty() || kernel.global.size() > 3) {
      fail_at(kernel.origin, "kernel '{}' needs a 'global' or 'grid' of one to three sizes",
              kernel.kernel);
    }
    if (!kernel.local.empty() && kernel.local.size() != kernel.global.size()) {
      fail_at(entry.require("local").origin,
              "'local' needs as many sizes as 'global', which has {}", kernel.global.size());
    }
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

LoopSpec read_loop(const Setting& entry, const Spec& spec) {
  entry.allow_only({"steps", "swap", "reset", "until", "check_every", "must_converge"});
  LoopSpec loop{
      .steps = entry.require("steps").as_expression(),
      .until = entry.expression_of("until"),
      .check_every = entry.expression_of("check_every").value_or(Expression("1", entry.origin)),
      .must_converge =
          entry.expression_of("must_converge").value_or(Expression("true", entry.origin))};
  loop.swap = read_swaps(entry, spec);
  for (const Setting& item : entry.items_of("reset"))
    loop.reset.push_back(read_writable(item, spec));
  return loop;
}

Words read_sources(const Setting& root, const Folder& folder) {
  Words sources = root.texts_of("source");
  if (std::ranges::adjacent_find(sources, std::not_equal_to(), compiler::language_of) !=
      sources.end()) {
    fail_at(root.require("source").origin, "a job's sources are all CUDA or all OpenCL C");
  }
  if (!sources.empty()) return sources;
  sources = folder.kernel_files();
  if (sources.size() != 1) {
    fail_at(root.origin, "the job needs a 'source', since its folder holds {} kernel files",
            sources.size());
  }
  return sources;
}

Words read_columns(const Setting& root, const Spec& spec) {
  Words valid = {"file", "line", "text", "index"};
  for (const DerivedSpec& column : spec.derived) valid.push_back(column.name);
  for (const BufferSpec& buffer : spec.buffers) {
    for (const auto& part : parts_of(buffer, declared_content(buffer))) valid.push_back(part.name);
  }
  for (const Setting& column : root.items_of("columns")) column.as_one_of(valid, "column");
  return root.texts_of("columns");
}

/// Refuses the parts of a resident job in a stream job, and the reverse.
void check_shape_of_job(const Setting& root, const Spec& spec) {
  const bool stream = spec.is_stream();
  for (const BufferSpec& buffer : spec.buffers) {
    if (stream && buffer.role == Role::state) {
      fail_at(buffer.origin,
              "a job with an input has no state; make '{}' a total or scratch, or make '{}' a "
              "table to keep it whole on a device",
              buffer.name, std::ranges::find(spec.buffers, Role::input, &BufferSpec::role)->name);
    }
    if (!stream && (buffer.role == Role::output || buffer.role == Role::total)) {
      fail_at(buffer.origin, "the {} '{}' needs an input; or make it a state with save = true",
              role_name(buffer.role), buffer.name);
    }
  }
  for (const char* key : {"loop", "finish"}) {
    if (const Setting* part = root.find(key); part != nullptr && stream) {
      fail_at(part->origin, "'{}' is for resident jobs, and this one has an input", key);
    }
  }
  const bool needs_run = stream || root.find("loop") != nullptr ||
                         (root.items_of("setup").empty() && root.items_of("finish").empty());
  if (needs_run && root.items_of("run").empty()) {
    fail_at(root.origin, "the job needs a [[run]] entry that names a kernel");
  }
}

}  // namespace

Spec parse_job_file(std::string_view text, const Folder& folder, const std::string& file,
                    std::string name) {
  const Setting root = parse_toml(text, folder.display_name(file));
  check_format(root);
  root.allow_only({"format", "about", "example", "starter", "source", "columns", "require",
                   "params", "tune", "defines", "buffers", "setup", "run", "finish", "loop",
                   "unchecked", "derived"});
  for (const Setting& part : root.children) {
    if (part.children.size() > most_entries) {
      fail_at(part.origin, "'{}' may have at most {} entries", part.key, most_entries);
    }
  }
  Spec spec{.name = std::move(name),
            .about = root.text_of("about"),
            .example = root.text_of("example"),
            .is_starter = root.flag_of("starter"),
            .is_unchecked = root.flag_of("unchecked"),
            .folder = folder,
            .text = std::string(text)};
  spec.parameters = transformed(root.entries_of("params"), read_parameter);
  spec.tuning = transformed(root.entries_of("tune"), read_tuning);
  for (const Setting& entry : root.entries_of("buffers")) {
    spec.buffers.push_back(read_buffer(entry, spec.buffers));
  }
  spec.requirements = transformed(root.items_of("require"), read_requirement);
  for (const Setting& at : root.entries_of("defines")) {
    spec.defines.emplace_back(at.key, at.as_expression());
  }
  check_shape_of_job(root, spec);
  spec.setup = read_kernels(root.items_of("setup"), spec, false);
  spec.run = read_kernels(root.items_of("run"), spec, spec.is_stream());
  spec.finish = read_kernels(root.items_of("finish"), spec, false);
  if (const Setting* loop = root.find("loop")) spec.loop = read_loop(*loop, spec);
  for (const Setting& entry : root.entries_of("derived")) {
    spec.derived.push_back(read_derived(entry, spec));
  }
  spec.columns = read_columns(root, spec);
  spec.sources = read_sources(root, folder);
  const Setting* source = root.find("source");
  spec.source_origin = (source != nullptr ? source : &root)->origin;
  name_axes(spec);
  check_names(spec);
  return spec;
}

}  // namespace clyoke::job
