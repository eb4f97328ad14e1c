#include "cli/streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "clyoke/document.h"

namespace clyoke::cli {

void plug_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void tell_user(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int set_standard_output_aside() {
  const int real = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return real;
}

void print_to(int standard_output, std::string_view text) {
  Document("-", standard_output).save(text);
}

}  // namespace clyoke::cli
