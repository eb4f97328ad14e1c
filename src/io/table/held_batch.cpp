#include "io/table/held_batch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <functional>

#include "data/rows.h"
#include "io/store/kept_store.h"

namespace clyoke::io {
namespace {

constexpr std::size_t kept_alignment = 16;

std::size_t padded_size(const Bytes& bytes) {
  return (bytes.size + kept_alignment - 1) / kept_alignment * kept_alignment;
}

void visit_memory(Column& column, const std::function<void(Bytes&)>& visit) {
  for (Bytes* bytes : {&column.values, &column.spans, &column.valid}) visit(*bytes);
  for (Column& child : column.children) visit_memory(child, visit);
}

}  // namespace

Column HeldBatch::column(std::size_t index) const {
  Column column = batch_.columns[index];
  if (!file_ || offsets_[index] == offsets_[index + 1]) return column;
  std::size_t at = offsets_[index] % static_cast<std::size_t>(getpagesize());
  const std::uint64_t begin = offsets_[index] - at;
  const std::size_t size = offsets_[index + 1] - begin;
  void* const pages =
      mmap(nullptr, size, PROT_READ, MAP_SHARED, file_->get(), static_cast<off_t>(begin));
  if (pages == MAP_FAILED) fail_to_keep(errno);
  const Bytes all{
      {static_cast<const std::byte*>(pages), [=](const std::byte*) { munmap(pages, size); }}, size};
  visit_memory(column, [&](Bytes& bytes) {
    bytes = all.part(at, bytes.size);
    at += padded_size(bytes);
  });
  return column;
}

HeldBatch HeldBatch::moved_to(const std::shared_ptr<const Descriptor>& file,
                              std::uint64_t& size) const {
  constexpr std::array<std::byte, kept_alignment> padding{};
  HeldBatch moved = *this;
  if (file_) return moved;
  moved.file_ = file;
  for (Column& column : moved.batch_.columns) {
    moved.offsets_.push_back(size);
    visit_memory(column, [&](Bytes& bytes) {
      append_to_copy(*file, bytes.view());
      append_to_copy(*file, std::span(padding).first(padded_size(bytes) - bytes.size));
      size += padded_size(bytes);
      bytes.memory = nullptr;
    });
  }
  moved.offsets_.push_back(size);
  return moved;
}

Column TablePart::column(std::size_t index) const {
  return slice(held->column(index), first - held->first(), rows);
}

Column as_lines(const Column& column) {
  if (column.nesting == Nesting::dictionary) return decode(column);
  if (column.is_text()) return column;
  return {.spans = Bytes::owning(std::vector<LineSpan>(rows_in(column)))};
}

}  // namespace clyoke::io
