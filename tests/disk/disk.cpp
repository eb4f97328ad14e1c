// A library for LD_PRELOAD that watches the calls by which files in the working folder become
// durable: close, fsync, msync, rename and unlink. Nothing is really flushed, so that no test
// depends on the speed of the disk.
//
//   DISK_LOG       a file that gets a line for each: the call, and the file's name
//   DISK_FAIL      calls whose line starts with this fail with EIO
//   DISK_KILL_AT   the process is killed just before the rename or unlink with this number, from 1
//   DISK_CORES     the process seems to have this many cores, and so threads to write with

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

/// Returns whether the call may go ahead.
bool admit(const std::string& call, const std::string& detail) {
  const std::string line = call + " " + detail + "\n";
  if (const char* log = std::getenv("DISK_LOG")) {
    const int file = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (write(file, line.data(), line.size()) < 0) std::abort();
    syscall(SYS_close, file);
  }
  static std::atomic<long> renamings = 0;
  const char* const kill_at = std::getenv("DISK_KILL_AT");
  if (kill_at != nullptr && (call == "rename" || call == "unlink") &&
      ++renamings == std::stol(kill_at)) {
    raise(SIGKILL);
  }
  const char* const failing = std::getenv("DISK_FAIL");
  if (failing == nullptr || !line.starts_with(failing)) return true;
  errno = EIO;
  return false;
}

bool admit_path(const std::string& call, const fs::path& path) {
  std::error_code is_unknown;
  const fs::path within = path.lexically_relative(fs::current_path(is_unknown));
  const bool is_watched =
      !within.empty() && *within.begin() != ".." && fs::exists(path, is_unknown);
  return !is_watched || admit(call, within);
}

bool admit_descriptor(const std::string& call, int descriptor) {
  std::error_code is_closed;
  return admit_path(call,
                    fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), is_closed));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

int close(int descriptor) {
  const bool is_admitted = admit_descriptor("close", descriptor);
  const auto status = static_cast<int>(syscall(SYS_close, descriptor));
  return is_admitted ? status : -1;
}

int fsync(int descriptor) {
  return admit_descriptor("fsync", descriptor) ? 0 : -1;
}

int msync(void* /*begin*/, size_t size, int /*flags*/) {
  return admit("msync", std::to_string(size)) ? 0 : -1;
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t* cores) noexcept {
  CPU_ZERO_S(size, cores);
  if (syscall(SYS_sched_getaffinity, process, size, cores) < 0) return -1;
  const char* const wanted = std::getenv("DISK_CORES");
  for (int core = 0; wanted != nullptr && core < std::stoi(wanted); ++core)
    CPU_SET_S(core, size, cores);
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  return admit_path("rename", from) ? renameat(AT_FDCWD, from, AT_FDCWD, to) : -1;
}

int unlink(const char* path) noexcept {
  return admit_path("unlink", path) ? unlinkat(AT_FDCWD, path, 0) : -1;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
