// A source is a producer's numbered sequence of batches. The numbers make appends idempotent and
// reveal a lost batch. protocol.proto states the rules.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/message_declarations.h"
#include "storage/collection/collection.h"

namespace exampled::storage {

// The batches of one source that one connection sends with rising sequence numbers. Each relies on
// those before it, so once one has failed, none of the rest may be stored.
struct Pipeline {
  static constexpr uint64_t kNone = UINT64_MAX;

  // Whether a batch in front of this one has failed.
  bool IsBrokenBefore(uint64_t sequence) const {
    return refused_at < sequence || failed_at < sequence;
  }

  // Connections are numbered in the order in which they were made.
  uint64_t connection = 0;
  // The first batch that the store refused. The write thread sets it at once, so that it also holds
  // for the rest of the same transaction.
  uint64_t refused_at = kNone;
  // The first batch that failed for any reason. Its owner sets it before telling the client.
  std::atomic<uint64_t> failed_at = kNone;
};

// The key that identifies a source. The strings must outlive whatever holds the key.
struct SourceKey {
  std::string_view collection;
  int64_t owner = 0;
  std::string_view name;
};

// A copy of one source, which lasts for one request. The caller saves its row().
class Source {
 public:
  // A source that is not stored yet is loaded with sequence number 0. `collection` is null if that
  // does not exist. `run` identifies this run of the daemon; see identity.h.
  static StatusOr<Source> Load(Database& db, const SourceKey& key, const Collection* collection,
                               uint64_t run, int64_t age);

  // Returns true for the next batch, false for a repeat, and an error for any other. `pipeline` is
  // null for a batch that came over no connection. A repeat from an older connection breaks it.
  StatusOr<bool> Admit(const wire::Source& batch, Pipeline* pipeline) const;
  // Records that a batch which Admit accepted has been stored. Here and below, `age` is the present
  // time by the AgeClock.
  void Advance(const wire::Source& batch, const Pipeline* pipeline,
               const wire::AppendCounts& counts, int64_t age);
  // Gives the source a new lease, which fences out its earlier writer.
  void Claim(int64_t age, wire::SourceClaimed& result);
  void CopyCounts(wire::AppendCounts& to) const;

  const SourceKey& key() const { return key_; }
  const SourceRow& row() const { return row_; }
  bool is_stored() const { return is_stored_; }

 private:
  SourceKey key_;
  SourceRow row_;
  bool is_stored_ = false;
};

// Deletes anonymous sources, and claimed ones that never stored a batch, once they have been idle
// for kAnonymousSourceDays.
Status DropIdleSources(Database& db, int64_t age);

// Invalidates the named sources of a collection that is being deleted. The collection must already
// have a row in the erasures table. The sources' rows stay until Store::PurgeStep. Anonymous
// sources are kept, so that a running producer can go on appending to a new collection of that
// name.
Status DropNamedSources(Database& db, std::string_view collection);

}  // namespace exampled::storage
