#include "clyoke/document.h"

#include "io/sink/output_file.h"

namespace clyoke {

Document::Document(const std::string& path, int standard_output)
    : file_(std::make_shared<io::OutputFile>(path, standard_output,
                                             std::make_shared<io::Interrupt>())) {}

void Document::save(std::string_view text) {
  file_->write(std::as_bytes(std::span(text)));
  file_->close();
  file_->publish();
}

}  // namespace clyoke
