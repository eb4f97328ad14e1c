#include "job/options.h"

#include <charconv>
#include <cmath>

#include "data/array.h"
#include "data/table_format.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

std::vector<std::string> split_at(char separator, const std::string& text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == separator) {
      items.emplace_back();
    } else if (letter != ' ' || !items.back().empty()) {
      items.back() += letter;
    }
  }
  return items;
}

std::optional<double> number_in(const std::string& text) {
  const auto number = parse_number(text);
  if (!number || !std::isfinite(to_double(*number))) return std::nullopt;
  return to_double(*number);
}

std::vector<std::string> evenly_spaced(const std::string& name, const std::string& text) {
  const std::vector<std::string> parts = split_at(':', text);
  const auto from = number_in(parts.front());
  const auto to = number_in(parts[1]);
  const double count = parts.size() == 3 ? number_in(parts[2]).value_or(0) : 0;
  if (!from || !to || count < 1 || count != std::floor(count)) {
    refuse_sweep(name, fmt::format("'{}' is not from:to:count", text));
  }
  if (count > most_members) refuse_sweep(name, fmt::format("at most {} members", most_members));
  std::vector<std::string> values;
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    const double value = std::lerp(*from, *to, static_cast<double>(i) / std::max(count - 1, 1.0));
    // Rounding errors must not show: 0.3 is meant, not 0.30000000000000004, and 0, not 1e-17.
    const bool is_noise = std::abs(value) < 1e-15 * std::min(std::abs(*from), std::abs(*to));
    values.push_back(fmt::format("{:.15g}", is_noise ? 0 : value));
  }
  return values;
}

void check_launch_sizes(const char* flag, const std::vector<std::uint64_t>& sizes) {
  constexpr std::uint64_t most = (std::uint64_t{1} << 31) - 1;
  const auto fits = [](std::uint64_t size) { return size >= 1 && size <= most; };
  if (sizes.size() <= 3 && std::ranges::all_of(sizes, fits)) return;
  fail_as(ErrorKind::arguments, "{} takes one to three sizes, each from 1 to {}", flag, most);
}

void check_bare_launch(const Spec& spec, const RunOptions& options) {
  check_launch_sizes("--grid", options.grid);
  check_launch_sizes("--block", options.block);
  const bool has_sizes = !options.grid.empty() || !options.block.empty();
  if (!spec.is_bare && (has_sizes || options.shared_bytes || !options.lengths.empty())) {
    fail_as(ErrorKind::arguments,
            "--grid, --block, --shared-bytes and --length are for a bare kernel; a job file "
            "states its own launches and shapes");
  }
  if (has_sizes && options.local) {
    fail_as(
        ErrorKind::arguments,
        "--local cannot be mixed with --grid or --block; give the work-group's size as --block");
  }
}

}  // namespace

void check_options(const Spec& spec, const RunOptions& options) {
  const auto refuse_if = [](bool is_wrong, const char* message) {
    if (is_wrong) throw Error(ErrorKind::arguments, message);
  };
  refuse_if(options.chunk == 0U, "--chunk must be at least 1");
  const bool is_share_in_range = options.share >= 1e-6 && options.share <= 1e6;
  refuse_if(!is_share_in_range, "--share must be from 0.000001 to 1000000");
  refuse_if(!(options.timeout.value_or(1) > 0), "--timeout must be above 0");
  refuse_if(!(options.checkpoint_every > 0), "--checkpoint-every must be above 0");
  refuse_if(options.top == 0U, "--top must be at least 1");
  refuse_if(options.top && options.by.empty(),
            "--top needs --by EXPRESSION, which is greatest for the rows to keep");
  refuse_if(!options.top && !options.by.empty(), "--by needs --top N, the number of rows to keep");
  refuse_if(options.local == 0U, "--local must be at least 1");
  refuse_if(options.snapshot_every == 0U, "--snapshot-every must be at least 1");
  refuse_if(!options.kernel.empty() && !spec.is_bare,
            "--kernel is for a bare kernel; a job file names its own");
  check_bare_launch(spec, options);
  const bool is_stream = spec.is_stream();
  refuse_if(
      is_stream && (options.snapshot_every || !options.probes.empty() || !options.sweep.empty()),
      "--sweep, --probe and --snapshot-every are for resident jobs, and this one streams");
  refuse_if(options.split != "auto" && options.split != "always" && options.split != "never",
            "--split takes auto, always or never");
  refuse_if(options.split == "always" && is_stream,
            "--split is for resident jobs; this one streams, and so uses every device already");
  refuse_if(options.split == "always" && !options.sweep.empty(),
            "--split always is for a single run; a sweep deals whole members to the devices");
  refuse_if(!is_stream && options.chunk > 1U,
            "a resident job is dealt out one member at a time, so --chunk can only be 1");
  if (!options.input_format.empty() && !table_format_named(options.input_format)) {
    format_named(options.input_format);
  }
}

void refuse_sweep(const std::string& name, const std::string& problem) {
  fail_as(ErrorKind::arguments, "--sweep {}: {}", name, problem);
}

std::vector<std::string> sweep_values(const std::string& name, const std::string& text) {
  const bool is_range = text.find(':') != std::string::npos && text.find(',') == std::string::npos;
  std::vector<std::string> values = is_range ? evenly_spaced(name, text) : split_at(',', text);
  for (const std::string& value : values) {
    if (value.empty()) refuse_sweep(name, "a value is empty");
    if (value.find_first_of("\t\r\n") != std::string::npos) {
      refuse_sweep(name, "a value holds a tab or a line end");
    }
  }
  return values;
}

std::optional<std::vector<std::uint64_t>> probe_index(std::string_view text) {
  if (text.empty()) return std::vector<std::uint64_t>{0};
  std::vector<std::uint64_t> index;
  while (text.starts_with(index.empty() ? '[' : ',')) {
    const auto [end, status] =
        std::from_chars(text.data() + 1, text.data() + text.size(), index.emplace_back());
    if (status != std::errc()) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  return text == "]" && !index.empty() ? std::optional(index) : std::nullopt;
}

}  // namespace clyoke::job
