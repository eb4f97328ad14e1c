#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <vector>

#include "clyoke/stepping.h"
#include "compiler/analysis.h"
#include "job/job_file.h"
#include "job/plan.h"
#include "support.h"

namespace clyoke::job {

/// The job "demo". `toml` begins at line 2 of its job.toml.
inline std::shared_ptr<const Spec> job_from(const std::string& toml) {
  return std::make_shared<Spec>(
      parse_job_file("source = 'demo.cl'\n" + toml, Folder::on_disk(""), "job.toml", "demo"));
}

inline std::string text_in(const Scope& scope, const std::string& name) {
  const Value* value = scope.find(name);
  return value != nullptr ? to_text(*value) : "unset";
}

/// Reads a declaration such as "global const float* x", "local int* t" or "uint count". A type that
/// is not built in is a struct of 16 bytes.
inline ArgumentSignature argument_from(std::string text) {
  const auto take = [&](const std::string& word) {
    const std::size_t at = text.find(word);
    if (at != std::string::npos) text.erase(at, word.size());
    return at != std::string::npos;
  };
  ArgumentSignature argument;
  if (take("global ")) argument.passing = Passing::global_pointer;
  if (take("constant ")) argument.passing = Passing::constant_pointer;
  if (take("local ")) argument.passing = Passing::local_pointer;
  argument.is_const = take("const ");
  take("*");
  argument.type_name = text.substr(0, text.find(' '));
  argument.name = text.substr(text.find(' ') + 1);
  argument.type = vector_type_named(argument.type_name);
  if (argument.type_name != "void") argument.size = argument.type ? argument.type->size() : 16;
  return argument;
}

inline compiler::KernelInfo kernel_from(const std::vector<std::string>& arguments,
                                        const std::string& name = "k") {
  compiler::KernelInfo kernel{{.name = name, .largest_group = 1024}};
  for (const std::string& text : arguments) kernel.arguments.push_back(argument_from(text));
  return kernel;
}

inline Plan plan_for(std::shared_ptr<const Spec> spec, std::vector<std::string> files,
                     NamedValues values) {
  return make_plan(std::move(spec), {.files = std::move(files), .values = std::move(values)});
}

}  // namespace clyoke::job
