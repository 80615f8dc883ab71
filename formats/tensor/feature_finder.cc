#include "formats/tensor/feature_finder.h"

#include <algorithm>
#include <deque>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "formats/example/example.h"

namespace exampled {
namespace {

// Keys outside the schema are remembered too, so that the keys after them can be predicted.
constexpr size_t kMaxOtherKeys = 1024;
constexpr size_t kLongestOtherKey = 128;

template <typename Word>
bool SameEnds(const char* a, const char* b, size_t size) {
  const size_t last = size - sizeof(Word);
  return ((Load<Word>(a) ^ Load<Word>(b)) | (Load<Word>(a + last) ^ Load<Word>(b + last))) == 0;
}

// Keys are short, and a call to memcmp would cost more than the comparison.
bool SameKey(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 16 || size < 2) return a == b;
  if (size >= 8) return SameEnds<uint64_t>(a.data(), b.data(), size);
  if (size >= 4) return SameEnds<uint32_t>(a.data(), b.data(), size);
  return SameEnds<uint16_t>(a.data(), b.data(), size);
}

// Returns whether a list, which must be under 128 bytes, has just one length-delimited field.
bool IsOneRun(std::string_view list) {
  return list.size() >= 2 && Load<uint16_t>(list.data()) == (Tag(1) | (list.size() - 2) << 8);
}

// A feature key that the finder has seen, or that is in the schema.
struct Key {
  std::string text;
  Key* next = nullptr;            // The key that followed this one last time.
  FoundFeature* found = nullptr;  // This is null for a key that is not in the schema.
  bool fixed = false;
};

}  // namespace

struct FeatureFinder::State {
  Key& Remember(std::string_view text) {
    Key& key = keys.emplace_back(Key{.text = std::string(text), .next = &other});
    by_text.emplace(key.text, &key);
    return key;
  }

  [[gnu::noinline]] Key* LookUp(std::string_view text) {
    if (const auto known = by_text.find(text); known != by_text.end()) return known->second;
    const bool room = keys.size() < found.size() + kMaxOtherKeys && text.size() <= kLongestOtherKey;
    return room ? &Remember(text) : &other;
  }

  Key* After(Key* previous, std::string_view text) {
    if (!SameKey(previous->next->text, text)) [[unlikely]]
      previous->next = LookUp(text);
    return previous->next;
  }

  [[gnu::noinline]] Key* TakeAnyEntry(Key* previous, std::string_view entry) {
    std::string_view text;
    const FeatureView view = FeatureView::OfEntry(entry, text);
    Key* const key = After(previous, text);
    if (key->found != nullptr && (view.kind() != FeatureKind::kNone || !key->fixed)) {
      *key->found = FoundFeature::Of(view);
    }
    return key;
  }

  std::vector<FoundFeature> found;
  std::deque<Key> keys;
  absl::flat_hash_map<std::string_view, Key*> by_text;
  // Stands for every key that is not remembered. Its text is not UTF-8, so it is no example's key.
  Key other = {.text = "\xff", .next = &other};
  Key start = {.next = &other};
};

size_t FoundFeature::size() const {
  if (!is_one_run) return view.size();
  if (kind == FeatureKind::kBytes) return 1;
  if (kind == FeatureKind::kFloat) return run.size() / sizeof(float);
  return std::count_if(run.begin(), run.end(), [](int8_t byte) { return byte >= 0; });
}

FeatureFinder::FeatureFinder(const Schema& schema) : state_(std::make_unique<State>()) {
  state_->found.resize(schema.features.size());
  for (size_t i = 0; i < schema.features.size(); ++i) {
    Key& key = state_->Remember(schema.features[i].key);
    key.found = &state_->found[i];
    key.fixed = schema.features[i].fixed;
  }
}

FeatureFinder::FeatureFinder(FeatureFinder&&) noexcept = default;
FeatureFinder& FeatureFinder::operator=(FeatureFinder&&) noexcept = default;
FeatureFinder::~FeatureFinder() = default;

[[gnu::flatten]] std::span<const FoundFeature> FeatureFinder::Find(std::string_view example) {
  State& state = *state_;
  for (FoundFeature& found : state.found) found.kind = FeatureKind::kNone;
  Key* key = &state.start;
  ForEachMapEntry(example, 1, [&](std::string_view entry) {
    ShortEntry usual;
    if (!usual.Parse(entry) || !IsOneRun(usual.list)) {
      key = state.TakeAnyEntry(key, entry);
      return;
    }
    key = state.After(key, usual.key);
    if (FoundFeature* const found = key->found) {
      found->kind = usual.kind;
      found->is_one_run = true;
      found->run = {usual.list.data() + 2, usual.list.size() - 2};
    }
  });
  if (found_lists_ || HasFeatureLists(example)) [[unlikely]]
    FindLists(example);
  return state.found;
}

[[gnu::noinline]] void FeatureFinder::FindLists(std::string_view example) {
  for (FoundFeature& found : state_->found) found.list.reset();
  found_lists_ = false;
  if (!HasFeatureLists(example)) return;
  ForEachFeatureList(example, [&](std::string_view key, const FeatureListView& list) {
    if (FoundFeature* const found = state_->LookUp(key)->found) {
      found->list = list;
      found_lists_ = true;
    }
  });
}

}  // namespace exampled
