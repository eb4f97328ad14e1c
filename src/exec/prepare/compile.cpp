#include "exec/prepare/compile.h"

#include <algorithm>

#include "base/event_queue.h"
#include "compiler/compiler.h"
#include "device/quirks.h"
#include "exec/errors.h"
#include "exec/prepare/driver_macros.h"
#include "io/file/cache_file.h"
#include "job/locate.h"
#include "job/messages.h"

namespace clyoke::exec {
namespace {

using SharedAnalysis = std::shared_ptr<const compiler::Analysis>;

class JobHost : public compiler::Host {
 public:
  JobHost(const job::Folder& folder, const device::Info& device, const Interrupt& interrupt)
      : folder_(folder), device_(device), interrupt_(interrupt) {}

  std::optional<compiler::SourceFile> read(const compiler::FileName& name) override {
    return folder_.include(name);
  }
  compiler::Macros ask_driver(const std::vector<std::string>& names) override {
    return driver_macros(device_, names, interrupt_);
  }

 private:
  const job::Folder& folder_;
  const device::Info& device_;
  const Interrupt& interrupt_;
};

class AnswerFiles : public compiler::Store {
 public:
  explicit AnswerFiles(const device::Info& device) : folder_(device.cache_folder) {}

  std::optional<std::string> load(compiler::AnswerKey key) const override {
    return file_for(key).load();
  }
  void save(compiler::AnswerKey key, const std::string& bytes) const override {
    file_for(key).try_to_save(bytes);
  }

 private:
  io::CacheFile file_for(compiler::AnswerKey key) const {
    return folder_.empty() ? io::CacheFile() : io::CacheFile(folder_ / "compiler", key);
  }

