#include "io/file/mapping.h"

#include <sys/mman.h>

namespace clyoke::io {

std::shared_ptr<const Mapping> Mapping::of(int descriptor, std::uint64_t offset, std::size_t size,
                                           PageUse use) {
  const std::shared_ptr<Mapping> made(new Mapping);
  made->begin_ = offset - offset % huge_page_bytes;
  made->end_ = offset + size;
  const std::size_t length = made->end_ - made->begin_;
  void* const room =
      mmap(nullptr, length + huge_page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return nullptr;
  made->reserved_ = {static_cast<std::byte*>(room), length + huge_page_bytes};
  made->first_ = &made->reserved_[-reinterpret_cast<std::uintptr_t>(room) % huge_page_bytes];
  const bool writes = use == PageUse::writing;
  if (mmap(made->first_, length, writes ? PROT_READ | PROT_WRITE : PROT_READ,
           MAP_FIXED | (writes ? MAP_SHARED : MAP_PRIVATE), descriptor,
           static_cast<off_t>(made->begin_)) == MAP_FAILED) {
    return nullptr;
  }
  if (writes) madvise(made->first_, length, MADV_HUGEPAGE);
  return made;
}

Mapping::~Mapping() {
  if (!reserved_.empty()) munmap(reserved_.data(), reserved_.size());
}

void Mapping::drop(std::uint64_t offset, std::size_t size) const {
  const std::size_t lead = offset % page_bytes();
  madvise(at(offset, size).data() - lead, lead + size, MADV_DONTNEED);
}

}  // namespace clyoke::io
