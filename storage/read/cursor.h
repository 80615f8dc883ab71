// The rules of cursors: what a new reader gets, who is fenced out, and what a commit moves.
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

// An in-memory copy of a cursor, which is a named read whose progress the store keeps. This class
// never writes to the database; CursorTable loads and saves it.
class Cursor {
 public:
  // A new cursor has id 0 and an empty `saved`.
  Cursor(int64_t id, std::string name, stored::Cursor saved);

  int64_t id() const { return id_; }
  const std::string& name() const { return name_; }
  const stored::Cursor& saved() const { return saved_; }

  // Leases one shard to a new reader, which fences out the shard's previous reader. Where
  // necessary, it first opens the next range or changes the shard assignment.
  StatusOr<Scan> Open(Database& db, const Collection& collection, Indexes& indexes,
                      const wire::Selection& selection, int64_t now);

  // Rebuilds the scan of a reader that still holds its lease, from one of that reader's tokens.
  StatusOr<Scan> Resume(const Collection& collection, const ResolvedToken& token) const;

  // Returns ABORTED if the reader that the resume point came from has been fenced out.
  Status CheckLease(const ResumePoint& point) const;

  Status Commit(const Collection& collection, const ResolvedToken& token, int64_t now);
  // Moves the cursor to a loader's position. `holder` is a token of the reader that holds the
  // cursor, and `to` is the position's own token, if it has one.
  Status CommitLoader(const ResumePoint& holder, const wire::LoaderPosition& position,
                      const std::optional<ResumePoint>& to, int64_t now);

  // Returns whether `point` is the end token of one of the previous range's last readers.
  bool Finished(const ResumePoint& point) const;

  void set_mix_credit(double credit) { saved_.set_mix_credit(credit); }
  // This is for StateTable, which changes only the fields that describe the state.
  stored::Cursor& mutable_saved() { return saved_; }
  // Notes that the cursor's state is gone, and fences out every reader.
  void DropStateAndFence();

  // Returns the value of CursorInfo.behind, which protocol.proto describes.
  int64_t Behind(const Collection& collection) const;

 private:
  // Returns true if the cursor reads one fixed range after another, and false if it reads in
  // arrival order through one range that grows.
  bool fixed() const;
  bool AllEnded() const;
  ShardAssignment assignment() const;
  uint64_t end_index() const { return spec_.indexes().end; }
  Scan ScanAt(const Collection& collection, const ResumePoint& point) const;

  Status CheckOptions(const wire::Selection& selection) const;
  Status CheckGeneration(const ResumePoint& point) const;
  Status CheckReach(const Collection& collection, const ResolvedToken& token) const;

  // What a new reader does to the cursor before it takes its shard over.
  enum class Opening {
    kCreate,     // The cursor is new.
    kNextRange,  // Its fixed range is over.
    kRestart,    // The store has lost the indexed order of its range.
    kReshard,    // The reader asks for a different number of shards.
    kContinue,
  };
  // Returns the resume point that the selection's `after` token rewinds the cursor to, if any.
  StatusOr<std::optional<ResumePoint>> RewindPoint(Database& db, const Collection& collection,
                                                   const wire::Selection& selection) const;
  StatusOr<Opening> ChooseOpening(Database& db, const Collection& collection,
                                  const Planner& planner, uint32_t shards, bool keeps_range) const;
  // Moves `point` past the records that are too old or have expired, and extends the range over new
  // records if `may_grow` is set. It is only for a cursor whose range is not fixed.
  Status CatchUp(const Planner& planner, bool may_grow, ResumePoint& point);

  void SetRange(Range range);
  Status Create(const Planner& planner, const wire::Selection& selection, Shard shard);
  Status OpenNextRange(const Planner& planner, const Collection& collection, uint32_t shards,
                       bool reshuffle);
  Status Restart(const Planner& planner, uint32_t shards);
  void StartRange(Range range, uint64_t first_index, uint32_t shards);
  void StartGeneration(const ShardAssignment& assignment, uint32_t shards);
  Status Reshard(uint32_t shards);

  int64_t id_;
  std::string name_;
  stored::Cursor saved_;
  // The decoded `saved_.spec()`.
  ReadSpec spec_;
  // What Open has found out about the index, if it has fixed a new range.
  IndexFindings findings_;
};

}  // namespace exampled::storage
