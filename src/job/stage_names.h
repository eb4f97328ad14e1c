#pragma once

#include <map>
#include <optional>
#include <string>

#include "job/binding.h"
#include "job/messages.h"

namespace clyoke::job {

/// The numbers and buffers that the kernels of one stage may name, even before they have values.
class StageNames {
 public:
  struct Number {
    /// It stays the same from one launch to the next.
    bool is_fixed = true;
    /// It is the engine's, not the job's, and binds by name only to an integer.
    bool is_built_in = true;
    /// Why this stage cannot have it, or empty.
    std::string refusal;
  };

  StageNames(const Plan& plan, Stage stage, const Scope& scope);

  const Number* find_number(const std::string& name) const;
  std::optional<BufferPart> find_part(const std::string& name) const;
  Words number_names() const;
  Words part_names() const;

  /// Throws if the expression names what this stage does not have.
  void check(const Expression& expression) const;
  /// Whether it can be evaluated now, with the result that every launch would get.
  bool is_fixed(const Expression& expression) const;
  /// Whether it depends on the number of records in the chunk.
  bool follows_chunk(const Expression& expression) const;

 private:
  void add_built_ins();
  void add_buffer(std::size_t index);
  std::string refusal_as_number(const Buffer& buffer) const;
  std::string refusal_per_chunk(const std::string& name) const;

  const Plan& plan_;
  Stage stage_;
  const Scope& scope_;
  std::map<std::string, Number> numbers_;
  std::map<std::string, BufferPart> parts_;
  Words record_counts_;
};

}  // namespace clyoke::job
