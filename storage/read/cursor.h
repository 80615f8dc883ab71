// A cursor's rules: what a new reader gets, who is fenced out, and what a commit moves.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "exampled/proto/cursor.pb.h"
#include "storage/collection/collection.h"
#include "storage/read/planner.h"
#include "storage/read/scan.h"
#include "storage/read/tokens.h"

namespace exampled::storage {

// A copy in memory. Nothing here writes to the database; cursor_table.h does.
class Cursor {
 public:
  // A new cursor has id 0 and an empty `saved`.
  Cursor(int64_t id, std::string name, stored::Cursor saved);

  int64_t id() const { return id_; }
  const std::string& name() const { return name_; }
  const stored::Cursor& saved() const { return saved_; }

  // Gives one shard to a new reader. Opens the next range or deals anew where that is due.
  StatusOr<Scan> Open(Database& db, const Collection& collection, const wire::Selection& selection,
                      int64_t now);

  // The scan of a reader that still holds its shard, from one of its tokens.
  StatusOr<Scan> Resume(const Collection& collection, const ResolvedToken& token) const;

  // ABORTED if the reader that the place came from has been fenced out.
  Status CheckLease(const ResumePoint& point) const;

  Status Commit(const Collection& collection, const ResolvedToken& token, int64_t now);

  // Whether this is the end token of a reader whose range has since made way for the next.
  bool Finished(const ResumePoint& point) const;

  void NoteState() { saved_.set_has_state(true); }
  // Notes that its state is gone, and fences out every reader.
  void DropStateAndFence();

  // See CursorInfo.behind.
  int64_t Behind(const Collection& collection) const;

 private:
  // Whether it reads range by range, or in arrival order through one range that grows.
  bool fixed() const;
  bool AllEnded() const;
  ShardAssignment assignment() const;
  uint64_t end_index() const { return Order::Of(spec_)->indexes().end; }
  Scan ScanAt(const Collection& collection, const ResumePoint& point) const;

  Status CheckOptions(const wire::Selection& selection) const;
  Status CheckGeneration(const ResumePoint& point) const;
  Status CheckReach(const Collection& collection, const ResolvedToken& token) const;

  // What a new reader does to the cursor before it takes its shard over.
  enum class Opening {
    kCreate,     // The cursor is new.
    kNextRange,  // Its fixed range is over.
    kReshard,    // The reader has another number of shards.
    kContinue,
  };
  // The point that the selection's `after` rewinds to, if it does.
  StatusOr<std::optional<ResumePoint>> RewindPoint(Database& db, const Collection& collection,
                                                   const wire::Selection& selection) const;
  StatusOr<Opening> ChooseOpening(Database& db, const Collection& collection, uint32_t shards,
                                  bool rewinds) const;
  // For a cursor whose range grows: moves `point` past what is too old or has expired, and extends
  // the range over new records if `may_grow`.
  Status CatchUp(const Planner& planner, bool may_grow, ResumePoint& point);

  void SetRange(Range range);
  Status Create(const Planner& planner, const wire::Selection& selection, Shard shard);
  Status OpenNextRange(const Planner& planner, const Collection& collection, uint32_t shards);
  void StartRange(Range range, uint64_t first_index, uint32_t shards);
  void StartGeneration(const ShardAssignment& assignment, uint32_t shards);
  Status Reshard(uint32_t shards);

  int64_t id_;
  std::string name_;
  stored::Cursor saved_;
  // The decoded `saved_.spec()`.
  ReadSpec spec_;
};

}  // namespace exampled::storage
