#include "formats/table/json_flattener.h"

#include <algorithm>
#include <map>

#include "formats/json/feature_json.h"

namespace exampled {
namespace {

// Gaps and repeated names can make a row far larger than its text.
constexpr size_t kMaxRowWork = 8 << 20;

bool IsGap(const JsonValue* value) { return value == nullptr || value->is_null(); }

// Returns the list that the value is or wraps, as {"float":[...]} does, or else null.
const JsonValue* ListIn(const JsonValue* value) {
  if (value == nullptr || value->is_array()) return value;
  return WrappedKind(*value) == FeatureKind::kNone ? nullptr : &value->items().front();
}

bool IsObjectOfMembers(const JsonValue* value) {
  return value != nullptr && IsNestedObject(*value);
}

Status TooLargeRow() { return InvalidArgument("has far more values than an example can hold"); }

}  // namespace

void JsonFlattener::StartRow() {
  row_.Clear();
  decoded_.clear();
  work_ = 0;
}

Status JsonFlattener::Add(const std::string& name, const JsonValue& value) {
  return AddLevel(name, {&value}, {}, 0);
}

Status JsonFlattener::FinishRow() {
  std::vector<const Column*> columns;
  columns.reserve(row_.fields.size());
  for (const Field& field : row_.fields) columns.push_back(field.column);
  std::ranges::sort(columns);
  const auto twice = std::ranges::adjacent_find(columns);
  return twice == columns.end() ? OkStatus()
                                : InvalidArgument("has {} twice", Quote((*twice)->name()));
}

Status JsonFlattener::AddLevel(const std::string& name, const Level& level, const Field& field,
                               int depth) {
  if ((work_ += level.size() + name.size() + field.ragged_steps.size()) > kMaxRowWork)
    return TooLargeRow();
  const auto gaps = std::ranges::count_if(level, IsGap);
  const auto lists = std::ranges::count_if(level, ListIn);
  const auto objects = std::ranges::count_if(level, IsObjectOfMembers);
  if (lists == 0 && objects == 0) return AddCells(name, level, field);
  if (std::max(lists, objects) + gaps != std::ssize(level))
    return InvalidArgument("mixes lists, objects and single values in a list of column {}",
                           Quote(name));
  return lists != 0 ? AddLists(name, level, field, depth) : AddObjects(name, level, field, depth);
}

Status JsonFlattener::AddLists(const std::string& name, const Level& level, Field field,
                               int depth) {
  Level inner;
  std::vector<size_t> sizes;
  for (const JsonValue* const value : level) {
    const JsonValue* const list = ListIn(value);
    sizes.push_back(list == nullptr ? 0 : list->size());
    for (size_t i = 0; i < sizes.back(); ++i) inner.push_back(&list->items()[i]);
  }
  const bool rectangular = std::ranges::count(sizes, sizes[0]) == std::ssize(sizes);
  if (depth == 0) {
    field.steps = sizes[0];
  } else if (rectangular) {
    if (depth == 1) field.shape = {static_cast<int64_t>(field.steps.value_or(0))};
    field.shape.push_back(static_cast<int64_t>(sizes[0]));
    for (size_t& step : field.ragged_steps) step *= sizes[0];
  } else if (depth == 1) {
    field.ragged_steps = std::move(sizes);
  } else {
    return InvalidArgument(
        "has lists of different lengths, three deep, in column {}; no feature has that form",
        Quote(name));
  }
  return AddLevel(name, inner, field, depth + 1);
}

Status JsonFlattener::AddObjects(const std::string& name, const Level& level, const Field& field,
                                 int depth) {
  std::map<std::string_view, size_t> places;
  std::vector<std::pair<std::string_view, Level>> members;
  for (size_t i = 0; i < level.size(); ++i) {
    if (IsGap(level[i])) continue;
    for (const JsonValue& member : level[i]->items()) {
      const auto [place, is_new] = places.try_emplace(member.key(), members.size());
      if (is_new && (work_ += level.size() * sizeof(void*)) > kMaxRowWork) return TooLargeRow();
      if (is_new) members.emplace_back(member.key(), Level(level.size()));
      if (std::exchange(members[place->second].second[i], &member) != nullptr)
        return InvalidArgument("has {} twice", Quote(name + '/' + member.key()));
    }
  }
  for (const auto& [key, values] : members)
    RETURN_IF_ERROR(AddLevel(fmt::format("{}/{}", name, key), values, field, depth));
  return OkStatus();
}

Status JsonFlattener::AddCells(const std::string& name, const Level& level, Field field) {
  ASSIGN_OR_RETURN(field.column, columns_.Find(name));
  field.begin = row_.cells.size();
  for (const JsonValue* const value : level) {
    Cell& cell = row_.cells.emplace_back();
    if (IsGap(value)) continue;
    cell = {value->text(), value->is_string() ? Cell::Form::kString : Cell::Form::kBare};
    if (!value->is_object()) continue;
    StatusOr<std::string> bytes = BytesFromJson(*value);
    if (!bytes.ok())
      return InvalidArgument("{} in column {}", Message(bytes.status()), Quote(name));
    cell = {decoded_.emplace_back(*std::move(bytes)), Cell::Form::kBinary};
  }
  field.end = row_.cells.size();
  row_.fields.push_back(std::move(field));
  return OkStatus();
}

}  // namespace exampled
