#include "job/buffer_kinds.h"

#include "base/signature.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

Content content_named(const std::string& type, std::string_view origin) {
  if (vector_type_named(type)) return Content::numbers;
  if (type == "struct") return Content::structs;
  if (type == "lines") return Content::lines;
  if (type == "bytes") return Content::bytes;
  if (type == "graph") return Content::graph;
  if (type == "float32" || type == "float64") {
    fail_at(origin, "unknown type '{}'; OpenCL has 'float' and 'double'", type);
  }
  Words valid = {"lines", "bytes", "struct", "graph"};
  valid.insert(valid.end(), scalar_names.begin(), scalar_names.end());
  fail_at(origin, "unknown type '{}'{}", type, suggestion(type, valid));
}

bool may_hold(Role role, Content content) {
  if (content == Content::numbers || role == Role::table) return true;
  if (content == Content::graph || role == Role::total) return false;
  return content != Content::lines || is_streamed(role);
}

}  // namespace

Content content_of(const BufferSpec& buffer, const std::string& type) {
  const Content content = content_named(type, buffer.origin);
  if (!may_hold(buffer.role, content)) {
    fail_at(buffer.origin, "the {} '{}' cannot have type '{}'", role_name(buffer.role), buffer.name,
            type);
  }
  const auto refuse = [&](bool is_misplaced, std::string_view key) {
    if (is_misplaced) {
      fail_at(buffer.origin, "'{}' has type '{}', which takes no '{}'", buffer.name, type, key);
    }
  };
  const bool has_rows = content != Content::lines && content != Content::graph;
  refuse(buffer.struct_size && content != Content::structs, "size");
  refuse(buffer.width && !has_rows, "width");
  refuse(!buffer.shape.empty() && !has_rows, "shape");
  refuse(!buffer.halo.empty() && !has_rows, "halo");
  refuse(buffer.default_list && !has_rows, "default");
  refuse(buffer.capacity && content != Content::lines, "capacity");
  refuse(!buffer.direction.empty() && content != Content::graph, "direction");
  refuse(!buffer.weights.empty() && content != Content::graph, "weights");
  refuse(!buffer.columns.empty() && content != Content::numbers, "columns");
  if (content == Content::structs && !buffer.struct_size) {
    fail_at(buffer.origin, "the struct '{}' needs a 'size' in bytes", buffer.name);
  }
  return content;
}

Content declared_content(const BufferSpec& buffer) {
  return has_placeholder(buffer.type) ? Content::numbers : content_of(buffer, buffer.type);
}

bool is_direction_expression(std::string_view direction) {
  return direction.find_first_of("?'\"") != std::string_view::npos;
}

Direction direction_named(const std::string& word, std::string_view origin) {
  return static_cast<Direction>(index_among({"in", "out", "both"}, word, "direction", origin));
}

std::vector<NamedSize> sizes_of(const BufferSpec& buffer, Content content) {
  const bool streamed = is_streamed(buffer.role);
  std::vector<NamedSize> sizes = {{buffer.name + "_count", streamed}};
  if (content == Content::graph) {
    sizes.push_back({buffer.name + "_edges"});
  } else if (content == Content::lines) {
    sizes.push_back({buffer.name + "_bytes", streamed});
    if (buffer.role != Role::output) sizes.push_back({buffer.name + "_longest", streamed});
  } else {
    sizes.push_back({buffer.name + "_width"});
    for (const std::string& name : buffer.axis_names) {
      if (!name.empty()) sizes.push_back({name});
    }
  }
  return sizes;
}

std::vector<NamedPart> parts_of(const BufferSpec& buffer, Content content) {
  const std::string& name = buffer.name;
  if (content == Content::graph) {
    return {{name + "_offsets", Part::offsets},
            {name + "_neighbors", Part::neighbors},
            {name + "_weights", Part::weights},
            {name + "_ids", Part::ids}};
  }
  std::vector<NamedPart> parts = {{name, Part::data}};
  if (content == Content::lines) parts.push_back({name + "_spans", Part::spans});
  if (picks_a_record(buffer)) parts.push_back({name + "_at", Part::at});
  return parts;
}

}  // namespace clyoke::job
