#include "storage/collection/token_index.h"

#include <xxhash.h>

#include <algorithm>
#include <iterator>

#include "base/bytes.h"
#include "storage/sqlite/format.h"

namespace exampled::storage {
namespace {

constexpr int kValueBits = 48;
constexpr uint64_t kTombstone = 0;
// Four blocks of this many entries fill a page.
constexpr size_t kBlockEntries = 126;
constexpr size_t kMaxPendingTokens = 24'000;
// For each entry that it adds, a flush may write this many to merge runs. An entry is written about
// once each time that its run doubles, so merging keeps up at any size.
constexpr int64_t kMergeWork = 24;
constexpr int64_t kBlocksAtOnce = 64;

uint64_t EncodeValue(TokenValue value) { return (value.resume_at << 1 | value.marker) + 1; }

std::optional<TokenValue> DecodeValue(uint64_t value, uint64_t removed_before) {
  if (value == kTombstone || (value - 1) >> 1 < removed_before) return std::nullopt;
  return TokenValue{(value - 1) >> 1, ((value - 1) & 1) != 0};
}

// Returns a key by which shorter tokens come first, so that numbers rise without padding too.
std::string OrderKey(std::string_view token) {
  constexpr size_t kComparedBytes = 200;
  std::string key{static_cast<char>(token.size() >> 8), static_cast<char>(token.size())};
  return key.append(token.substr(0, kComparedBytes));
}

template <typename T>
Status AppendArray(std::string_view bytes, std::vector<T>& to) {
  if (bytes.size() % sizeof(T) != 0) return DataLoss("the store is damaged: a row is cut short");
  for (size_t at = 0; at < bytes.size(); at += sizeof(T)) to.push_back(Load<T>(&bytes[at]));
  return OkStatus();
}

template <typename T>
std::string_view BytesOf(const T* array, size_t count) {
  return {reinterpret_cast<const char*>(array), count * sizeof(T)};
}

}  // namespace

struct TokenIndex::Entry {
  Digest digest() const { return {top, rest >> kValueBits}; }
  uint64_t value() const { return rest & ((uint64_t{1} << kValueBits) - 1); }

  uint64_t top;
  uint64_t rest;
};

Status TokenIndex::LoadRuns() {
  if (loaded_) return OkStatus();
  ASSIGN_OR_RETURN(has_format_1_tokens_,
                   db_.Number(0, "SELECT 1 FROM tokens WHERE collection = ? LIMIT 1", collection_));
  Rows row =
      db_.Query("SELECT runs, greatest, removed_before, stale FROM token_runs WHERE collection = ?",
                collection_);
  if (row.Next()) {
    RETURN_IF_ERROR(AppendArray(row.Bytes(0), runs_));
    greatest_ = row.Bytes(1);
    removed_before_ = row.Int(2);
    stale_ = row.Int(3);
  }
  loaded_ = row.status().ok();
  return row.status();
}

TokenIndex::Digest TokenIndex::DigestOf(std::string_view token) const {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(token.data(), token.size(), Mix64(salt_));
  return {hash.high64, static_cast<uint16_t>(hash.low64)};
}

int64_t TokenIndex::BlockKey(const Run& run, uint64_t digest_top) const {
  return Key(collection_, uint64_t{run.slot} << 32 | digest_top >> 32);
}

StatusOr<std::optional<uint64_t>> TokenIndex::FindIn(const Run& run, Digest digest) {
  Rows row = db_.Query("SELECT data FROM token_blocks WHERE id BETWEEN ? AND ?",
                       BlockKey(run, digest.first), BlockKey(run, UINT64_MAX));
  const std::string_view block = row.Next() ? row.Bytes(0) : "";
  RETURN_IF_ERROR(row.status());
  for (Range open{0, block.size() / sizeof(Entry)}; open.size() != 0;) {
    const uint64_t middle = open.begin + open.size() / 2;
    const auto entry = Load<Entry>(&block[middle * sizeof(Entry)]);
    if (entry.digest() == digest) return entry.value();
    open = entry.digest() < digest ? Range{middle + 1, open.end} : Range{open.begin, middle};
  }
  return std::nullopt;
}

StatusOr<std::optional<TokenValue>> TokenIndex::Find(std::string_view token) {
  RETURN_IF_ERROR(LoadRuns());
  if (OrderKey(token) <= greatest_) {
    const Digest digest = DigestOf(token);
    if (const auto found = pending_.find(digest); found != pending_.end())
      return DecodeValue(found->second, removed_before_);
    for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
      ASSIGN_OR_RETURN(const std::optional<uint64_t> value, FindIn(*run, digest));
      if (value) return DecodeValue(*value, removed_before_);
    }
  }
  if (!has_format_1_tokens_) return std::nullopt;
  const CheckedOverflow checked(db_);
  Rows row = db_.Query("SELECT resume_at, marker FROM tokens WHERE collection = ? AND token = ?",
                       collection_, token);
  if (row.Next()) return TokenValue{static_cast<uint64_t>(row.Int(0)), row.Int(1) != 0};
  RETURN_IF_ERROR(row.status());
  return std::nullopt;
}

