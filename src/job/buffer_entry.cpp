#include <map>

#include "job/buffer_kinds.h"
#include "job/job_file.h"
#include "job/syntax.h"
#include "job/value.h"

namespace clyoke::job {
namespace {

Words keys_of(Role role) {
  switch (role) {
    case Role::input:
      return {"width", "halo", "columns"};
    case Role::output:
      return {"width", "capacity", "fill", "no_init", "columns", "optional", "squeeze"};
    case Role::total:
      return {"shape", "combine", "columns"};
    case Role::table:
      return {"width", "shape", "columns", "direction", "weights", "default"};
    case Role::scratch:
      return {"shape", "like", "fill", "no_init"};
    case Role::state:
      break;
  }
  return {"width", "shape", "like", "fill", "set", "save"};
}

Role read_role(const Setting& entry) {
  const Words common = {"role", "type", "size", "about"};
  Words of_any_role = common;
  std::map<std::string, Words> roles_that_take;
  for (std::size_t i = 0; i < role_names.size(); ++i) {
    for (const std::string& key : keys_of(static_cast<Role>(i))) {
      if (!contains(of_any_role, key)) of_any_role.push_back(key);
      roles_that_take[key].emplace_back(role_names[i]);
    }
  }
  entry.allow_only(of_any_role);

  const auto role = static_cast<Role>(
      entry.require("role").as_one_of(Words(role_names.begin(), role_names.end()), "role"));
  for (const Setting& child : entry.children) {
    if (!contains(common, child.key) && !contains(keys_of(role), child.key)) {
      fail_at(child.origin,
              "'{}' makes no sense for the {} '{}', which may have: {}; it is for the roles: {}",
              child.key, role_name(role), entry.key, listed(keys_of(role)),
              listed(roles_that_take[child.key]));
    }
  }
  return role;
}

Assignment read_assignment(const Setting& pair, std::size_t dimensions) {
  if (pair.items().size() != 2) {
    fail_at(pair.origin, "'set' is a list of pairs, such as [[0, 1.5]] or [[[row, column], 1.5]]");
  }
  Assignment assignment{{}, pair.children[1].as_expression()};
  assignment.index = transformed(pair.children[0].items(), &Setting::as_expression);
  const std::size_t given = assignment.index.size();
  if (given == 0 || (given != 1 && dimensions != 0 && given != dimensions)) {
    fail_at(pair.origin, "an index in 'set' needs one number, or one for each dimension");
  }
  return assignment;
}

std::string read_default_list(const Setting& list) {
  std::string text;
  for (const Setting& item : list.items()) {
    if (!parse_number(item.text)) {
      fail_at(item.origin, "a table's 'default' is a number or a list of numbers");
    }
    text += (text.empty() ? "" : ",") + item.text;
  }
  if (text.empty()) fail_at(list.origin, "a table's 'default' cannot be empty");
  return text;
}

bool is_whole_array(const BufferSpec& buffer) {
  const Content content = declared_content(buffer);
  return !is_streamed(buffer.role) && buffer.role != Role::total && content != Content::lines &&
         content != Content::graph;
}

/// Gives `buffer` the shape of the one that `like` names, and its type if it states none.
void copy_likeness(const Setting& like, const std::vector<BufferSpec>& earlier,
                   BufferSpec& buffer) {
  const BufferSpec* model = find_named(earlier, like.as_text());
  if (model == nullptr || !is_whole_array(*model)) {
    fail_at(like.origin, "'like' must name a state, table or scratch array above '{}'{}",
            buffer.name, model == nullptr ? nearest_spelling(like.text, names_of(earlier)) : "");
  }
  if (buffer.width || !buffer.shape.empty()) {
    fail_at(like.origin, "'{}' has 'like', so it takes no 'shape' or 'width'", buffer.name);
  }
  if (buffer.type.empty()) {
    buffer.type = model->type;
    buffer.struct_size = model->struct_size;
  }
  buffer.shape = model->shape;
  buffer.like = model->like;
  if (!model->shape.empty()) return;
  buffer.like = model->name;
  buffer.shape = {{model->name + "_count", like.origin}, {model->name + "_width", like.origin}};
}

}  // namespace

void name_axes(Spec& spec) {
  for (BufferSpec& buffer : spec.buffers) {
    for (std::size_t axis = 0; axis < 3 && is_whole_array(buffer); ++axis) {
      const std::string name = buffer.name + "_n" + "xyz"[axis];
      const bool is_taken = spec.find_parameter(name) || spec.find_buffer(name) ||
                            find_named(spec.tuning, name) || find_named(spec.derived, name);
      if (!is_taken) buffer.axis_names.at(axis) = name;
    }
  }
}

BufferSpec read_buffer(const Setting& entry, const std::vector<BufferSpec>& earlier) {
  BufferSpec buffer{.name = entry.key, .origin = entry.origin, .role = read_role(entry)};
  buffer.about = entry.text_of("about");
  const Setting* const like = entry.find("like");
  buffer.type = like != nullptr ? entry.text_of("type") : entry.require("type").as_text();
  buffer.struct_size = entry.expression_of("size");
  buffer.width = entry.expression_of("width");
  buffer.shape = entry.expressions_of("shape");
  buffer.halo = entry.expressions_of("halo");
  buffer.capacity = entry.expression_of("capacity");
  buffer.fill = entry.expression_of("fill");
  buffer.no_init = entry.flag_of("no_init");
  buffer.direction = entry.text_of("direction");
  buffer.weights = entry.text_of("weights");
  buffer.columns = entry.texts_of("columns");
  buffer.save = entry.flag_of("save");
  buffer.is_optional = entry.flag_of("optional");
  buffer.squeeze = entry.flag_of("squeeze");
  for (const Setting& pair : entry.items_of("set")) {
    buffer.set.push_back(read_assignment(pair, buffer.shape.size()));
  }
  if (like != nullptr) copy_likeness(*like, earlier, buffer);
  if (const Setting* list = entry.find("default")) buffer.default_list = read_default_list(*list);
  if (const Setting* combine = entry.find("combine")) {
    buffer.combine = static_cast<Combine>(
        combine->as_one_of({"sum", "min", "max", "argmin", "argmax"}, "way to combine"));
  }

  if (const Setting* halo = entry.find("halo"); halo != nullptr && buffer.halo.size() != 2) {
    fail_at(halo->origin, "'halo' is [records before, records after]");
  }
  for (const std::string& column : buffer.columns) {
    if (is_identifier(column) || buffer.role == Role::input || buffer.role == Role::table) continue;
    fail_at(entry.origin, "'{}' cannot name a column of results: use letters, digits and '_'",
            column);
  }
  if (buffer.width && !buffer.shape.empty()) {
    fail_at(entry.origin, "'{}' may have a 'shape' or a 'width', but not both", buffer.name);
  }
  if (buffer.fill && buffer.no_init) {
    fail_at(entry.origin, "'{}' may have a 'fill' or 'no_init', but not both", buffer.name);
  }
  const bool is_filled_whole = buffer.fill && buffer.role != Role::output;
  if (buffer.width && is_filled_whole) {
    fail_at(entry.origin, "'{}' has a 'fill', so it needs a 'shape' and no 'width'", buffer.name);
  }
  if (buffer.shape.empty() && (buffer.role == Role::scratch || is_filled_whole)) {
    buffer.shape.emplace_back("1", entry.origin);
  }
  declared_content(buffer);
  if (const std::string& word = buffer.direction;
      !word.empty() && !has_placeholder(word) && !is_direction_expression(word)) {
    direction_named(word, entry.require("direction").origin);
  }
  return buffer;
}

}  // namespace clyoke::job
