#include "formats/tensor/list_column.h"

#include <algorithm>

namespace exampled {
namespace {

size_t ValueBytes(FeatureKind kind) {
  return kind == FeatureKind::kFloat ? sizeof(float) : sizeof(int64_t);
}

}  // namespace

uint64_t ListColumn::PaddedBytes() const {
  return feature_.fixed
             ? uint64_t{lengths_.size()} * longest_ * feature_.length() * ValueBytes(feature_.kind)
             : 0;
}

void ListColumn::Add(const FoundFeature& found, size_t& bytes) {
  // One long row lengthens all the others, and the result might not fit in 32 bits.
  constexpr uint64_t kFarTooMany = 1 << 30;
  const uint64_t padded_before = PaddedBytes();
  int64_t steps = 0;
  if (found.list) {
    found.list->ForEachStep([&](const FeatureView& step) {
      steps_.Add(FoundFeature::Of(step), bytes);
      // A sparse value has a third index, and each step has a length.
      if (!feature_.fixed) bytes += step.size() * sizeof(int64_t) + sizeof(uint32_t);
      ++steps;
    });
  }
  lengths_.push_back(steps);
  longest_ = std::max(longest_, steps);
  bytes = std::min(bytes + sizeof(int64_t) + PaddedBytes() - padded_before, kFarTooMany);
}

void ListColumn::Clear() {
  steps_.Truncate(0);
  lengths_.clear();
  longest_ = 0;
}

void ListColumn::View(std::vector<TensorView>& to) {
  rows_ = std::ssize(lengths_);
  offsets_or_indices_.clear();
  feature_.fixed ? ViewPadded(to) : ViewSparse(to);
  to.push_back(Int64Tensor(lengths_name_, {&rows_, 1}, lengths_));
}

void ListColumn::ViewPadded(std::vector<TensorView>& to) {
  shapes_ = {rows_, longest_};
  shapes_.insert(shapes_.end(), feature_.shape.begin(), feature_.shape.end());
  TensorView tensor = steps_.values();
  tensor.name = feature_.values_name;
  tensor.shape = shapes_;
  const size_t value_bytes = ValueBytes(feature_.kind);
  const size_t row_values = longest_ * feature_.length();
  padded_.clear();
  size_t first = 0;
  for (const int64_t steps : lengths_) {
    const size_t count = steps * feature_.length();
    if (tensor.dtype == DType::kString) {
      // Strings stay where they are, and the padding is made of empty ones.
      for (size_t i = 0; i < row_values; ++i)
        offsets_or_indices_.push_back(tensor.offsets[first + std::min(i, count)]);
    } else {
      const std::string_view row = tensor.data.substr(first * value_bytes, count * value_bytes);
      padded_.insert(padded_.end(), row.begin(), row.end());
      padded_.resize(padded_.size() + (row_values - count) * value_bytes);
    }
    first += count;
  }
  if (tensor.dtype == DType::kString) {
    offsets_or_indices_.push_back(tensor.offsets[first]);
    tensor.offsets = offsets_or_indices_;
  } else {
    tensor.data = {padded_.data(), padded_.size()};
  }
  to.push_back(tensor);
}

void ListColumn::ViewSparse(std::vector<TensorView>& to) {
  const uint32_t* step_length = steps_.row_lengths().data();
  int64_t widest = 0;
  for (int64_t row = 0; row < rows_; ++row) {
    for (int64_t step = 0; step < lengths_[row]; ++step, ++step_length) {
      widest = std::max<int64_t>(widest, *step_length);
      for (int64_t i = 0; i < *step_length; ++i)
        offsets_or_indices_.insert(offsets_or_indices_.end(), {row, step, i});
    }
  }
  // The three tensors' shapes are [count, 3], [count] and [3]. The last one's data follows.
  shapes_ = {std::ssize(offsets_or_indices_) / 3, 3, rows_, longest_, widest};
  const std::span<const int64_t> shapes = shapes_;
  TensorView values = steps_.values();
  values.name = feature_.values_name;
  values.shape = shapes.first(1);
  to.push_back(Int64Tensor(feature_.indices_name, shapes.first(2), offsets_or_indices_));
  to.push_back(values);
  to.push_back(Int64Tensor(feature_.shape_name, shapes.subspan(1, 1), shapes.subspan(2)));
}

}  // namespace exampled
