#include "compiler/helper/inspect.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <stdexcept>

#include "compiler/helper/cuda/program.h"
#include "compiler/helper/pipeline.h"

namespace clyoke::compiler {
namespace {

constexpr const char* usage = R"(clyoke starts this program itself. To see what it makes of a file:
  clyoke-compiler --flat FILE                 the text that is analysed
  clyoke-compiler --analyse FILE [KERNEL...]  each kernel's number of accesses, or its obstacle
  clyoke-compiler --clang-ir FILE             the IR as Clang gives it
  clyoke-compiler --dump-ir FILE KERNEL       the IR in normal form
  clyoke-compiler --print FILE KERNEL [JSON]  OpenCL C, rewritten as in
      {"shifted_dimension": 0, "windows": [0], "checked": [0, 1], "register_lanes": 16, "group": [64, 1, 1],
       "carries": [{"argument": 1, "is_signed": true}], "compute_capability": 90}
Each form may end in -IFOLDER. Run in the repository's root, it finds <clyoke/...>.
No driver's macros are defined.
)";

class DiskHost : public Host {
 public:
  std::optional<SourceFile> read(const FileName& name) override {
    const std::string path = (name.is_built_in ? "cl_kernels/include/" : "") + name.path;
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) return std::nullopt;
    return SourceFile{path, (*file)->getBuffer().str(),
                      std::filesystem::absolute(path).lexically_normal()};
  }
  Macros ask_driver(const std::vector<std::string>& /*names*/) override { return {}; }
};

Rewrite rewrite_from(const std::string& kernel, const std::string& json) {
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(json);
  if (!parsed) throw std::runtime_error(llvm::toString(parsed.takeError()));
  const llvm::json::Object* object = parsed->getAsObject();
  if (object == nullptr) throw std::runtime_error("a rewrite is a JSON object");
  const auto list = [&](const char* key) {
    const llvm::json::Array* array = object->getArray(key);
    return array != nullptr ? *array : llvm::json::Array();
  };
  const auto index = [](std::optional<std::int64_t> number) {
    return static_cast<std::uint32_t>(number.value());
  };
  Rewrite rewrite{kernel};
  if (const auto lanes = object->getInteger("register_lanes")) {
    rewrite.tasks = {index(lanes)};
    const llvm::json::Array group = list("group");
    if (group.size() == 3) {
      rewrite.tasks->group = {index(group[0].getAsInteger()), index(group[1].getAsInteger()),
                              index(group[2].getAsInteger())};
    }
  }
  rewrite.compute_capability = index(object->getInteger("compute_capability").value_or(0));
  if (const auto number = object->getInteger("shifted_dimension")) {
    rewrite.shifted_dimension = index(number);
  }
  for (const auto& item : list("windows")) rewrite.windows.push_back(index(item.getAsInteger()));
  for (const auto& item : list("checked")) rewrite.checked.push_back(index(item.getAsInteger()));
  for (const auto& item : list("carries")) {
    const llvm::json::Object* carry = item.getAsObject();
    if (carry == nullptr) throw std::runtime_error("a carry is a JSON object");
    rewrite.carries.push_back(
        {index(carry->getInteger("argument")), carry->getBoolean("is_signed").value_or(false)});
  }
  return rewrite;
}

void show_analysis(const Analysis& analysis) {
  llvm::outs() << analysis.errors;
  for (const KernelInfo& kernel : analysis.kernels) {
    const auto& footprint = kernel.footprint;
    llvm::outs() << kernel.name << ": "
                 << (footprint ? std::to_string(footprint->accesses.size()) + " accesses"
                               : kernel.obstacle)
                 << "\n";
  }
}

/// Returns false if the words are none of the forms in `usage`.
bool show(std::vector<std::string> words) {
  std::vector<std::string> folders;
  for (; !words.empty() && words.back().starts_with("-I"); words.pop_back()) {
    folders.push_back(std::filesystem::absolute(words.back().substr(2)));
  }
  if (words.size() < 2) return false;
  const std::string& mode = words[0];
  Source source{.files = {words[1]}, .extensions = {"cl_khr_fp64"}};
  source.language = language_of(words[1]);
  if (words.size() > 2) {
    source.kernels.emplace(words.begin() + 2,
                           mode == "--analyse" ? words.end() : words.begin() + 3);
  }
  source.include_folders = std::move(folders);
  DiskHost host;
  llvm::LLVMContext context;
  if (mode == "--flat") {
    llvm::outs() << flatten(source, host).text;
  } else if (mode == "--analyse") {
    show_analysis(analyse_source(source, host, [](const Analysis&) {}));
  } else if (mode == "--clang-ir" && source.language == Language::cuda) {
    llvm::outs() << *cuda::compile(flatten(source, host).text, context).module;
  } else if (mode == "--clang-ir") {
    const Translation program = translate(preprocess(source, host), context);
    if (!program.module) throw std::runtime_error(program.errors);
    llvm::outs() << *program.module;
  } else if (mode == "--dump-ir" && words.size() == 3) {
    llvm::outs() << *normal_form_of(flatten(source, host), words[2], context);
  } else if (mode == "--print" && words.size() >= 3) {
    const Rewrite rewrite = rewrite_from(words[2], words.size() > 3 ? words[3] : "{}");
    const RewrittenKernel printed = rewrite_source(flatten(source, host), rewrite);
    llvm::outs() << printed.text;
    if (printed.forms)
      llvm::outs() << "// Lanes: " << printed.forms->lanes << ". " << printed.forms->obstacle
                   << "\n";
  } else {
    return false;
  }
  return true;
}

}  // namespace

int inspect(const std::vector<std::string>& words) {
  try {
    if (show(words)) return 0;
    llvm::errs() << usage;
    return 2;
  } catch (const std::exception& error) {
    llvm::errs() << error.what() << "\n";
    return 1;
  }
}

}  // namespace clyoke::compiler
