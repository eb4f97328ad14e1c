#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/source.h"

namespace clyoke::compiler {

/// All the files that Clang sees. Some are given, and for any other the host is asked, once.
/// Folders of the job have made-up names, so nothing depends on where it lies.
class VirtualFiles : public llvm::vfs::FileSystem {
 public:
  static constexpr const char* job_folder = "/<job>";
  static constexpr const char* built_in_folder = "/<built-in>";
  static constexpr const char* clang_folder = "/<clang>";
  static constexpr const char* base_header = "/<clang>/opencl-c-base.h";

  /// Without a host there are only the given files.
  explicit VirtualFiles(Host* host = nullptr);

  void give(const std::string& path, SourceFile file);
  /// A path for the job's file `name` that can stand in an `#include`, whatever letters that has.
  std::string alias_for(const std::string& name);
  /// How messages call the file at `path`.
  std::string shown(llvm::StringRef path) const;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine& path, std::error_code& error) override;
  std::error_code setCurrentWorkingDirectory(const llvm::Twine& /*path*/) override { return {}; }
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return job_folder; }

 private:
  FileName name_of(llvm::StringRef path) const;
  const SourceFile* find(const std::string& path);

  Host* host_;
  std::vector<std::string> aliased_;
  std::map<FileName, std::optional<SourceFile>> files_;
};

}  // namespace clyoke::compiler
