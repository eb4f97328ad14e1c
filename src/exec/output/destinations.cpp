#include "exec/output/destinations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "clyoke/error.h"
#include "data/meaning.h"
#include "data/names.h"
#include "data/table_format.h"
#include "io/file/output_file.h"
#include "io/file/unpack.h"
#include "job/input_columns.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

[[noreturn]] void refuse_output(const std::string& message) {
  throw Error(ErrorKind::arguments, message);
}

std::string_view usual_extension(OutputFormat format) {
  constexpr std::array extensions = {"npy",     "csv",   "tsv",    "bin",  "png",
                                     "parquet", "arrow", "arrows", "jsonl"};
  return extensions[static_cast<std::size_t>(format)];
}

OutputFormat as_output(ArrayFormat format) {
  if (format == ArrayFormat::npy) return OutputFormat::npy;
  if (format == ArrayFormat::raw) return OutputFormat::raw;
  return format == ArrayFormat::csv ? OutputFormat::csv : OutputFormat::tsv;
}

OutputFormat as_output(TableFormat format) {
  constexpr std::array formats = {OutputFormat::parquet, OutputFormat::arrow, OutputFormat::arrows,
                                  OutputFormat::jsonl};
  return formats[static_cast<std::size_t>(format)];
}

/// Whether a binary file can hold it.
bool is_array(const Field& column) {
  return column.nesting == Nesting::none && meaning_of(column) == Meaning::number;
}

class DestinationPicker {
 public:
  DestinationPicker(const std::vector<Result>& results,
                    const std::vector<std::string>& default_columns, const RunOptions& options)
      : results_(results), default_columns_(default_columns), options_(options) {
    if (options.output_format == "png") {
      forced_format_ = OutputFormat::png;
    } else if (const auto table = table_format_named(options.output_format)) {
      forced_format_ = as_output(*table);
    } else if (!options.output_format.empty()) {
      forced_format_ = as_output(format_named(options.output_format));
    }
  }

  std::vector<Destination> pick_all() {
    if (options_.outputs.empty()) add({"", "-"});
    for (const Output& output : options_.outputs) add(output);
    const bool has_text = std::ranges::any_of(destinations_, is_table, &Destination::format);
    const bool has_arrays = std::ranges::any_of(
        destinations_, [](const Destination& it) { return it.array.has_value(); });
    const bool is_where_idle = !options_.where.empty() && !options_.top && !has_arrays;
    if (!has_text && (options_.header || is_where_idle)) {
      refuse_output("--where and --header apply to text and tables, and no output is either");
    }
    return std::move(destinations_);
  }

 private:
  const std::string& name(std::size_t result) const { return results_[result].column.name; }

