#include "formats/tensor/tensor_parser.h"

#include <vector>

#include "formats/json/json_writer.h"
#include "formats/tensor/feature_finder.h"
#include "formats/tensor/schema_check.h"
#include "formats/tensor/tensor_column.h"

namespace exampled {

struct TensorParser::State {
  explicit State(Schema of) : schema(std::move(of)), finder(schema) {
    columns.reserve(schema.features.size());
    for (const SchemaFeature& feature : schema.features) {
      empty_bytes += columns.emplace_back(feature).empty_bytes();
    }
  }

  // Removes the partly added row, and returns the error for the column that did not fit.
  [[gnu::cold, gnu::noinline]] Status RollBackRow(size_t column, const FoundFeature& found) {
    for (size_t i = 0; i <= column; ++i) columns[i].Truncate(rows);
    return MisfitError(schema.features[column], found);
  }

  const Schema schema;
  FeatureFinder finder;
  std::vector<TensorColumn> columns;
  std::vector<TensorView> views;
  size_t rows = 0;
  size_t empty_bytes = 0;
  size_t row_bytes = 0;
};

TensorParser::TensorParser(Schema schema) : state_(std::make_unique<State>(std::move(schema))) {}
TensorParser::TensorParser(TensorParser&&) noexcept = default;
TensorParser& TensorParser::operator=(TensorParser&&) noexcept = default;
TensorParser::~TensorParser() = default;

[[gnu::flatten]] Status TensorParser::Add(std::string_view example) {
  State& state = *state_;
  const FoundFeature* found = state.finder.Find(example).data();
  size_t bytes = 0;
  for (TensorColumn& column : state.columns) {
    if (!column.Add(*found, bytes))
      return state.RollBackRow(&column - state.columns.data(), *found);
    ++found;
  }
  ++state.rows;
  state.row_bytes += bytes;
  return OkStatus();
}

size_t TensorParser::rows() const { return state_->rows; }
size_t TensorParser::bytes() const { return state_->empty_bytes + state_->row_bytes; }

std::span<const TensorView> TensorParser::tensors() {
  state_->views.clear();
  for (TensorColumn& column : state_->columns) column.View(state_->rows, state_->views);
  return state_->views;
}

void TensorParser::Clear() {
  for (TensorColumn& column : state_->columns) column.Truncate(0);
  state_->rows = 0;
  state_->row_bytes = 0;
}

void TensorParser::Shrink() { state_ = std::make_unique<State>(state_->schema); }

void AppendTensorsJson(std::string_view token, std::span<const TensorView> tensors,
                       std::string& to) {
  JsonWriter json(to);
  json.BeginObject().Key("token").Bytes(token).Key("tensors").BeginObject();
  for (const TensorView& tensor : tensors) {
    json.Key(tensor.name).BeginObject();
    json.Key("dtype").String(DTypeName(static_cast<int>(tensor.dtype))).Key("shape").BeginArray();
    for (const int64_t size : tensor.shape) json.Int(size);
    json.EndArray().Key("values").BeginArray();
    for (const float value : tensor.floats()) json.Float(value);
    for (const int64_t value : tensor.int64s()) json.Int(value);
    for (size_t i = 0; i + 1 < tensor.offsets.size(); ++i) json.Bytes(tensor.string(i));
    json.EndArray().EndObject();
  }
  json.EndObject().EndObject();
}

}  // namespace exampled
