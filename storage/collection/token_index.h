// The token index, which maps a collection's producers' tokens to where they resume.
//
// In a B-tree, each random token would change a page of its own. So the index is a log-structured
// merge tree. An entry has 16 bytes: an 80-bit digest of a token, and its value or a tombstone. A
// transaction writes its entries as one sorted run, and a run that reaches half the size of the
// next older one is merged into that, a little with each transaction. Among ten million tokens, the
// chance that a new one has another's digest is below one in 10^17.
//
// A run is a sequence of blocks, each under a Key() of the run's slot and the top 32 bits of the
// block's last digest. A lookup tries the runs from the newest to the oldest, which is right at
// every stage of a merge.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "storage/collection/collection.h"
#include "storage/collection/work_limit.h"

namespace exampled::storage {

// What a producer's token stands for.
struct TokenValue {
  // The position after its record or marker.
  uint64_t resume_at = 0;
  bool marker = false;
};

// One collection's token index, within one transaction. The tokens in the collection's tail are not
// in it. Changes are stored only by Flush, and no two objects may have changes at once.
class TokenIndex {
 public:
  TokenIndex(Database& db, const Collection& collection)
      : db_(db), collection_(collection.id), salt_(collection.salt) {}

  StatusOr<std::optional<TokenValue>> Find(std::string_view token);
  Status Put(std::string_view token, TokenValue value);
  // Takes back a Put that has not been flushed.
  void CancelPut(std::string_view token);
  // Removes a token, which resumes at `resume_at`.
  Status Remove(std::string_view token, uint64_t resume_at);
  // Removes every token that resumes before this position, without a tombstone for each. Call
  // Remove for them afterwards, which then only counts them.
  Status RemoveAllBefore(uint64_t position);

  Status Flush();
  // Flushes if the changes have come to take a megabyte or so of memory.
  Status FlushIfLarge();

  // Format 1 kept tokens in a B-tree, where Find and Remove look too. This moves some of them into
  // the runs and flushes, or returns false if none are left.
  StatusOr<bool> MoveFormat1Tokens(WorkLimit work);

 private:
  // The top 64 bits of a digest, and the other 16.
  using Digest = std::pair<uint64_t, uint16_t>;
  struct Entry;
  // The token_runs table holds an array of these, oldest first.
  struct Run {
    uint64_t entries = 0;
    uint32_t slot = 0;
    // Nonzero once the run is being merged into the one before it.
    uint32_t merging = 0;
  };

  Status LoadRuns();
  Digest DigestOf(std::string_view token) const;
  int64_t BlockKey(const Run& run, uint64_t digest_top) const;
  StatusOr<std::optional<uint64_t>> FindIn(const Run& run, Digest digest);

  // Deletes the run's blocks from the one that would hold `from` to the one that would hold `to`,
  // but at most `limit` of them, and returns their entries.
  StatusOr<std::vector<Entry>> TakeBlocks(Run& run, uint64_t from, uint64_t to, int64_t limit);
  // Adds sorted entries to a run, and returns how many entries that has written.
  StatusOr<size_t> MergeInto(Run& run, const std::vector<Entry>& newer);
  // Returns the newest run that is due to be merged into the one before it, or null.
  Run* NextToMerge();
  Status MergeRuns(int64_t budget);
  Run NewRun() const;
  Status AddPending();

  Database& db_;
  int64_t collection_;
  uint32_t salt_;
  bool loaded_ = false;
  bool has_format_1_tokens_ = false;
  std::vector<Run> runs_;
  // The start of a key that no token's exceeds, so that tokens which count up need no lookup.
  std::string greatest_;
  // Entries that resume before this position are stale, and a merge drops them.
  uint64_t removed_before_ = 0;
  // How many have become stale since the oldest run was last rewritten for that, and since Flush.
  uint64_t stale_ = 0;
  uint64_t newly_stale_ = 0;
  absl::flat_hash_map<Digest, uint64_t> pending_;
};

}  // namespace exampled::storage