  /// No names pick every result that is not optional.
  std::vector<std::size_t> pick(const std::vector<std::string>& names) const {
    std::vector<std::size_t> plain;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const bool is_named = names.empty() || std::ranges::find(names, name(i)) != names.end();
      const bool is_left_out = results_[i].is_optional || (results_[i].is_hidden && names.empty());
      if (is_named && !is_left_out) plain.push_back(i);
    }
    if (names.empty()) return plain;
    std::vector<std::size_t> picked;
    for (const std::string& wanted : names) {
      if (wanted == "*") {
        pick_input(picked);
        continue;
      }
      const auto found = find_result(results_, wanted, plain);
      if (found) {
        picked.push_back(*found);
      } else if (!pick_derived(wanted, picked)) {
        refuse_unknown(wanted);
      }
    }
    return picked;
  }

  /// Adds X_0, X_1 and so on for a derived X.
  bool pick_derived(const std::string& wanted, std::vector<std::size_t>& picked) const {
    const std::size_t before = picked.size();
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (results_[i].derived != nullptr && results_[i].derived->name == wanted)
        picked.push_back(i);
    }
    return picked.size() > before;
  }

  void pick_input(std::vector<std::size_t>& picked) const {
    if (std::ranges::none_of(results_, [](const Result& it) { return it.passed.has_value(); })) {
      refuse_output("'*' stands for the columns of a table, and the input is not read as one");
    }
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (results_[i].passed) picked.push_back(i);
    }
  }

  [[noreturn]] void refuse_unknown(const std::string& wanted) const {
    std::string known;
    for (const Result& result : results_) {
      if (result.owner.empty()) known += (known.empty() ? "" : ", ") + result.column.name;
    }
    refuse_output(fmt::format("the job has no output '{}'; it has {}", wanted, known));
  }

  void add(const Output& output) {
    if (output.array) return add_arrays(output);
    if (output.path.empty() && !output.receiver) refuse_output("-o needs a file's name");
    if (output.name.ends_with(']') && output.name.find('[') != std::string::npos)
      return add_slice(output);
    std::vector<std::string> names = options_.columns;
    if (!output.name.empty()) names = {output.name};
    if (!output.receiver && names_folder(output.path)) return add_folder(output.path, pick(names));
    if (names.empty()) names = default_columns_;
    add_file(output.receiver ? "" : output.path, pick(names), output.receiver);
  }

  void add_slice(const Output& output) {
    const std::size_t bracket = output.name.find('[');
    const std::vector<std::size_t> picked = pick({output.name.substr(0, bracket)});
    if (names_folder(output.path) || format_for(output.path, picked) != OutputFormat::png) {
      refuse_output(fmt::format("a slice such as '{}' can only go to a .png file", output.name));
    }
    add_file(output.path, picked, output.receiver);
    destinations_.back().slice = output.name.substr(bracket);
  }

  void add_arrays(const Output& output) {
    std::vector<std::size_t> picked =
        pick(output.name.empty() ? options_.columns : std::vector{output.name});
    std::erase_if(picked, [&](std::size_t result) {
      return output.name.empty() &&
             std::ranges::count(options_.outputs, name(result), &Output::name) > 0;
    });
    if (output.array->table) return add_table(*output.array, picked);
    if (output.array->place && picked.size() != 1) {
      refuse_output(
          fmt::format("an array holds one output, and there are {}: name one", picked.size()));
    }
    if (!output.array->place && !output.array->receiver) refuse_output("an output has no receiver");
    for (const std::size_t result : picked) {
      const Field& column = without_dictionary(results_[result].column);
      if (!column.is_text && !is_array(column)) {
        refuse_output(fmt::format("'{}' holds {}, which an array cannot", name(result),
                                  describe_values(column)));
      }
      destinations_.push_back({.format = OutputFormat::raw,
                               .results = {result},
                               .receiver = [](auto, auto) {},
                               .array = output.array});
    }
  }

  void add_table(const ArrayOutput& output, const std::vector<std::size_t>& picked) {
    if (picked.empty()) refuse_output("the job has no output for the table");
    for (const std::size_t result : picked) {
      if (results_[result].rows == results_[picked.front()].rows) continue;
      refuse_output(fmt::format("'{}' and '{}' differ in length, so they cannot be in one table",
                                name(picked.front()), name(result)));
    }
    destinations_.push_back({.format = OutputFormat::arrows,
                             .results = picked,
                             .receiver = [](auto, auto) {},
                             .array = output});
  }

  void add_folder(const std::filesystem::path& folder, const std::vector<std::size_t>& picked) {
    for (const std::size_t result : picked) {
      const bool is_lines = !is_array(results_[result].column);
      const std::string shown = shown_name(results_, result, picked);
      if (shown.find('/') != std::string::npos) {
        refuse_output(fmt::format("the column '{}' cannot name a file in a folder", shown));
      }
      const OutputFormat format =
          is_lines ? OutputFormat::tsv : forced_format_.value_or(OutputFormat::npy);
      const std::string file =
          fmt::format("{}.{}", shown, is_lines ? "txt" : usual_extension(format));
      claim({folder / file, format, {result}, true});
    }
  }

  /// The path is empty if there is a receiver.
  void add_file(const std::string& path, const std::vector<std::size_t>& picked,
                const Receiver& receiver) {
    if (picked.empty()) refuse_output("the job has no output to write");
    const OutputFormat format = format_for(path, picked);
    check_packing(path, format);
    if (path == "/dev/null" && !is_table(format)) {
      for (const std::size_t result : picked) destinations_.push_back({path, format, {result}});
      return;
    }
    for (const std::size_t result : picked) {
      if (results_[result].rows != results_[picked.front()].rows) {
        refuse_output(fmt::format(
            "'{}' and '{}' differ in length, so they cannot be columns of one file: use -o DIR/, "
            "-o NAME=FILE or --columns",
            name(picked.front()), name(result)));
      }
      if (!is_table(format) && !is_array(results_[result].column)) {
        const Field& column = results_[result].column;
        refuse_output(fmt::format("'{}' {} {}, which a .{} file cannot hold", name(result),
                                  column.is_text ? "is" : "holds", describe_values(column),
                                  usual_extension(format)));
      }
    }
    if (!is_table(format) && picked.size() > 1) {
      refuse_output(fmt::format(
          "a .{} file holds one output, and there are {}: use -o DIR/, -o NAME=FILE or --columns",
          usual_extension(format), picked.size()));
    }
    if (receiver) {
      destinations_.push_back({path, format, picked, false, receiver});
    } else {
      claim({path, format, picked});
    }
  }

  OutputFormat format_for(const std::string& path, const std::vector<std::size_t>& picked) const {
    if (forced_format_) return *forced_format_;
    const Result& first = results_[picked.front()];
    const bool wants_rows = options_.header || !options_.where.empty();
    const std::string_view unpacked = io::without_archive_extension(path);
    // A job that writes lines or bytes of its own may well be making such a file.
    const auto table = table_format_of_extension(unpacked);
    const bool is_lone = picked.size() == 1 && !first.is_optional && first.column.format.empty();
    const bool is_own_content =
        is_lone && (first.column.is_text ? table == TableFormat::json_lines : first.is_bytes);
    if (table && !is_own_content) return as_output(*table);
    if (picked.size() == 1 && first.column.is_text && !first.is_optional) return OutputFormat::tsv;
    if (picked.size() == 1 && first.is_bytes && !wants_rows) return OutputFormat::raw;
    if (path == "/dev/null" || path.empty()) {
      const bool has_text = std::ranges::any_of(
          picked, [this](std::size_t result) { return !is_array(results_[result].column); });
      return wants_rows || has_text ? OutputFormat::tsv : OutputFormat::raw;
    }
    check_extension(path, first.column);
    if (extension_of(unpacked) == ".png") return OutputFormat::png;
    if (const auto format = format_of_extension(unpacked)) {
      if (format == ArrayFormat::raw && unpacked != path) refuse_packing(path);
      return as_output(*format);
    }
    if (io::is_written_in_place(path)) return OutputFormat::tsv;
    if (picked.size() == 1 && meaning_of(first.column) == Meaning::text) return OutputFormat::tsv;
    refuse_output(
        fmt::format("cannot tell a format from the name '{}': end it in .tsv, .csv, .txt, .jsonl, "
                    ".parquet, .arrow, .npy, .bin or .png, or add --output-format",
                    path));
  }

  [[noreturn]] static void refuse_packing(const std::string& path) {
    refuse_output(fmt::format(
        "only text is compressed, as .gz or .zst: for '{}', pipe it to a compressor", path));
  }

  /// Raw bytes may be an archive themselves.
  static void check_packing(const std::string& path, OutputFormat format) {
    if (format == OutputFormat::raw || io::without_archive_extension(path) == path) return;
    if (!is_text(format) || !io::packing_of_extension(path)) refuse_packing(path);
  }

  /// A name must not promise what the file will not hold.
  static void check_extension(const std::string& path, const io::Field& column) {
    const std::string extension = extension_of(path);
    if (raw_type_of_extension(path).value_or(column.type) != column.type) {
      refuse_output(
          fmt::format("'{}' holds {} values, which is not what {} means: use .bin or .npy",
                      column.name, name_of(column.type), extension));
    }
  }

  void claim(Destination destination) {
    std::error_code ignored;
    const auto file =
        std::filesystem::weakly_canonical(std::filesystem::absolute(destination.path), ignored);
    if (!claimed_.insert(file).second) {
      refuse_output(fmt::format("-o names '{}' twice", destination.path));
    }
    destinations_.push_back(std::move(destination));
  }

  const std::vector<Result>& results_;
  const std::vector<std::string>& default_columns_;
  const RunOptions& options_;
  std::optional<OutputFormat> forced_format_;
  std::vector<Destination> destinations_;
  std::set<std::filesystem::path> claimed_;
};

}  // namespace

