#include <fmt/core.h>

#include "cli/flags.h"
#include "cli/streams.h"
#include "cli/text.h"
#include "clyoke/job.h"

namespace clyoke::cli {

void new_command(Arguments arguments) {
  const Flags flags(arguments, "JOB DIR", "Copy a ready job or a starter into DIR as your own.");
  flags.help_or_expect_words(2, 2);

  const std::string& folder = flags.words()[1];
  for (const auto& path : Job::copy(flags.words()[0], folder)) fmt::print("{}\n", path.string());
  const std::string example = Job::open(folder + "/").describe().example;
  tell_user(fmt::format("Try it with: cd {} && clyoke run . {}\n", shell_quoted(folder), example));
}

}  // namespace clyoke::cli
