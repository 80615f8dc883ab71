// One feature's values in a batch that is being built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <exampled/tensor.h>

#include "formats/feature_finder.h"
#include "formats/schema.h"

namespace exampled {

// A vector whose spare room can be written before it is claimed, and is never zeroed.
template <typename T>
class Growing {
 public:
  // Where up to `count` more elements can be written. Never null.
  T* Room(size_t count) {
    if (size_ + count >= capacity_) [[unlikely]]
      Grow(size_ + count);
    return elements_.get() + size_;
  }
  void Append(T value) {
    *Room(1) = value;
    ++size_;
  }
  // Drops elements, or claims some that were written into Room().
  void Resize(size_t size) { size_ = size; }

  size_t size() const { return size_; }
  std::span<const T> elements() const { return {elements_.get(), size_}; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(elements_.get()), size_ * sizeof(T)};
  }

 private:
  [[gnu::noinline]] void Grow(size_t needed) {
    capacity_ = needed + needed / 2 + 8;
    auto larger = std::make_unique_for_overwrite<T[]>(capacity_);
    if (size_ > 0) std::memcpy(larger.get(), elements_.get(), size_ * sizeof(T));
    elements_ = std::move(larger);
  }

  std::unique_ptr<T[]> elements_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Decodes a run of whole varints, and returns how many there were. It may write as many values as
// the run has bytes, and one more.
inline size_t DecodeVarints(std::string_view run, int64_t* to) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t count = 0;
  uint64_t value = 0;
  uint64_t shift = 0;
  // Real lists mix varints of several sizes, so a branch on a varint's end would often be wrong.
  const auto take = [&](uint64_t byte) {
    value |= (byte & 0x7f) << (shift & 63);
    to[count] = static_cast<int64_t>(value);
    const uint64_t unfinished = -(byte >> 7);
    count += unfinished + 1;
    value &= unfinished;
    shift = (shift + 7) & unfinished;
  };
  for (; run.size() >= 8; run.remove_prefix(8)) {
    const auto word = Load<uint64_t>(run.data());
    if (((word & kHighBits) | shift) == 0) {
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) to[count + i] = static_cast<uint8_t>(run[i]);
      count += 8;
    } else {
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) take(static_cast<uint8_t>(run[i]));
    }
  }
  for (const char byte : run) take(static_cast<uint8_t>(byte));
  return count;
}

class TensorColumn {
 public:
  // The feature must outlast the column.
  explicit TensorColumn(const SchemaFeature& feature);

  // Adds a row, and its tensors' growth to `bytes`. If the feature does not fit it returns false,
  // and the column must be truncated.
  bool Add(const FoundFeature& found, size_t& bytes) {
    size_t count = 0;
    if (found.kind == kind_) [[likely]] {
      count = AppendValues(found, bytes);
    } else if (found.kind != FeatureKind::kNone) {
      return false;
    } else if (fixed_) {
      return AppendDefault(bytes);
    }
    bytes += count * value_bytes_;
    if (fixed_) return count == length_;
    row_lengths_.Append(count);
    return true;
  }

  // Keeps the first rows, which must all have fitted.
  void Truncate(size_t rows);

  // Appends a dense tensor, or a sparse one's indices, values and shape.
  void View(size_t rows, std::vector<TensorView>& to);

  // What its tensors take with no rows.
  size_t empty_bytes() const {
    return offsets_.bytes().size() + (fixed_ ? 0 : 2 * sizeof(int64_t));
  }

 private:
  size_t AppendValues(const FoundFeature& found, size_t& bytes) {
    size_t count = 0;
    if (kind_ == FeatureKind::kFloat) {
      found.ForEachRun([&](std::string_view run) { count += AppendFloats(run); });
    } else if (kind_ == FeatureKind::kInt64) {
      found.ForEachRun([&](std::string_view run) {
        const size_t added = DecodeVarints(run, int64s_.Room(run.size() + 1));
        int64s_.Resize(int64s_.size() + added);
        count += added;
      });
    } else {
      found.ForEachRun([&](std::string_view value) {
        AppendString(value, bytes);
        ++count;
      });
    }
    return count;
  }

  size_t AppendFloats(std::string_view run) {
    const size_t count = run.size() / sizeof(float);
    if (count == 1) {
      floats_.Append(Load<float>(run.data()));
    } else {
      std::memcpy(floats_.Room(count), run.data(), count * sizeof(float));
      floats_.Resize(floats_.size() + count);
    }
    return count;
  }

  void AppendString(std::string_view value, size_t& bytes) {
    std::memcpy(text_.Room(value.size()), value.data(), value.size());
    text_.Resize(text_.size() + value.size());
    offsets_.Append(static_cast<int64_t>(text_.size()));
    bytes += value.size();
  }

  bool AppendDefault(size_t& bytes);

  FeatureKind kind_;
  bool fixed_;
  size_t length_;
  size_t value_bytes_;  // With its indices, and for a string its offset but not its text.
  // The values are in the one of these that fits the kind.
  Growing<float> floats_;
  Growing<int64_t> int64s_;
  Growing<char> text_;
  Growing<int64_t> offsets_;
  Growing<uint32_t> row_lengths_;

  const SchemaFeature* feature_;
  // Made by View().
  Growing<int64_t> indices_;
  std::vector<int64_t> shapes_;
};

}  // namespace exampled