Result whole_result(const job::Buffer& buffer, Shape shape) {
  Result result{{buffer.name(), false, buffer.type.scalar}, shape.empty() ? 1 : shape.front()};
  result.column.is_single_record = shape.empty();
  result.is_bytes = buffer.content != job::Content::numbers;
  if (!shape.empty()) shape.erase(shape.begin());
  if (job::scalars_per_element(buffer) > 1) shape.push_back(job::scalars_per_element(buffer));
  result.column.values = values_in(shape);
  result.column.row_shape = std::move(shape);
  // Such rows take no memory, so nothing else bounds them, and each is a line of text.
  constexpr std::uint64_t most_empty_rows = std::uint64_t{1} << 24;
  if (result.column.values == 0 && *result.rows > most_empty_rows) {
    throw Error(ErrorKind::job,
                fmt::format("{}: '{}' has {} rows with no values; the limit is {}",
                            buffer.spec->origin, buffer.name(), *result.rows, most_empty_rows));
  }
  return result;
}

Column packed_column(const job::Buffer& buffer, const io::Field& field, Bytes elements) {
  job::pack_triples(buffer, elements.writable().data(), elements.size / buffer.element_size);
  if (buffer.type.is_padded()) elements.size = elements.size / 4 * 3;
  return {buffer.type.scalar, field.values, std::move(elements)};
}