  std::filesystem::path folder_;
};

SharedAnalysis analysis_of(compiler::Source source, const job::Folder& folder,
                           const device::Info& device, const Interrupt& interrupt) {
  source.driver = driver_identity(device);
  source.extensions = device.extensions;
  source.has_fp64 = device.fp64;
  JobHost host(folder, device, interrupt);
  return compiler::analyse(source, host, AnswerFiles(device), interrupt);
}

SharedAnalysis analysis_of(const job::Spec& outline, const device::Info& device,
                           const Interrupt& interrupt) {
  return analysis_of(job::program_source(outline, target_of(device)), outline.folder, device,
                     interrupt);
}

std::shared_ptr<const device::Program> build_text(
    device::Device& device, const std::string& text,
    compiler::Language language = compiler::Language::opencl) {
  // Wide vectors draw this warning from CPU drivers, though nothing crosses an ABI.
  std::string prologue =
      "#ifdef __has_warning\n"
      "#if __has_warning(\"-Wpsabi\")\n"
      "#pragma clang diagnostic ignored \"-Wpsabi\"\n"
      "#endif\n"
      "#endif\n";
  const bool is_cuda = language == compiler::Language::cuda;
  if (is_cuda && device::quirks::has_coarse_native_functions(device.info().platform)) {
    for (const char* name : {"exp", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "powr"}) {
      prologue += fmt::format("#define native_{0} {0}\n", name);
    }
    prologue += "#define native_divide(a, b) ((a) / (b))\n";
  }
  return device.program(prologue + text,
                        is_cuda ? device::Division::exact : device::Division::native);
}

compiler::KernelInfo merged(const KernelSignature& drivers, const compiler::Analysis& analysis) {
  compiler::KernelInfo kernel{drivers, nullptr,
                              analysis.errors.substr(0, analysis.errors.find('\n'))};
  const compiler::KernelInfo* clangs = job::find_named(analysis.kernels, drivers.name);
  if (clangs == nullptr || clangs->arguments.size() != drivers.arguments.size()) {
    if (kernel.obstacle.empty()) kernel.obstacle = "only the driver knows this kernel";
    return kernel;
  }
  kernel.arguments = clangs->arguments;
  kernel.footprint = clangs->footprint;
  kernel.obstacle = clangs->obstacle;
  return kernel;
}

/// From the first of `devices` whose driver builds the bare kernel.
Compiled first_build(const std::shared_ptr<const job::Spec>& outline,
                     const std::vector<std::shared_ptr<LazyDevice>>& devices, Resources& resources,
                     const Interrupt& interrupt) {
  const auto event_queue = std::make_shared<EventQueue>();
  std::optional<Compiled> first;
  Refusals refusals;
  for (const auto& lazy : devices) {
    // The handlers name locals, but run only in the loop below.
    resources.spawn([&first, &refusals, event_queue, lazy, outline] {
      std::shared_ptr<device::Device> device;
      try {
        const SharedAnalysis analysis = analysis_of(*outline, lazy->info(), {});
        device = lazy->open();
        const Compiled built{nullptr, analysis, build_as_written(*device, analysis).signatures};
        event_queue->post([&first, built](double) { first = built; });
      } catch (...) {
        const ErrorCopy why(as_error(std::current_exception()));
        if (why.kind == ErrorKind::device) lazy->discard(device);
        event_queue->post([&refusals, lazy, why](double) {
          refusals.emplace_back(lazy->info().label(), why.error());
        });
      }
    });
  }
  while (!first) {
    event_queue->handle_events(std::chrono::milliseconds(100));
    interrupt.throw_if_raised();
    if (refusals.size() == devices.size()) throw combined(refusals);
  }
  return *first;
}

/// A bare kernel's file as some device sees it. No device is opened unless Clang rejects it.
Compiled first_analysis(const std::shared_ptr<const job::Spec>& outline, Resources& resources,
                        const Interrupt& interrupt, const DeviceSelector* selector) {
  auto devices = selector != nullptr && selector->is_active() ? selector->narrowed().devices
                                                              : resources.devices;
  devices.insert(devices.end(), resources.devices.begin(), resources.devices.end());
  std::vector<std::shared_ptr<LazyDevice>> own;
  for (const auto& lazy : devices) {
    if (!lazy->is_remote() && std::ranges::count(own, lazy) == 0) own.push_back(lazy);
  }
  Refusals refusals;
  for (const auto& lazy : own) {
    try {
      const SharedAnalysis analysis = analysis_of(*outline, lazy->info(), interrupt);
      if (analysis->errors.empty()) return {nullptr, analysis, analysis->kernels};
    } catch (const Error& error) {
      interrupt.throw_if_raised();
      refusals.emplace_back(lazy->info().label(), error);
    }
  }
  if (refusals.size() == own.size()) throw combined(refusals);
  return first_build(outline, own, resources, interrupt);
}

template <class Reader>
std::shared_ptr<const job::Spec> completed_by(const std::shared_ptr<const job::Spec>& spec,
                                              const RunOptions& options,
                                              const Reader& read_kernels) {
  if (!spec->is_bare && options.defines.empty() && options.include_folders.empty()) return spec;
  const auto outline = std::make_shared<job::Spec>(spec->is_bare ? job::outline_of(*spec) : *spec);
  job::apply_source_options(*outline, options);
  if (!spec->is_bare) return outline;

  RunOptions chosen = options;
  if (chosen.kernel.empty() && !spec->is_outline()) chosen.kernel = spec->run.front().kernel;
  if (outline->language() == compiler::Language::cuda) {
    outline->chosen_kernel = chosen.kernel;
    for (const auto& [name, value] : options.values) outline->given_names.push_back(name);
    for (const auto& [name, column] : options.uses) outline->given_names.push_back(name);
  }
  const Compiled found = read_kernels(outline);
  outline->completion.add(
      found.analysis->text,
      job::transformed(options.values, [](const auto& value) { return value.first; }), options.uses,
      options.files.empty(), options.grid, options.block, options.shared_bytes.has_value(),
      options.shared_bytes.value_or(0), options.lengths, options.unchecked);
  return std::make_shared<const job::Spec>(job::complete_bare(*outline, found.signatures, chosen));
}

}  // namespace

job::Target target_of(const device::Info& info) {
  return {info.is_cpu(), info.units, info.lanes, info.local_memory, info.compute_capability};
}

SharedAnalysis analysis_for(const job::Plan& plan, const device::Info& device,
                            const job::Scope& scope, const Interrupt& interrupt) {
  return analysis_of(job::program_source(plan, target_of(device), scope), plan.spec->folder, device,
                     interrupt);
}

Compiled build_as_written(device::Device& device, const SharedAnalysis& analysis) {
  Compiled compiled{build_text(device, analysis->text), analysis};
  for (const KernelSignature& kernel : compiled.program->kernels()) {
    compiled.signatures.push_back(merged(kernel, *analysis));
  }
  return compiled;
}

std::shared_ptr<const compiler::RewrittenKernel> rewritten_text(const device::Device& device,
                                                                const compiler::Analysis& analysis,
                                                                const compiler::Rewrite& rewrite) {
  return compiler::rewrite(analysis, rewrite, AnswerFiles(device.info()));
}

Rewritten build_rewritten(device::Device& device, const compiler::Analysis& analysis,
                          const compiler::Rewrite& rewrite) {
  const auto kernel = rewritten_text(device, analysis, rewrite);
  return {kernel, build_text(device, kernel->text, analysis.dialect.language)};
}

Rewritten build_fused(device::Device& device, const compiler::Analysis& analysis,
                      const compiler::Fusion& fusion) {
  const auto kernel = compiler::fuse(analysis, fusion, AnswerFiles(device.info()));
  if (kernel->text.empty()) return {kernel};
  return {kernel, build_text(device, kernel->text, analysis.dialect.language)};
}

std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& spec,
                                           const RunOptions& options, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector) {
  const auto complete = [&] {
    return completed_by(spec, options, [&](const std::shared_ptr<const job::Spec>& outline) {
      return first_analysis(outline, resources, interrupt, selector);
    });
  };
  if (!spec->is_bare || !options.include_folders.empty()) return complete();
  // Without a job that says which values matter, it holds only their names.
  const auto key = [&](const job::Spec* like) {
    auto made = BareJobKey::of(spec->hash(), options.kernel, options.uses, options.defines,
                               options.files.empty(), options.grid, options.block,
                               options.shared_bytes.has_value(), options.shared_bytes.value_or(0),
                               options.lengths, options.unchecked, options.local.has_value(),
                               options.local.value_or(0), like != nullptr);
    for (const auto& [name, value] : options.values) {
      made.hash.add(name);
      if (like != nullptr && !like->is_per_run(name)) made.hash.add(value);
    }
    return made;
  };
  BareJobs& kept = resources.bare_jobs();
  if (const auto like = kept.find(key(nullptr))) {
    if (auto same = kept.find(key(like.get()))) return same;
  }
  const std::shared_ptr<const job::Spec> made = complete();
  // The keys are taken anew, since the job's hash now covers the files that it includes.
  kept.keep(key(nullptr), made);
  return kept.keep(key(made.get()), made);
}

device::Info imagined_cpu() {
  device::Info info;
  info.type = DeviceType::cpu;
  info.units = 1;
  info.fp64 = true;
  info.extensions = {"cl_khr_fp64"};
  info.local_memory = 32 << 10;
  return info;
}

std::shared_ptr<const job::Spec> completed_without_device(
    const std::shared_ptr<const job::Spec>& spec, const RunOptions& options) {
  return completed_by(spec, options, [](const std::shared_ptr<const job::Spec>& outline) {
    const SharedAnalysis analysis = analysis_of(*outline, imagined_cpu(), {});
    if (analysis->errors.empty()) return Compiled{nullptr, analysis, analysis->kernels};
    const std::string& log = analysis->errors;
    throw Error(ErrorKind::job,
                "the kernel does not compile:\n" + log.substr(0, log.find_last_not_of('\n') + 1));
  });
}

}  // namespace clyoke::exec