Status TokenIndex::Put(std::string_view token, TokenValue value) {
  RETURN_IF_ERROR(LoadRuns());
  if (std::string key = OrderKey(token); key > greatest_) greatest_ = std::move(key);
  pending_[DigestOf(token)] = EncodeValue(value);
  return OkStatus();
}

void TokenIndex::CancelPut(std::string_view token) { pending_.erase(DigestOf(token)); }

Status TokenIndex::RemoveAllBefore(uint64_t position) {
  RETURN_IF_ERROR(LoadRuns());
  removed_before_ = std::max(removed_before_, position);
  return OkStatus();
}

Status TokenIndex::Remove(std::string_view token, uint64_t resume_at) {
  RETURN_IF_ERROR(LoadRuns());
  if (resume_at < removed_before_) {
    ++newly_stale_;
  } else {
    pending_[DigestOf(token)] = kTombstone;
  }
  if (!has_format_1_tokens_) return OkStatus();
  return db_.Run("DELETE FROM tokens WHERE collection = ? AND token = ?", collection_, token);
}

StatusOr<std::vector<TokenIndex::Entry>> TokenIndex::TakeBlocks(Run& run, uint64_t from,
                                                                uint64_t to, int64_t limit) {
  std::vector<Entry> entries;
  int64_t last = 0;
  {
    Rows row = db_.Query("SELECT id, data FROM token_blocks WHERE id BETWEEN ? AND ? LIMIT ?",
                         BlockKey(run, from), BlockKey(run, UINT64_MAX), limit);
    while (last < BlockKey(run, to) && row.Next()) {
      last = row.Int(0);
      RETURN_IF_ERROR(db_.FailOn(AppendArray(row.Bytes(1), entries)));
    }
    RETURN_IF_ERROR(row.status());
  }
  RETURN_IF_ERROR(
      db_.Run("DELETE FROM token_blocks WHERE id BETWEEN ? AND ?", BlockKey(run, from), last));
  run.entries -= std::min<uint64_t>(run.entries, entries.size());
  return entries;
}

StatusOr<size_t> TokenIndex::MergeInto(Run& run, const std::vector<Entry>& newer) {
  ASSIGN_OR_RETURN(const std::vector<Entry> older,
                   TakeBlocks(run, newer.front().top, newer.back().top, INT64_MAX));
  std::vector<Entry> merged;
  merged.reserve(newer.size() + older.size());
  // Of two entries with the same digest, this takes the newer.
  std::ranges::set_union(newer, older, std::back_inserter(merged), {}, &Entry::digest,
                         &Entry::digest);
  // A tombstone has to stay for as long as an older run may have its token.
  std::erase_if(merged, [&](const Entry& entry) {
    return entry.value() == kTombstone ? &run == runs_.data()
                                       : !DecodeValue(entry.value(), removed_before_);
  });
  for (size_t begin = 0, end = 0; begin < merged.size(); begin = end) {
    end = std::min(begin + kBlockEntries, merged.size());
    const int64_t key = BlockKey(run, merged[end - 1].top);
    while (end < merged.size() && BlockKey(run, merged[end].top) == key) ++end;
    RETURN_IF_ERROR(db_.Run("INSERT INTO token_blocks VALUES (?, ?)", key,
                            BytesOf(&merged[begin], end - begin)));
  }
  run.entries += merged.size();
  return newer.size() + older.size();
}

