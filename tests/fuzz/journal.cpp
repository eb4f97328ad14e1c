#include <fmt/format.h>

#include "fuzz/targets.h"
#include "io/checksum.h"
#include "io/journal/checkpoint.h"
#include "support.h"

namespace clyoke::fuzz {

void journal(std::string_view input) {
  test::error_of([&] { io::Checkpoint::parse(std::string(input), "sample"); });
  // Few inputs would get past the checksum unaided.
  const auto parsed =
      io::Checkpoint::parse(fmt::format("{}crc32 {:08x}\n", input, io::checksum(input)), "sample");
  parsed.write([&](const std::vector<std::string_view>& pieces) {
    const std::string written = fmt::to_string(fmt::join(pieces, ""));
    test::error_of([&] { parsed.number("records"); });
    expect(io::Checkpoint::parse(written, "written").under("") == parsed.under(""));
  });
}

}  // namespace clyoke::fuzz
