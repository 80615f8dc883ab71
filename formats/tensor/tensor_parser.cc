#include "formats/tensor/tensor_parser.h"

#include <vector>

#include "formats/json/json_writer.h"
#include "formats/tensor/feature_finder.h"
#include "formats/tensor/list_column.h"
#include "formats/tensor/schema_check.h"

namespace exampled {

struct TensorParser::State {
  State(Schema of, bool typed) : schema(std::move(of)), typed_arrays(typed), finder(schema) {
    columns.reserve(schema.features.size());
    for (const SchemaFeature& feature : schema.features) {
      empty_bytes += columns.emplace_back(feature).empty_bytes();
      lists.push_back(feature.list ? std::make_unique<ListColumn>(feature) : nullptr);
      columns_check_all &= !feature.list && !feature.array;
    }
  }

  // Removes the partly added row, and returns the error for the column that did not fit.
  [[gnu::cold, gnu::noinline]] Status RollBackRow(size_t column,
                                                  std::span<const FoundFeature> found) {
    for (size_t i = 0; i <= column; ++i) columns[i].Truncate(rows);
    return CheckFit(schema, found);
  }

  // Adds a row with arrays or feature lists, which TensorColumn does not check.
  [[gnu::noinline]] Status CheckAndAdd(std::span<const FoundFeature> found) {
    RETURN_IF_ERROR(CheckFit(schema, found));
    for (size_t i = 0; i < found.size(); ++i) {
      if (lists[i]) {
        lists[i]->Add(found[i], row_bytes);
      } else {
        columns[i].Add(found[i], row_bytes);
      }
    }
    ++rows;
    return OkStatus();
  }

  // Gives the tensor of an array's strings, which lie end to end, its dtype and shape.
  void Retype(const ArrayType& array, TensorView& tensor) {
    std::vector<int64_t>& shape = array_shapes.emplace_back(1, static_cast<int64_t>(rows));
    shape.insert(shape.end(), array.shape.begin(), array.shape.end());
    tensor = {.name = tensor.name,
              .dtype = static_cast<DType>(array.dtype),
              .shape = shape,
              .data = tensor.data};
  }

  const Schema schema;
  const bool typed_arrays;
  FeatureFinder finder;
  // Both have an entry for each feature. A feature list uses only the second.
  std::vector<TensorColumn> columns;
  std::vector<std::unique_ptr<ListColumn>> lists;
  bool columns_check_all = true;
  std::vector<TensorView> views;
  std::vector<std::vector<int64_t>> array_shapes;
  size_t rows = 0;
  size_t empty_bytes = 0;
  size_t row_bytes = 0;
};

TensorParser::TensorParser(Schema schema, bool typed_arrays)
    : state_(std::make_unique<State>(std::move(schema), typed_arrays)) {}
TensorParser::TensorParser(TensorParser&&) noexcept = default;
TensorParser& TensorParser::operator=(TensorParser&&) noexcept = default;
TensorParser::~TensorParser() = default;

[[gnu::flatten]] Status TensorParser::Add(std::string_view example) {
  State& state = *state_;
  const std::span<const FoundFeature> all = state.finder.Find(example);
  if (!state.columns_check_all || state.finder.found_lists()) return state.CheckAndAdd(all);
  const FoundFeature* found = all.data();
  size_t bytes = 0;
  for (TensorColumn& column : state.columns) {
    if (!column.Add(*found, bytes)) return state.RollBackRow(&column - state.columns.data(), all);
    ++found;
  }
  ++state.rows;
  state.row_bytes += bytes;
  return OkStatus();
}

size_t TensorParser::rows() const { return state_->rows; }
size_t TensorParser::bytes() const { return state_->empty_bytes + state_->row_bytes; }

std::span<const TensorView> TensorParser::tensors() {
  State& state = *state_;
  state.views.clear();
  state.array_shapes.clear();
  for (size_t i = 0; i < state.columns.size(); ++i) {
    state.lists[i] ? state.lists[i]->View(state.views)
                   : state.columns[i].View(state.rows, state.views);
    const std::optional<ArrayType>& array = state.schema.features[i].array;
    if (array && state.typed_arrays) state.Retype(*array, state.views.back());
  }
  return state.views;
}

void TensorParser::Clear() {
  for (TensorColumn& column : state_->columns) column.Truncate(0);
  for (const auto& list : state_->lists) {
    if (list) list->Clear();
  }
  state_->rows = 0;
  state_->row_bytes = 0;
}

void TensorParser::Truncate(size_t rows, size_t bytes) {
  for (TensorColumn& column : state_->columns) column.Truncate(rows);
  state_->rows = rows;
  state_->row_bytes = bytes - state_->empty_bytes;
}

void TensorParser::Shrink() {
  state_ = std::make_unique<State>(state_->schema, state_->typed_arrays);
}

void AppendTensorsJson(std::string_view token, std::span<const TensorView> tensors,
                       std::string& to) {
  JsonWriter json(to);
  json.BeginObject().Key("token").Bytes(token).Key("tensors").BeginObject();
  for (const TensorView& tensor : tensors) {
    json.Key(tensor.name).BeginObject();
    json.Key("dtype").String(DTypeName(static_cast<int>(tensor.dtype))).Key("shape").BeginArray();
    for (const int64_t size : tensor.shape) json.Int(size);
    json.EndArray().Key("values").BeginArray();
    WriteElements(static_cast<int>(tensor.dtype), tensor.data, json);
    for (size_t i = 0; i + 1 < tensor.offsets.size(); ++i) json.Bytes(tensor.string(i));
    json.EndArray().EndObject();
  }
  json.EndObject().EndObject();
}

}  // namespace exampled
