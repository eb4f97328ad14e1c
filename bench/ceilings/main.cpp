#include <stdexcept>

#include "../measuring.h"
#include "ceilings.h"

int main(int argc, const char* const* argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto is = [&](const char* part, std::size_t arguments) {
    return words.size() == arguments + 2 && words[1] == part;
  };
  if (is("stream", 1)) {
    measure_stream(OpenDevice(words[0]), words[2]);
  } else if (is("write", 1)) {
    measure_writing(words[2]);
  } else if (is("arithmetic", 0)) {
    measure_arithmetic(OpenDevice(words[0]));
  } else if (is("update", 1)) {
    measure_update(OpenDevice(words[0]), std::stoul(words[2]));
  } else if (is("gather", 2)) {
    measure_gather(OpenDevice(words[0]), words[2], std::stoul(words[3]));
  } else if (is("queues", 0)) {
    measure_queues(OpenDevice(words[0]));
  } else {
    throw std::invalid_argument(
        "give P:D and one of: stream FILE, write FILE, arithmetic, update BYTES, gather FILE "
        "BYTES, queues");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "ceilings: %s\n", error.what());
  return 1;
}
