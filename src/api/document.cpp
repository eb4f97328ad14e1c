#include "clyoke/document.h"

#include "io/file/output_file.h"

namespace clyoke {

Document::Document(const std::string& path, int standard_output)
    : file_(
          std::make_shared<io::OutputFile>(path, standard_output, std::make_shared<Interrupt>())) {}

void Document::save(std::string_view text) {
  file_->save(text);
}

}  // namespace clyoke
