#include "cli/teardown.h"

#include <linux/io_uring.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

namespace clyoke::cli {

// An io_uring holds on to the files that are registered with it, and a worker of Linux's own lets
// go of them. A child process could hold them too, but would stay a zombie in many containers.
void close_gpus_in_background() {
  std::vector<int> files;
  std::error_code ignored;
  for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    if (std::filesystem::read_symlink(link, ignored).native().starts_with("/dev/nvidia")) {
      files.push_back(std::stoi(link.path().filename()));
    }
  }
  // A filter of system calls may kill the process for these.
  if (files.empty() || prctl(PR_GET_SECCOMP) != 0) return;
  io_uring_params parameters{};
  const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
  if (ring >= 0)
    syscall(SYS_io_uring_register, ring, IORING_REGISTER_FILES, files.data(), files.size());
}

}  // namespace clyoke::cli
