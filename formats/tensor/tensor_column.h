// The buffers in which TensorParser collects one feature's values for a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <exampled/tensor.h>

#include "formats/tensor/feature_finder.h"
#include "formats/tensor/schema.h"

namespace exampled {

// A growable array like std::vector, except that its spare capacity is never zeroed, and may be
// written before Resize makes it part of the array.
template <typename T>
class GrowableBuffer {
 public:
  // Returns where up to `count` more elements can be written. The result is never null.
  T* Reserve(size_t count) {
    if (size_ + count >= capacity_) [[unlikely]]
      Grow(size_ + count);
    return elements_.get() + size_;
  }
  void Append(T value) {
    *Reserve(1) = value;
    ++size_;
  }
  // Drops elements, or adds those that were written at Reserve().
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

// Decodes packed varints, and returns how many there were. `to` must have room for one more value
// than `run` has bytes.
inline size_t DecodeVarints(std::string_view run, int64_t* to) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t count = 0;
  uint64_t value = 0;
  uint64_t shift = 0;
  // This has no branch on a varint's end, which real lists of mixed sizes would often mispredict.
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

// One feature's values in a batch that is being built, with a row for each example.
class TensorColumn {
 public:
  // The feature must outlive the column.
  explicit TensorColumn(const SchemaFeature& feature);

  // Adds a row, and adds its size to `bytes`. Returns false if the feature does not fit the schema,
  // and the caller must then call Truncate.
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

  // Keeps only the first `rows` rows, all of which must have been added successfully.
  void Truncate(size_t rows);

  // Appends the column's dense tensor to `to`, or its sparse tensor's indices, values and shape.
  void View(size_t rows, std::vector<TensorView>& to);

  // These give a variable-length feature without its indices: all the values, with no shape or
  // name, and how many of them each row has.
  TensorView values() const;
  std::span<const uint32_t> row_lengths() const { return row_lengths_.elements(); }

  // Returns the size of the column's tensors when it has no rows.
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
        const size_t added = DecodeVarints(run, int64s_.Reserve(run.size() + 1));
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
      std::memcpy(floats_.Reserve(count), run.data(), count * sizeof(float));
      floats_.Resize(floats_.size() + count);
    }
    return count;
  }

  void AppendString(std::string_view value, size_t& bytes) {
    std::memcpy(text_.Reserve(value.size()), value.data(), value.size());
    text_.Resize(text_.size() + value.size());
    offsets_.Append(static_cast<int64_t>(text_.size()));
    bytes += value.size();
  }

  bool AppendDefault(size_t& bytes);

  FeatureKind kind_;
  bool fixed_;
  size_t length_;
  // The size of one value with its indices. A string counts its offset but not its text.
  size_t value_bytes_;
  // Only the buffers for the feature's kind are used.
  GrowableBuffer<float> floats_;
  GrowableBuffer<int64_t> int64s_;
  GrowableBuffer<char> text_;
  GrowableBuffer<int64_t> offsets_;
  GrowableBuffer<uint32_t> row_lengths_;

  const SchemaFeature* feature_;
  // View() fills these in.
  GrowableBuffer<int64_t> indices_;
  std::vector<int64_t> shapes_;
};

}  // namespace exampled
