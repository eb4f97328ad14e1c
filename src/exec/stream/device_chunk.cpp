#include "exec/stream/device_chunk.h"

#include <algorithm>
#include <cstring>

namespace clyoke::exec {
namespace {

constexpr std::uint64_t fill_piece_bytes = std::uint64_t{1} << 20;

void fill_on_host(std::byte* memory, const Block& block, ThreadPool& pool) {
  pool.for_each((block.size + fill_piece_bytes - 1) / fill_piece_bytes, [&](std::size_t piece) {
    std::byte* const begin = memory + piece * fill_piece_bytes;
    const std::uint64_t size = std::min(fill_piece_bytes, block.size - piece * fill_piece_bytes);
    if (block.fill.size() == 1) {
      std::fill_n(begin, size, block.fill.front());
      return;
    }
    std::ranges::copy(block.fill, begin);
    for (std::uint64_t done = block.fill.size(); done < size; done *= 2) {
      std::memcpy(begin + done, begin, std::min(done, size - done));
    }
  });
}

Bytes copy_of(const Bytes& bytes, device::Device& device) {
  const device::HostMemory host = device.borrow_host_memory(bytes.size);
  std::ranges::copy(bytes.view(), host.get());
  return {host, bytes.size};
}

}  // namespace

DeviceChunk::DeviceChunk(DeviceJob& job, Chunk loaded, const job::Scope* parameters)
    : chunk(std::move(loaded)),
      layout(job, chunk, parameters),
      job_(job),
      launches_(job, job.run_kernels(), layout.scope, layout.windows()) {
  for (const Block& block : layout.blocks)
    job_.check_size(block.part, block.size, ErrorKind::device);
}

void DeviceChunk::borrow_results(ThreadPool& pool, bool keeps_inputs,
                                 const std::function<InPlace::Lent(const Block&)>& lend) {
  device::Device& device = job_.device();
  // A download can land on an input, whose upload is done by then. That memory is still in the
  // cache, which makes a stream that the bus limits about a quarter faster.
  std::vector<const Block*> spent;
  for (const Block& block : layout.blocks) {
    if (block.flow == Flow::up && !keeps_inputs && !device.shares_host_memory())
      spent.push_back(&block);
  }
  readback_ = launches_.make_readback();
  chunk.results = empty_batch(chunk.size.count, job_.plan().buffers.size());
  for (const Block& block : layout.blocks) {
    if (!block.comes_down()) continue;
    auto& result = memory_of(chunk.results, block.part);
    if (block.goes_up()) {
      result = memory_of(chunk.inputs, block.part);
      if (keeps_inputs) result = copy_of(result, device);
      continue;
    }
    const InPlace::Lent lent = lend && block.offset ? lend(block) : InPlace::Lent();
    const auto reused = std::ranges::find_if(spent, [&](const Block* input) {
      return input->size >= block.size && input->size / 2 <= block.size;
    });
    if (reused != spent.end()) {
      result = {memory_of(chunk.inputs, (*reused)->part).memory, block.size};
      spent.erase(reused);
      continue;
    }
    const device::HostMemory host =
        lent.memory ? lent.memory : device.borrow_host_memory(block.size);
    const bool is_filled =
        block.fill.empty() || (lent.holds_zeros && block.fill == std::vector{std::byte{0}});
    // A CPU driver would fill it with one thread.
    if (is_in_place() && !is_filled) fill_on_host(host.get(), block, pool);
    result = {host, block.size};
  }
}

device::Memory DeviceChunk::place(device::Queue& queue, const Block& block) const {
  device::Device& device = job_.device();
  if (is_in_place() && block.flow == Flow::up) {
    return device.wrap(memory_of(chunk.inputs, block.part).view(), job_.is_written(block.part));
  }
  if (is_in_place() && block.comes_down()) {
    return device.wrap(memory_of(chunk.results, block.part).view(), true);
  }
  // The pool may lend several times what is asked for, which a tight limit would not allow.
  const bool is_near_limit = 8 * std::max(block.size, 1UL << 16) > job_.size_limit(block.part);
  device::Memory placed;
  if (Observer* observer = job_.observer()) {
    placed = observer->allocate(queue, block.part, block.size);
  } else {
    placed = is_near_limit ? device.allocate(block.size) : device.borrow_memory(block.size);
  }
  if (block.goes_up()) queue.upload(placed, memory_of(chunk.inputs, block.part).view());
  if (!block.fill.empty()) queue.fill(placed, block.fill, block.size);
  return placed;
}

void DeviceChunk::launch(device::Queue& queue) {
  memory = job_.persistent();
  for (const Block& block : layout.blocks) memory[block.part] = place(queue, block);
  launches_.enqueue(queue, layout.scope, memory);
}

void DeviceChunk::download(device::Queue& queue) {
  launches_.download(queue, readback_);
  for (const Block& block : layout.blocks) {
    if (!block.comes_down()) continue;
    if (is_in_place()) {
      queue.expose(memory.at(block.part), block.size);
    } else {
      queue.download(memory.at(block.part), memory_of(chunk.results, block.part).writable());
    }
  }
}

void DeviceChunk::conclude() {
  launches_.verify(readback_);
  for (const auto& [buffer, carries] : readback_.carries)
    memory_of(chunk.results, {buffer, job::Part::at}) = carries;
}

}  // namespace clyoke::exec
