#include "cli/run_request.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <sstream>

#include "clyoke/analyzer.h"

namespace clyoke::cli {
namespace {

/// Splits NAME=VALUE. Anything else, such as ./a=b, is a file.
std::optional<std::pair<std::string, std::string>> as_named_value(const std::string& word) {
  const std::size_t sign = word.find('=');
  if (sign == 0 || sign == std::string::npos) return std::nullopt;
  const std::string name = word.substr(0, sign);
  const auto is_name_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (!std::ranges::all_of(name, is_name_letter)) return std::nullopt;
  return std::pair(name, word.substr(sign + 1));
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  return status == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<std::vector<std::uint64_t>> whole_numbers(const std::string& text) {
  std::vector<std::uint64_t> numbers;
  std::istringstream list(text + ",");
  for (std::string item; std::getline(list, item, ',');) {
    const auto number = whole_number(item);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<std::uint64_t> launch_sizes(const Flags& flags, const std::string& name) {
  if (!flags.has(name)) return {};
  const auto sizes = whole_numbers(flags.text(name));
  if (!sizes) refuse("--{} takes whole numbers as X[,Y[,Z]], not '{}'", name, flags.text(name));
  return *sizes;
}

void read_kernel_flags(const Flags& flags, RunOptions& options) {
  options.kernel = flags.text("kernel");
  options.defines = flags.all("define");
  options.include_folders = flags.all("include");
  options.unchecked = flags.has("unchecked");
  options.grid = launch_sizes(flags, "grid");
  options.block = launch_sizes(flags, "block");
  for (const std::string& bytes : flags.all("shared-bytes")) {
    options.shared_bytes = whole_number(bytes);
    if (!options.shared_bytes) refuse("--shared-bytes takes a whole number, not '{}'", bytes);
  }
  for (const std::string& length : flags.all("length")) {
    const auto named = as_named_value(length);
    const auto sizes = named ? whole_numbers(named->second) : std::nullopt;
    if (!sizes) refuse("--length takes NAME=N or NAME=N,M with whole numbers, not '{}'", length);
    options.lengths.emplace_back(named->first, *sizes);
  }
}

bool has_any_device() {
  try {
    return !Engine::all_devices().empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Flag> device_flags() {
  return {
      {"platform", "P", "a platform's number, or part of its name"},
      {"device", "LIST", "gpu, cpu, all, P:D, a number or part of a name, with commas"},
      {"cpu-threads", "N", "use at most N of the CPU's cores"},
  };
}

std::vector<Flag> run_flags() {
  std::vector<Flag> flags = {
      {"o,output", "OUTPUT", "FILE, DIR/ or NAME=FILE (repeatable); standard output by default"},
      {"chunk", "N", "give out chunks of exactly N records, and adapt nothing"},
      {"local", "N", "the work-group size of kernels that do not fix one"},
      {"kernel", "NAME",
       "the kernel to run, of several in a file, or an instance such as 'f<float>'"},
      {"D,define", "NAME[=VALUE]", "define a macro for the kernel (repeatable)"},
      {"I,include", "DIR", "also look for included files in DIR (repeatable)"},
      {"grid", "X[,Y[,Z]]", "a bare kernel's work-groups; by default a work-item for each record"},
      {"block", "X[,Y[,Z]]", "the work-items in each of a bare kernel's work-groups"},
      {"shared-bytes", "N", "the local memory that a bare kernel's local pointer gets"},
      {"length", "NAME=N", "the rows or the shape of a bare kernel's output (repeatable)"},
      {"unchecked", "", "leave out the run-time checks of the kernel's accesses"},
      {"use", "NAME=COLUMN", "feed an input or table from a column of another name (repeatable)"},
      {"where", "CONDITION", "keep the rows of text output that match, as in 'distance > 20'"},
      {"top", "N", "keep only the N rows for which --by is greatest, the greatest first"},
      {"by", "EXPRESSION", "what --top ranks the rows by, as in '1 - similarity'"},
      {"columns", "LIST",
       "pick among the outputs, file, line, text and a table's columns (* for all)"},
      {"header", "", "name the columns in a first row"},
      {"input-format", "FORMAT", "npy, csv, tsv, raw, parquet, arrow or jsonl, whatever the name"},
      {"empty-rows", "CHOICE", "skip or missing, for rows that could be spacing or missing data"},
      {"first-row", "CHOICE", "header or data, for a first row that could be either"},
      {"output-format", "FORMAT",
       "npy, csv, tsv, raw, parquet, arrow, jsonl or png, whatever the name"},
      {"sweep", "NAME=VALUES",
       "run a resident job for each of a,b,c or from:to:count (repeatable)"},
      {"probe", "NAME[I,J]", "record one element of a state after every step (repeatable)"},
      {"snapshot-every", "N", "also save the saved buffers every N steps, as numbered files"},
      {"split", "CHOICE", "auto, always or never, for dividing one resident run among the devices"},
      {"timeout", "SECONDS",
       "give up on a device that takes longer over one chunk or batch of steps"},
      {"resume", "", "go on where the same command was stopped"},
      {"checkpoint-every", "SECONDS", "how much work a stop may lose (default 5)"},
  };
  std::ranges::move(device_flags(), std::inserter(flags, flags.begin() + 1));
  return flags;
}

std::vector<Flag> reporting_flags() {
  return {{"report", "FILE", "write what each device did, as JSON"},
          {"trace", "FILE", "write a timeline that Perfetto opens"},
          {"q,quiet", "", "show neither the progress bar nor the summary"},
          {"progress", "", "show them even if standard error is not a terminal"}};
}

EngineOptions engine_options(const Flags& flags) {
  constexpr std::uint64_t most_threads = 1 << 20;
  std::string devices;
  for (const std::string& list : flags.all("device"))
    devices += (devices.empty() ? "" : ",") + list;
  return {.platform = flags.text("platform"),
          .device = devices,
          .cpu_threads =
              static_cast<std::uint32_t>(flags.count("cpu-threads", most_threads).value_or(0)),
          .cache_folder = usual_cache_folder(),
          .most_runs = 1};
}

std::vector<Output> outputs_named(const std::vector<std::string>& words) {
  std::vector<Output> outputs;
  for (const std::string& word : words) {
    // A name may end with a slice, as in u[5,:,:]=FILE.
    const std::size_t open = word.find('[');
    const std::size_t close = word.find("]=");
    const bool is_slice = open < close && close != word.npos && open < word.find('=') &&
                          as_named_value(word.substr(0, open) + '=');
    if (is_slice) {
      outputs.push_back({word.substr(0, close + 1), word.substr(close + 2)});
    } else {
      const auto [name, path] = as_named_value(word).value_or(std::pair(std::string(), word));
      outputs.push_back({name, path});
    }
  }
  return outputs;
}

RunOptions run_options(const Flags& flags) {
  RunOptions options;
  for (const std::string& word : std::span(flags.words()).subspan(1)) {
    if (auto named = as_named_value(word)) {
      options.values.push_back(std::move(*named));
    } else {
      options.files.push_back(word);
    }
  }
  options.outputs = outputs_named(flags.all("output"));
  for (const std::string& list : flags.all("columns")) {
    std::istringstream names(list);
    for (std::string name; std::getline(names >> std::ws, name, ',');) {
      options.columns.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
    }
  }
  for (const std::string& use : flags.all("use")) {
    const auto named = as_named_value(use);
    if (!named || named->second.empty()) refuse("--use takes NAME=COLUMN, not '{}'", use);
    options.uses.push_back(*named);
  }
  for (const std::string& condition : flags.all("where")) {
    options.where =
        options.where.empty() ? condition : "(" + options.where + ") && (" + condition + ")";
  }
  options.top = flags.count("top", std::uint64_t{1} << 53);
  options.by = flags.text("by");
  options.input_format = flags.text("input-format");
  options.empty_rows = flags.text("empty-rows");
  options.first_row = flags.text("first-row");
  options.output_format = flags.text("output-format");
  options.header = flags.has("header");
  read_kernel_flags(flags, options);
  constexpr std::uint64_t most_work_items = (std::uint64_t{1} << 31) - 1;
  options.local = flags.count("local", most_work_items);
  options.chunk = flags.count("chunk", most_work_items);
  for (const std::string& sweep : flags.all("sweep")) {
    const auto named = as_named_value(sweep);
    if (!named) refuse("--sweep takes NAME=a,b,c or NAME=from:to:count, not '{}'", sweep);
    options.sweep.push_back(*named);
  }
  options.probes = flags.all("probe");
  options.snapshot_every = flags.count("snapshot-every", std::uint64_t{1} << 53);
  if (flags.has("split")) options.split = flags.text("split");
  options.timeout = flags.positive("timeout");
  options.resume = flags.has("resume");
  options.checkpoint_every = flags.positive("checkpoint-every").value_or(options.checkpoint_every);
  options.map_files = true;
  return options;
}

JobDescription described_job(const Flags& flags) {
  const Job job = Job::open(flags.words().front());
  if (!job.is_bare()) return job.describe();
  if (!has_any_device())
    return Analyzer::complete_without_device(job, run_options(flags)).describe();
  return Engine(engine_options(flags)).complete(job, run_options(flags)).describe();
}

std::vector<BufferPattern> described_patterns(const Flags& flags) {
  const Job job = Job::open(flags.words().front());
  if (!has_any_device()) return Analyzer::patterns_without_device(job, run_options(flags));
  Engine engine(engine_options(flags));
  return Analyzer(engine).patterns(job, run_options(flags));
}

}  // namespace clyoke::cli
