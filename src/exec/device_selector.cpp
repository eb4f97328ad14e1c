#include "exec/device_selector.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "io/file/input_file.h"
#include "job/program_text.h"
#include "job/spec.h"

namespace clyoke::exec {
namespace {

namespace fs = std::filesystem;

/// What decides a job's throughput, and the size of its input if that is known.
struct JobAndSize {
  Hash identity;
  std::optional<double> bytes = 0;
};

std::optional<double> bytes_in(const std::string& path,
                               const io::BorrowedBuffers& borrowed_buffers) {
  if (borrowed_buffers.contains(path)) return borrowed_buffers.at(path)->size();
  std::error_code not_a_file;
  const std::uintmax_t size = fs::file_size(path == "-" ? "/dev/stdin" : path, not_a_file);
  return not_a_file ? std::nullopt : std::optional<double>(size);
}

JobAndSize job_and_size(const std::shared_ptr<const job::Spec>& spec, const RunOptions& options,
                        const io::BorrowedBuffers& borrowed_buffers) {
  JobAndSize found{spec->hash().add(options.kernel, options.output_format)};
  for (const Output& output : options.outputs)
    found.identity.add(fs::path(output.path).extension().native());
  found.identity.add(options.defines, options.include_folders, options.unchecked);
  std::string source;
  if (spec->is_outline()) {
    for (const auto& [name, text] : job::likely_sources(*spec, spec->sources)) source += text;
  }

  std::vector<std::string> inputs = options.files;
  for (const auto& [name, value] : options.values) {
    const std::optional<double> bytes = bytes_in(value, borrowed_buffers);
    const job::BufferSpec* buffer = spec->find_buffer(name);
    if (spec->is_outline() ? bytes && source.find(name + "_count") == std::string::npos
                           : buffer != nullptr && buffer->role == job::Role::input) {
      inputs.push_back(value);
    } else {
      // A table keeps its measurements until it has doubled or halved.
      found.identity.add(name, bytes ? std::to_string(std::ilogb(*bytes)) : value);
    }
  }
  if (inputs.empty()) inputs = {"-"};
  for (const std::string& input : inputs) {
    const std::optional<double> bytes = bytes_in(input, borrowed_buffers);
    found.bytes = bytes && found.bytes ? std::optional(*found.bytes + *bytes) : std::nullopt;
  }
  found.identity.add(fs::path(inputs.front()).extension().native());
  return found;
}

double bytes_read_from_disks() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 512 * static_cast<double>(usage.ru_inblock);
}

}  // namespace

DeviceSelector::DeviceSelector(const Resources& resources,
                               const std::shared_ptr<const job::Spec>& spec,
                               const RunOptions& options,
                               const io::BorrowedBuffers& borrowed_buffers)
    : resources_(resources) {
  // An Engine that lasts pays for its devices once, and has them for all its later runs.
  constexpr std::chrono::seconds long_lived(2);
  if (resources.rates_folder.empty() || options.chunk || !spec->is_stream() ||
      resources.devices.size() >= 64)
    return;
  schedule::CostModel model;
  auto machine = Key<schedule::Candidate>::of(resources.pool->size());
  for (const auto& lazy : resources.devices) {
    const device::Info& info = lazy->info();
    if (lazy->if_open()) {
      if (!info.is_cpu() || began_ - resources.created > long_lived) return;
      found_all_closed_ = false;
    }
    const auto twin = std::ranges::find_if(resources.devices, [&](const auto& other) {
      return other->info().name == info.name && other->info().type == info.type;
    });
    model.devices.push_back(
        {info.is_cpu(), static_cast<std::size_t>(twin - resources.devices.begin())});
    // Opening a device takes longer if it includes loading its driver.
    machine.hash.add(info.label(), info.driver, info.handle != nullptr);
  }
  const JobAndSize found = job_and_size(spec, options, borrowed_buffers);
  openings_file_ = {resources.rates_folder / "machines", machine};
  measurements_file_ = {resources.rates_folder / "kernels",
                        Key<schedule::Measurement>::of(machine.hash, found.identity)};

  std::istringstream text(openings_file_.load().value_or(""));
  for (schedule::Candidate& device : model.devices) text >> device.opening;
  const std::optional<std::string> measurements = measurements_file_.load();
  text = std::istringstream(measurements.value_or(""));
  schedule::Measurement known;
  for (schedule::DeviceMask set = 0; text >> set >> known.cost.startup >> known.cost.per_byte >>
                                     known.bytes >> known.span >> known.runs >> known.age;) {
    model.measured[set] = known;
  }
  disk_bytes_before_ = bytes_read_from_disks();
  selection_.emplace(std::move(model), found.bytes, !measurements);
}

Resources DeviceSelector::narrowed() const {
  Resources part = resources_;
  part.devices.clear();
  for (std::size_t id = 0; id < resources_.devices.size(); ++id) {
    if (starts(id)) part.devices.push_back(resources_.devices[id]);
  }
  return part;
}

void DeviceSelector::save(const schedule::Progress& at_end) {
  if (!found_all_closed_ || at_end.done == 0) return;
  observe(at_end);
  std::vector<double> openings;
  openings.reserve(resources_.devices.size());
  for (const auto& lazy : resources_.devices) openings.push_back(lazy->opening());
  const schedule::CostModel model =
      selection_->conclude(openings, bytes_read_from_disks() - disk_bytes_before_, now());

  std::string opening_text;
  for (const schedule::Candidate& device : model.devices) {
    opening_text += fmt::format("{}\n", device.opening);
  }
  std::string text;
  for (const auto& [set, known] : model.measured) {
    text += fmt::format("{} {} {} {} {} {} {}\n", set, known.cost.startup, known.cost.per_byte,
                        known.bytes, known.span, known.runs, known.age);
  }
  try {
    openings_file_.save(opening_text);
    measurements_file_.save(text);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they are only hints.
  }
}

}  // namespace clyoke::exec
