#pragma once

#include <source_location>
#include <string_view>

// Each target feeds one parser. It may throw clyoke::Error, and nothing else may go wrong.
namespace clyoke::fuzz {

// For these, the last byte is not part of the file: it picks how the file is read.
void npy(std::string_view input);
void text_array(std::string_view input);
void lines(std::string_view input);
void graph(std::string_view input);

void job_file(std::string_view input);
void expression(std::string_view input);
void kernel_source(std::string_view input);
void option_text(std::string_view input);
void batch_line(std::string_view input);
void oclgrind_log(std::string_view input);
void journal(std::string_view input);

/// Aborts unless `holds`, which makes the fuzzer save the input.
void expect(bool holds, std::source_location place = std::source_location::current());

}  // namespace clyoke::fuzz
