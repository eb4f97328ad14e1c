#include <string>

#include "cli/batch_file.h"
#include "cli/oclgrind_log.h"
#include "cli/text.h"
#include "fuzz/targets.h"

namespace clyoke::fuzz {

void batch_line(std::string_view input) {
  const std::vector<std::string> words = cli::split_words(input);
  std::string quoted;
  for (const std::string& word : words) quoted += cli::shell_quoted(word) + " ";
  expect(cli::split_words(quoted) == words);
}

void oclgrind_log(std::string_view input) {
  cli::oclgrind_failure(std::string(input));
  for (const Finding& finding : cli::oclgrind_findings(std::string(input))) {
    expect(!finding.message.empty());
  }
}

}  // namespace clyoke::fuzz