TokenIndex::Run* TokenIndex::NextToMerge() {
  for (size_t i = runs_.size(); i-- > 1;) {
    // A run takes part in one merge at a time.
    const Run& older = runs_[i - 1];
    if (runs_[i].merging != 0 || (older.merging == 0 && 2 * runs_[i].entries >= older.entries))
      return &runs_[i];
  }
  return nullptr;
}

Status TokenIndex::MergeRuns(int64_t budget) {
  for (Run* run = nullptr; budget > 0 && (run = NextToMerge()) != nullptr;) {
    run->merging = 1;
    const int64_t blocks =
        std::clamp<int64_t>(budget / (3 * int64_t{kBlockEntries}), 1, kBlocksAtOnce);
    ASSIGN_OR_RETURN(const std::vector<Entry> taken, TakeBlocks(*run, 0, UINT64_MAX, blocks));
    if (!taken.empty()) {
      ASSIGN_OR_RETURN(const size_t written, MergeInto(*(run - 1), taken));
      budget -= static_cast<int64_t>(written);
    }
    if (taken.empty() || run->entries == 0) runs_.erase(runs_.begin() + (run - runs_.data()));
  }
  return OkStatus();
}

TokenIndex::Run TokenIndex::NewRun() const {
  Run run;
  while (std::ranges::count(runs_, run.slot, &Run::slot) != 0) ++run.slot;
  return run;
}

Status TokenIndex::Flush() {
  const auto changes = static_cast<int64_t>(pending_.size() + newly_stale_);
  if (changes == 0) return OkStatus();
  if (!pending_.empty()) RETURN_IF_ERROR(AddPending());
  stale_ += std::exchange(newly_stale_, 0);
  uint64_t entries = 0;
  for (const Run& run : runs_) entries += run.entries;
  // Once half of the entries are stale, the oldest run is merged into an empty one to drop its own.
  if (2 * stale_ > entries && !runs_.empty() && (runs_.size() == 1 || runs_[1].merging == 0)) {
    runs_.insert(runs_.begin(), NewRun());
    stale_ = 0;
  }
  RETURN_IF_ERROR(MergeRuns(kMergeWork * changes));
  return db_.Run("INSERT OR REPLACE INTO token_runs VALUES (?, ?, ?, ?, ?)", collection_,
                 BytesOf(runs_.data(), runs_.size()), greatest_, removed_before_, stale_);
}

Status TokenIndex::AddPending() {
  std::vector<Entry> added;
  added.reserve(pending_.size());
  for (const auto& [digest, value] : std::exchange(pending_, {}))
    added.push_back({digest.first, uint64_t{digest.second} << kValueBits | value});
  std::ranges::sort(added, {}, &Entry::digest);

  // Entries that would be merged into the newest run at once go straight there.
  if (runs_.empty() || runs_.back().merging != 0 ||
      runs_.back().entries > std::max(2 * added.size(), 4 * kBlockEntries)) {
    runs_.push_back(NewRun());
  }
  return MergeInto(runs_.back(), added).status();
}

Status TokenIndex::FlushIfLarge() {
  return pending_.size() >= kMaxPendingTokens ? Flush() : OkStatus();
}

StatusOr<bool> TokenIndex::MoveFormat1Tokens(WorkLimit work) {
  constexpr int64_t kTokensAtOnce = 8192;
  constexpr int64_t kBytesAtOnce = 1 << 20;
  std::string last;
  {
    const CheckedOverflow checked(db_);
    Rows row = db_.Query("SELECT token, resume_at, marker FROM tokens WHERE collection = ? LIMIT ?",
                         collection_, work.Of(kTokensAtOnce));
    for (int64_t budget = work.Of(kBytesAtOnce); budget > 0 && row.Next();
         budget -= std::ssize(last)) {
      last = row.Bytes(0);
      RETURN_IF_ERROR(Put(last, {static_cast<uint64_t>(row.Int(1)), row.Int(2) != 0}));
    }
    RETURN_IF_ERROR(row.status());
  }
  if (last.empty()) return false;
  RETURN_IF_ERROR(
      db_.Run("DELETE FROM tokens WHERE collection = ? AND token <= ?", collection_, last));
  RETURN_IF_ERROR(Flush());
  return true;
}

}  // namespace exampled::storage
