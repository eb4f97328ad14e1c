#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "fuzz/targets.h"
#include "io/array/arrays.h"
#include "io/graph/graph.h"
#include "io/lines/lines.h"

namespace clyoke::fuzz {
namespace {

constexpr std::uint64_t most_bytes = 1 << 20;

io::ReadContext read_context() {
  static const auto pool = std::make_shared<ThreadPool>(1);
  return {pool, std::make_shared<Interrupt>()};
}

/// A fuzzer's input as a plain file or a finished pipe, and the choices that its last byte makes.
class Sample {
 public:
  explicit Sample(std::string_view input)
      : content_(input.substr(0, input.size() - 1)),
        choices_(input.empty() ? 0 : static_cast<std::uint8_t>(input.back())) {
    constexpr std::size_t fits_any_pipe = 4096;
    std::array<int, 2> ends{};
    const bool is_pipe = choose(2) == 1 && content_.size() <= fits_any_pipe;
    expect(!is_pipe || pipe(ends.data()) == 0);
    file_ = Descriptor(is_pipe ? ends[0] : memfd_create("sample", 0));
    const Descriptor writing(is_pipe ? ends[1] : dup(file_.get()));
    expect(write(writing.get(), content_.data(), content_.size()) == std::ssize(content_));
    lseek(file_.get(), 0, SEEK_SET);
  }

  std::string path() const { return "/dev/fd/" + std::to_string(file_.get()); }

  std::size_t choose(std::size_t among) {
    return std::exchange(choices_, choices_ / among) % among;
  }

  Scalar choose_type() { return static_cast<Scalar>(choose(scalar_names.size())); }

 private:
  std::string_view content_;
  std::size_t choices_;
  Descriptor file_;
};

void read_as_array(const Sample& sample, const io::ArrayRequest& request) {
  const Array array = io::read_array(sample.path(), request, most_bytes, read_context());
  expect(array.bytes.size() == values_in(array.shape) * size_of(request.type));
  expect(array.bytes.size() <= most_bytes);
}

}  // namespace

void npy(std::string_view input) {
  Sample sample(input);
  const Scalar type = sample.choose_type();
  read_as_array(sample, {type, sample.choose(8) < 7 ? ArrayFormat::npy : ArrayFormat::raw});
}

void text_array(std::string_view input) {
  Sample sample(input);
  io::ArrayRequest request{sample.choose_type(), ArrayFormat::csv};
  if (sample.choose(2) == 1) request.columns = {"b", "a"};
  read_as_array(sample, request);
}

void lines(std::string_view input) {
  const Sample sample(input);
  const io::Lines found = io::read_lines(sample.path(), read_context());
  const std::string_view text(reinterpret_cast<const char*>(found.text.data()), found.text.size());
  std::size_t start = 0;
  for (const LineSpan span : found.spans) {
    std::string_view line = text.substr(start, text.find('\n', start) - start);
    const std::size_t next = start + line.size() + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    expect(span.start == start && span.length == line.size() && span.length <= found.longest);
    start = next;
  }
  expect(start == text.size());
}

void graph(std::string_view input) {
  Sample sample(input);
  const auto neighbors = static_cast<io::Neighbors>(sample.choose(3));
  const io::Graph found = io::read_graph(sample.path(), neighbors, most_bytes, read_context());
  expect(found.offsets.size() == found.ids.size() + 1);
  expect(std::ranges::is_sorted(found.offsets) && found.offsets.back() == found.neighbors.size());
  expect(found.weights.empty() || found.weights.size() == found.neighbors.size());
  expect(std::ranges::adjacent_find(found.ids, std::greater_equal()) == found.ids.end());
  for (const std::uint32_t vertex : found.neighbors) expect(vertex < found.ids.size());
}

}  // namespace clyoke::fuzz
