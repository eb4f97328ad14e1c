#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "cli/flags.h"
#include "cli/process.h"

namespace clyoke::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view about;
  void (*carry_out)(Arguments);
};

constexpr std::array commands = {
    Command{"run", "run a job over files", run_command},
    Command{"batch", "make many runs at once, in one process", batch_command},
    Command{"check", "find a kernel's mistakes", check_command},
    Command{"tune", "find the fastest settings for each device", tune_command},
    Command{"bench", "time a job, and say what limits it", bench_command},
    Command{"jobs", "list the ready jobs and starters", jobs_command},
    Command{"new", "copy one of them as your own", new_command},
    Command{"devices", "list this machine's devices", devices_command},
};

std::string overview() {
  std::string text = "usage: clyoke COMMAND [--help] ...";
  for (const Command& command : commands) {
    text += fmt::format("\n  {:<9}{}", command.name, command.about);
  }
  return text;
}

void dispatch(Arguments arguments) {
  if (arguments.empty()) refuse("a command is missing; {}", overview());
  const std::string_view name = arguments.front();
  if (name == "--version") return fmt::print("clyoke {}\n", CLYOKE_VERSION);
  if (name == "--help" || name == "-h" || name == "help") {
    return fmt::print(
        "clyoke runs an OpenCL kernel over a file on every GPU and CPU at once.\n\n{}\n",
        overview());
  }
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) refuse("'{}' is not a command; {}", name, overview());
  command->carry_out(arguments);
}

}  // namespace
}  // namespace clyoke::cli

int main(int argc, const char* const* argv) {
  clyoke::cli::plug_closed_streams();
  try {
    clyoke::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    clyoke::cli::exit_with(error);
  }
  clyoke::cli::exit_now(0);
}