Column zero_column(const io::Field& field, std::uint64_t rows) {
  return {field.type, field.values,
          Bytes::owning(std::vector<std::byte>(rows * field.record_bytes()))};
}

bool names_folder(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || std::filesystem::is_directory(path, ignored);
}

std::optional<std::size_t> find_result(const std::vector<Result>& results, const std::string& name,
                                       const std::vector<std::size_t>& picked) {
  const auto is_picked = [&](const std::string& total) {
    return std::ranges::any_of(picked, [&](std::size_t index) {
      const std::string& other = results[index].column.name;
      return other == total || other == total + "_at";
    });
  };
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (result.column.name != name) continue;
    if (!result.is_optional) return i;
    if (result.owner.empty() ? !found : is_picked(result.owner)) found = i;
  }
  if (found) return found;
  std::vector<std::string> names;
  names.reserve(results.size());
  for (const Result& result : results) names.push_back(result.passed ? result.column.name : "");
  const std::string prefix(name.starts_with(job::input_prefix) ? "" : job::input_prefix);
  const std::vector<std::size_t> passed = matching_names(names, prefix + name);
  return passed.size() == 1 ? std::optional(passed.front()) : std::nullopt;
}

std::string shown_name(const std::vector<Result>& results, std::size_t result,
                       const std::vector<std::size_t>& picked) {
  const std::string& name = results[result].column.name;
  if (!results[result].passed) return name;
  std::string own = name.substr(job::input_prefix.size());
  const auto has_name = [&](std::size_t other) { return results[other].column.name == own; };
  return std::ranges::any_of(picked, has_name) ? name : own;
}

std::vector<Destination> plan_destinations(const std::vector<Result>& results,
                                           const std::vector<std::string>& default_columns,
                                           const RunOptions& options) {
  return DestinationPicker(results, default_columns, options).pick_all();
}

}  // namespace clyoke::exec
