#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../measuring.h"
#include "ceilings.h"

namespace {

constexpr off_t new_file_bytes = off_t{1} << 30;
constexpr off_t written_block = off_t{2} << 20;

struct Way {
  const char* name;
  bool reserves;
  bool maps;
  int flags = 0;
};

bool write_block(const Way& way, int file, const char* block, off_t offset) {
  if (!way.maps) return pwrite(file, block, written_block, offset) == written_block;
  void* const pages = mmap(nullptr, written_block, PROT_WRITE, MAP_SHARED, file, offset);
  if (pages == MAP_FAILED) return false;
  madvise(pages, written_block, MADV_POPULATE_WRITE);
  std::memcpy(pages, block, written_block);
  return munmap(pages, written_block) == 0;
}

/// 0 if the file system does not allow it.
double writing_rate(const Way& way, unsigned threads, const std::string& path) {
  alignas(4096) static std::array<char, written_block> block;
  block.fill('x');
  const double began = seconds_now();
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | way.flags, 0600);
  if (file < 0 && way.flags == 0) throw std::runtime_error("cannot create " + path);
  std::atomic<bool> works = file >= 0;
  if (way.reserves && fallocate(file, 0, 0, new_file_bytes) != 0) works = false;
  if (way.maps && ftruncate(file, new_file_bytes) != 0) works = false;
  std::atomic<off_t> next = 0;
  const auto work = [&] {
    for (off_t at = 0; works && (at = next.fetch_add(written_block)) < new_file_bytes;) {
      if (!write_block(way, file, block.data(), at)) works = false;
    }
  };
  {
    std::vector<std::jthread> team(threads);
    for (std::jthread& thread : team) thread = std::jthread(work);
  }
  close(file);
  const double seconds = seconds_now() - began;
  unlink(path.c_str());
  return works ? new_file_bytes / seconds : 0;
}

}  // namespace

void measure_writing(const std::string& path) {
  const unsigned cores = std::thread::hardware_concurrency();
  for (const Way& way :
       {Way{"write", false, false}, Way{"reserved_write", true, false}, Way{"mapping", false, true},
        Way{"reserved_mapping", true, true}, Way{"direct", true, false, O_DIRECT}}) {
    for (const unsigned threads : std::set{way.maps ? std::min(4U, cores) : 1, cores}) {
      print_figure((way.name + ("_" + std::to_string(threads))).c_str(),
                   std::max(writing_rate(way, threads, path), writing_rate(way, threads, path)));
    }
  }
}
