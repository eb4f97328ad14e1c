#include "exec/prepare/driver_macros.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <sstream>
#include <thread>
#include <variant>

#include "device/device.h"
#include "device/quirks.h"
#include "exec/errors.h"
#include "io/file/cache_file.h"

namespace clyoke::exec {
namespace {

constexpr std::size_t most_answer_bytes = std::size_t{32} << 10;

/// A kernel that writes a line for each name: "=" and its value, or "-" if it has none.
std::string macro_kernel(const std::vector<std::string>& names) {
  std::string text =
      "#define CLYOKE_QUOTE(x) #x\n"
      "#define CLYOKE_VALUE(x) CLYOKE_QUOTE(x)\n";
  std::string lines;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string macro = names[i].substr(0, names[i].find('('));
    const bool is_query = macro != names[i];
    text += fmt::format(
        "#define CLYOKE_{0} \"-\"\n#ifdef {1}\n#if {2}\n#undef CLYOKE_{0}\n"
        "#define CLYOKE_{0} \"=\" CLYOKE_VALUE({3})\n#endif\n#endif\n",
        i, macro, is_query ? names[i] : "1", is_query ? "1" : macro);
    lines += fmt::format(" CLYOKE_{} \"\\n\"", i);
  }
  return text + fmt::format(
                    "constant char lines[] ={};\n"
                    "kernel void clyoke_macros(global char* out) {{\n"
                    "  for (uint i = 0; i < sizeof(lines) && i < {}; i++) out[i] = lines[i];\n"
                    "}}\n",
                    lines, most_answer_bytes);
}

std::string run_macro_kernel(const device::Info& info, const std::string& text) {
  device::Device device(info, 0);
  device::Kernel kernel = device.program(text)->make_kernel("clyoke_macros");
  std::string lines(most_answer_bytes, '\0');
  const device::Memory memory = device.allocate(lines.size());
  kernel.set_memory(0, memory);
  const auto queue = device.borrow_queue(device::QueueMode::untimed);
  queue->launch(kernel, 1, {1, 1, 1}, std::nullopt);
  queue->download(memory, std::as_writable_bytes(std::span(lines)));
  queue->send().collect();
  return lines.substr(0, lines.find('\0'));
}

/// On a thread of its own, since a driver may never return.
std::string ask_device(const device::Info& info, const std::vector<std::string>& names,
                       const Interrupt& interrupt) {
  using Outcome = std::variant<std::string, ErrorCopy>;
  std::packaged_task<Outcome()> task([info, text = macro_kernel(names)]() -> Outcome {
    try {
      return run_macro_kernel(info, text);
    } catch (...) {
      return ErrorCopy(as_error(std::current_exception()));
    }
  });
  std::future<Outcome> pending = task.get_future();
  std::thread(std::move(task)).detach();
  while (pending.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    interrupt.throw_if_raised();
  }
  const Outcome outcome = pending.get();
  if (const auto* failure = std::get_if<ErrorCopy>(&outcome)) throw failure->error();
  return std::get<std::string>(outcome);
}

/// The answer in the macro kernel's form, if the driver need not or cannot be asked.
std::optional<std::string> evident_answer(const device::Info& device, const std::string& name) {
  // Another process's device, whose own analysis is the one that its launches go by.
  if (!device.can_open()) return "-";
#ifdef __x86_64__
  if (name == "__x86_64__" && !device.is_cpu()) return "-";
  if (name == "__x86_64__" && device::quirks::compiles_for_host(device.platform)) return "=1";
#endif
  return std::nullopt;
}

/// One answer, as it is kept in memory and on disk.
class KeptMacro {
 public:
  KeptMacro(const device::Info& device, const std::string& name)
      : key_(Key<KeptMacro>::of(driver_identity(device), name)) {
    if (device.cache_folder.empty()) return;
    file_ = {std::filesystem::path(device.cache_folder) / "macros", key_};
  }

  std::optional<std::string> load() const {
    const std::optional<std::string> known = in_memory().find(key_);
    return known ? known : file_.load();
  }
  void save(const std::string& answer) const {
    in_memory().keep(key_, answer);
    file_.try_to_save(answer);
  }

 private:
  using Answers = LruCache<Key<KeptMacro>, std::optional<std::string>>;
  /// Never destroyed, since threads that nobody joins use it.
  static Answers& in_memory() {
    static auto* const answers = new Answers(1024);
    return *answers;
  }

  Key<KeptMacro> key_;
  io::CacheFile file_;
};

}  // namespace

std::string driver_identity(const device::Info& device) {
  return Hash()
      .add(device.name, device.type, device.platform, device.driver, device.extensions,
           device.can_open())
      .hex();
}

compiler::Macros driver_macros(const device::Info& device, const std::vector<std::string>& names,
                               const Interrupt& interrupt) {
  compiler::Macros macros;
  const auto take = [&](const std::string& name, const std::string& answer) {
    if (answer.starts_with('=')) macros[name] = answer.substr(1);
  };
  std::vector<std::string> unknown;
  for (const std::string& name : names) {
    std::optional<std::string> answer = evident_answer(device, name);
    if (!answer) answer = KeptMacro(device, name).load();
    answer ? take(name, *answer) : unknown.push_back(name);
  }
  if (unknown.empty()) return macros;
  std::istringstream lines(ask_device(device, unknown, interrupt));
  for (const std::string& name : unknown) {
    std::string answer;
    if (!std::getline(lines, answer) || lines.eof()) {
      throw Error(ErrorKind::device, fmt::format("the driver does not say what {} is", name));
    }
    take(name, answer);
    KeptMacro(device, name).save(answer);
  }
  return macros;
}

}  // namespace clyoke::exec
