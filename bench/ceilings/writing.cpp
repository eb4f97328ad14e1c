#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../measuring.h"
#include "ceilings.h"

namespace {

constexpr off_t new_file_bytes = off_t{1} << 30;
constexpr off_t written_block = off_t{2} << 20;
/// MADV_COLLAPSE, which older headers lack.
constexpr int collapse_advice = 25;

struct Way {
  const char* name;
  unsigned threads = 1;
  bool reserves = false;
  bool maps = false;
  /// One mapping serves all blocks, and asks for huge pages.
  bool is_huge = false;
};

class NewFile {
 public:
  NewFile(const Way& way, const std::string& path)
      : way_(way), file_(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600)) {
    if (file_ < 0 || (way.reserves && fallocate(file_, 0, 0, new_file_bytes) != 0) ||
        (way.maps && ftruncate(file_, new_file_bytes) != 0)) {
      throw std::runtime_error("cannot create " + path);
    }
    struct statfs system{};
    is_in_memory_ = fstatfs(file_, &system) == 0 && system.f_type == TMPFS_MAGIC;
    if (!way.is_huge) return;
    room_ = mmap(nullptr, room_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    first_ = static_cast<char*>(room_) + -reinterpret_cast<std::uintptr_t>(room_) % written_block;
    if (mmap(first_, new_file_bytes, PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, 0) == MAP_FAILED)
      throw std::runtime_error("cannot map " + path);
    madvise(first_, new_file_bytes, MADV_HUGEPAGE);
  }
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile() {
    if (room_ != nullptr) munmap(room_, room_bytes);
    close(file_);
  }

  bool write(const char* block, off_t offset) const {
    if (!way_.maps) return pwrite(file_, block, written_block, offset) == written_block;
    void* const pages = way_.is_huge
                            ? first_ + offset
                            : mmap(nullptr, written_block, PROT_WRITE, MAP_SHARED, file_, offset);
    if (way_.is_huge && is_in_memory_) {
      madvise(pages, 1, MADV_POPULATE_WRITE);
      madvise(pages, written_block, collapse_advice);
    }
    if (madvise(pages, written_block, MADV_POPULATE_WRITE) != 0) return false;
    std::memcpy(pages, block, written_block);
    return (way_.is_huge ? madvise(pages, written_block, MADV_DONTNEED)
                         : munmap(pages, written_block)) == 0;
  }

 private:
  static constexpr std::size_t room_bytes = new_file_bytes + written_block;

  Way way_;
  int file_;
  bool is_in_memory_ = false;
  void* room_ = nullptr;
  char* first_ = nullptr;
};

/// 0 if a block could not be written.
double writing_rate(const Way& way, const std::string& path) {
  alignas(4096) static std::array<char, written_block> block;
  block.fill('x');
  const double began = seconds_now();
  std::atomic<bool> works = true;
  {
    const NewFile file(way, path);
    std::atomic<off_t> next = 0;
    std::vector<std::jthread> team(way.threads);
    for (std::jthread& thread : team) {
      thread = std::jthread([&] {
        for (off_t at = 0; works && (at = next.fetch_add(written_block)) < new_file_bytes;) {
          if (!file.write(block.data(), at)) works = false;
        }
      });
    }
  }
  const double seconds = seconds_now() - began;
  unlink(path.c_str());
  return works ? new_file_bytes / seconds : 0;
}

}  // namespace

void measure_writing(const std::string& path) {
  const unsigned cores = std::thread::hardware_concurrency();
  for (const Way& way : {Way{"write"}, Way{"parallel_write", cores, true},
                         Way{"mapping", std::min(4U, cores), false, true},
                         Way{"huge_mapping", cores, false, true, true},
                         Way{"reserved_huge_mapping", cores, true, true, true}}) {
    print_figure(way.name, std::max(writing_rate(way, path), writing_rate(way, path)));
  }
}
