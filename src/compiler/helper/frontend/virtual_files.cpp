#include "compiler/helper/frontend/virtual_files.h"

#include <fmt/core.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>

namespace clyoke::compiler {
namespace {

constexpr const char* base_header_text =
#include "opencl-c-base.inc"
    ;

llvm::vfs::Status status_of(const std::string& path, const SourceFile* file) {
  using llvm::sys::fs::file_type;
  const bool is_file = file != nullptr;
  const llvm::sys::fs::UniqueID id(is_file ? 1 : 0,
                                   llvm::xxh3_64bits(is_file ? file->identity : path));
  return {path,
          id,
          {},
          0,
          0,
          is_file ? file->text.size() : 0,
          is_file ? file_type::regular_file : file_type::directory_file,
          llvm::sys::fs::all_read};
}

class OpenFile : public llvm::vfs::File {
 public:
  OpenFile(std::string path, const SourceFile& file) : path_(std::move(path)), file_(file) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_of(path_, &file_); }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& /*name*/,
                                                               std::int64_t /*size*/,
                                                               bool /*needs_terminator*/,
                                                               bool /*is_volatile*/) override {
    return llvm::MemoryBuffer::getMemBuffer(file_.text, path_);
  }
  std::error_code close() override { return {}; }

 private:
  std::string path_;
  const SourceFile& file_;
};

/// Without a byte-order mark, and with each line ended by a line feed alone.
std::string plain_text(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const auto [line, rest] = text.split('\r');
    plain += line;
    if (line.size() < text.size() && !rest.starts_with("\n")) plain += '\n';
    text = rest;
  }
  if (!plain.ends_with('\n')) plain += '\n';
  return plain;
}

std::string alias_folder(std::size_t index) {
  return fmt::format("/<source {}>/", index);
}

constexpr const char* alias_name = "<itself>";

}  // namespace

VirtualFiles::VirtualFiles(Host* host) : host_(host) {
  files_[{base_header}] = {"opencl-c-base.h", base_header_text, base_header};
}

void VirtualFiles::give(const std::string& path, SourceFile file) {
  files_[{path}] = {std::move(file.shown), plain_text(file.text), path};
}

std::string VirtualFiles::alias_for(const std::string& name) {
  aliased_.push_back(name);
  return alias_folder(aliased_.size() - 1) + alias_name;
}

FileName VirtualFiles::name_of(llvm::StringRef path) const {
  for (std::size_t i = 0; i < aliased_.size(); ++i) {
    if (!path.consume_front(alias_folder(i))) continue;
    if (path == alias_name) return {aliased_[i]};
    return {std::filesystem::path(aliased_[i]).parent_path() / path.str()};
  }
  const bool is_built_in = path.consume_front(std::string(built_in_folder) + "/");
  if (!is_built_in) path.consume_front(std::string(job_folder) + "/");
  return {path.str(), is_built_in};
}

const SourceFile* VirtualFiles::find(const std::string& path) {
  const FileName name = name_of(path);
  const auto [entry, is_new] = files_.try_emplace(name);
  std::optional<SourceFile>& file = entry->second;
  if (is_new && host_ != nullptr && !path.starts_with(clang_folder)) {
    file = host_->read(name);
    if (file) file->text = plain_text(file->text);
  }
  return file ? &*file : nullptr;
}

std::string VirtualFiles::shown(llvm::StringRef path) const {
  const auto found = files_.find(name_of(path));
  return found != files_.end() && found->second ? found->second->shown : path.str();
}

llvm::ErrorOr<llvm::vfs::Status> VirtualFiles::status(const llvm::Twine& path) {
  // Clang opens a file to learn whether it exists, so whatever else it asks about is a folder.
  const auto found = files_.find(name_of(path.str()));
  const bool is_file = found != files_.end() && found->second;
  return status_of(path.str(), is_file ? &*found->second : nullptr);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> VirtualFiles::openFileForRead(
    const llvm::Twine& path) {
  const SourceFile* file = find(path.str());
  if (file == nullptr) return std::make_error_code(std::errc::no_such_file_or_directory);
  return std::make_unique<OpenFile>(path.str(), *file);
}

llvm::vfs::directory_iterator VirtualFiles::dir_begin(const llvm::Twine& /*path*/,
                                                      std::error_code& error) {
  error = std::make_error_code(std::errc::operation_not_supported);
  return {};
}

}  // namespace clyoke::compiler
