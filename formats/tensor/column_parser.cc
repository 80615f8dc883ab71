#include "formats/tensor/column_parser.h"

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "base/text.h"
#include "formats/tensor/tensor_column.h"

namespace exampled {
namespace {

// The values of one key and kind in a batch.
class KindColumn {
 public:
  KindColumn(std::string_view key, FeatureKind kind, bool list)
      : feature_{.kind = kind == FeatureKind::kNone ? FeatureKind::kInt64 : kind, .list = list},
        values_(feature_) {
    const std::string stem = fmt::format("{}:{}{}:", key, KindName(kind), list ? "_list" : "");
    names_ = {stem + "rows", stem + "steps", stem + "lengths", stem + "values"};
  }
  KindColumn(const KindColumn&) = delete;

  void StartRow(size_t row) {
    rows_.Append(row);
    if (feature_.list) steps_.push_back(0);
  }

  // Adds the row's feature, or its next step.
  void Add(const FeatureView& view) {
    size_t as_sparse_tensor = 0;
    values_.Add(FoundFeature::Of(view), as_sparse_tensor);
    if (feature_.list) ++steps_.back();
  }

  size_t bytes() const {
    const TensorView values = values_.values();
    return (rows_.size() + steps_.size() + values_.row_lengths().size()) * sizeof(uint32_t) +
           values.data.size() + values.offsets.size_bytes();
  }

  void View(std::vector<TensorView>& to) {
    const std::span<const uint32_t> counts[] = {rows_.elements(), steps_, values_.row_lengths()};
    for (size_t i = 0; i < std::size(counts); ++i) {
      if (i == 1 && !feature_.list) continue;
      sizes_[i] = std::ssize(counts[i]);
      to.push_back(
          {.name = names_[i],
           .dtype = DTypeFor<uint32_t>(),
           .shape = {&sizes_[i], 1},
           .data = {reinterpret_cast<const char*>(counts[i].data()), counts[i].size_bytes()}});
    }
    TensorView& values = to.emplace_back(values_.values());
    sizes_[3] = values.dtype == DType::kString
                    ? std::ssize(values.offsets) - 1
                    : std::ssize(values.floats()) + std::ssize(values.int64s());
    values.name = names_[3];
    values.shape = {&sizes_[3], 1};
  }

 private:
  SchemaFeature feature_;
  TensorColumn values_;
  GrowableBuffer<uint32_t> rows_;
  std::vector<uint32_t> steps_;
  std::array<std::string, 4> names_;
  std::array<int64_t, 4> sizes_ = {};
};

// Returns the kind of a feature list's steps, or nothing if they have several.
std::optional<FeatureKind> KindOfSteps(const FeatureListView& list) {
  FeatureKind kind = FeatureKind::kNone;
  bool same = true;
  list.ForEachStep([&](const FeatureView& step) {
    if (kind == FeatureKind::kNone) kind = step.kind();
    same &= step.kind() == kind || step.kind() == FeatureKind::kNone;
  });
  return same ? std::optional(kind) : std::nullopt;
}

class ColumnParser : public BatchParser {
 public:
  Status Add(std::string_view example) override {
    const bool has_lists = HasFeatureLists(example);
    if (has_lists) RETURN_IF_ERROR(CheckLists(example));
    ForEachFeature(
        example, [&](std::string_view key, const FeatureView& view) { Note(key).feature = view; });
    if (has_lists) {
      ForEachFeatureList(example, [&](std::string_view key, const FeatureListView& list) {
        Note(key).list = list;
      });
    }
    for (Key* const key : in_example_) Store(*key);
    in_example_.clear();
    ++rows_;
    return OkStatus();
  }

  size_t rows() const override { return rows_; }
  size_t bytes() const override { return bytes_; }

  std::span<const TensorView> tensors() override {
    views_.clear();
    for (KindColumn& column : columns_) column.View(views_);
    return views_;
  }

  void Clear() override {
    by_text_.clear();
    keys_.clear();
    columns_.clear();
    rows_ = bytes_ = 0;
  }
  void Shrink() override { *this = {}; }

 private:
  // A key of the batch. What an example has under it is stored only at the example's end, since a
  // later entry with that key replaces it.
  struct Key {
    std::string text;
    std::optional<FeatureView> feature;
    std::optional<FeatureListView> list;
    // These are indexed by whether it is a list, and then by kind.
    KindColumn* columns[2][4] = {};
  };

  static Status CheckLists(std::string_view example) {
    Status status;
    ForEachFeatureList(example, [&](std::string_view key, const FeatureListView& list) {
      if (!KindOfSteps(list))
        status = InvalidArgument("has steps of several kinds in feature list {}", Quote(key));
    });
    return status;
  }

  Key& Note(std::string_view text) {
    auto found = by_text_.find(text);
    if (found == by_text_.end()) {
      Key& added = keys_.emplace_back(Key{.text = std::string(text)});
      found = by_text_.emplace(added.text, &added).first;
    }
    Key& key = *found->second;
    if (!key.feature && !key.list) in_example_.push_back(&key);
    return key;
  }

  template <typename Fill>
  void AddRow(Key& key, FeatureKind kind, bool list, Fill fill) {
    // This is for the column's objects, and for its tensors' descriptions and alignment.
    constexpr size_t kColumnBytes = 1024;
    KindColumn*& column = key.columns[list][static_cast<size_t>(kind)];
    if (column == nullptr) {
      column = &columns_.emplace_back(key.text, kind, list);
      bytes_ += kColumnBytes + 8 * key.text.size();
    }
    const size_t before = column->bytes();
    column->StartRow(rows_);
    fill(*column);
    bytes_ += column->bytes() - before;
  }

  void Store(Key& key) {
    if (const auto view = std::exchange(key.feature, std::nullopt))
      AddRow(key, view->kind(), false, [&](KindColumn& column) { column.Add(*view); });
    if (const auto list = std::exchange(key.list, std::nullopt)) {
      AddRow(key, KindOfSteps(*list).value_or(FeatureKind::kNone), true, [&](KindColumn& column) {
        list->ForEachStep([&](const FeatureView& step) { column.Add(step); });
      });
    }
  }

  // Deques keep the pointers to their elements valid.
  std::deque<Key> keys_;
  std::deque<KindColumn> columns_;
  absl::flat_hash_map<std::string_view, Key*> by_text_;
  std::vector<Key*> in_example_;
  std::vector<TensorView> views_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<BatchParser> MakeColumnParser() { return std::make_unique<ColumnParser>(); }

}  // namespace exampled
