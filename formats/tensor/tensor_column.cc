#include "formats/tensor/tensor_column.h"

#include <algorithm>
#include <numeric>

namespace exampled {

TensorColumn::TensorColumn(const SchemaFeature& feature)
    : kind_(feature.kind),
      fixed_(feature.fixed),
      length_(feature.length()),
      value_bytes_((kind_ == FeatureKind::kFloat ? sizeof(float) : sizeof(int64_t)) +
                   (fixed_ ? 0 : 2 * sizeof(int64_t))),
      feature_(&feature) {
  if (kind_ == FeatureKind::kBytes) offsets_.Append(0);
}

bool TensorColumn::AppendDefault(size_t& bytes) {
  if (!feature_->default_value) return false;
  const TensorValues& values = *feature_->default_value;
  const size_t step = values.size() == 1 ? 0 : 1;
  for (size_t i = 0; i < length_; ++i) {
    if (kind_ == FeatureKind::kFloat) floats_.Append(values.floats[i * step]);
    if (kind_ == FeatureKind::kInt64) int64s_.Append(values.int64s[i * step]);
    if (kind_ == FeatureKind::kBytes) AppendString(values.strings[i * step], bytes);
  }
  bytes += length_ * value_bytes_;
  return true;
}

void TensorColumn::Truncate(size_t rows) {
  size_t count = rows * length_;
  if (!fixed_) {
    const size_t all = floats_.size() + int64s_.size() + std::max<size_t>(offsets_.size(), 1) - 1;
    const std::span<const uint32_t> dropped = row_lengths_.elements().subspan(rows);
    count = all - std::accumulate(dropped.begin(), dropped.end(), size_t{0});
    row_lengths_.Resize(rows);
  }
  if (kind_ == FeatureKind::kFloat) floats_.Resize(count);
  if (kind_ == FeatureKind::kInt64) int64s_.Resize(count);
  if (kind_ == FeatureKind::kBytes) {
    offsets_.Resize(count + 1);
    text_.Resize(offsets_.elements().back());
  }
}

TensorView TensorColumn::values() const {
  return {.dtype = DTypeOf(kind_),
          .data = kind_ == FeatureKind::kFloat   ? floats_.bytes()
                  : kind_ == FeatureKind::kInt64 ? int64s_.bytes()
                                                 : text_.bytes(),
          .offsets = offsets_.elements()};
}

void TensorColumn::View(size_t rows, std::vector<TensorView>& to) {
  TensorView values = this->values();
  values.name = feature_->values_name;
  if (fixed_) {
    shapes_.assign(1, static_cast<int64_t>(rows));
    shapes_.insert(shapes_.end(), feature_->shape.begin(), feature_->shape.end());
    values.shape = shapes_;
    to.push_back(values);
    return;
  }

  const std::span<const uint32_t> lengths = row_lengths_.elements();
  const int64_t count = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  // Always writing a few index pairs saves short rows a branch on their length. The next row
  // overwrites those that are past this row's end.
  constexpr int64_t kPairsAtOnce = 4;
  indices_.Resize(0);
  int64_t* row_start = indices_.Reserve(2 * (count + kPairsAtOnce));
  int64_t row = 0;
  int64_t longest = 0;
  for (const int64_t length : lengths) {
    for (int64_t first = 0; first == 0 || first < length; first += kPairsAtOnce) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kPairsAtOnce; ++i) {
        row_start[2 * (first + i)] = row;
        row_start[2 * (first + i) + 1] = first + i;
      }
    }
    row_start += 2 * length;
    longest = std::max(longest, length);
    ++row;
  }
  indices_.Resize(2 * count);

  // The three tensors' shapes are [count, 2], [count] and [2]. The last one's data follows.
  shapes_ = {count, 2, row, longest};
  const std::span<const int64_t> shapes = shapes_;
  values.shape = shapes.first(1);
  to.push_back(Int64Tensor(feature_->indices_name, shapes.first(2), indices_.elements()));
  to.push_back(values);
  to.push_back(Int64Tensor(feature_->shape_name, shapes.subspan(1, 1), shapes.subspan(2)));
}

}  // namespace exampled
