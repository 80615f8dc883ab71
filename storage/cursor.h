// A cursor's rules: what a new reader gets, who is fenced out, and what a commit moves.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "exampled/proto/cursor.pb.h"
#include "storage/collection.h"
#include "storage/plan.h"
#include "storage/scan.h"
#include "storage/tokens.h"

namespace exampled::storage {

// A copy in memory. Nothing here writes to the database; cursor_table.h does.
class Cursor {
 public:
  // A new cursor has id 0 and an empty `saved`.
  Cursor(int64_t id, std::string name, stored::Cursor saved)
      : id_(id), name_(std::move(name)), saved_(std::move(saved)) {}

  int64_t id() const { return id_; }
  const std::string& name() const { return name_; }
  const stored::Cursor& saved() const { return saved_; }

  // Gives one shard to a new reader. Opens the next range or deals anew where that is due.
  StatusOr<Scan> Open(Database& db, const Collection& collection, const wire::Selection& selection,
                      int64_t now);

  // The scan of a reader that still holds its shard, from one of its tokens.
  StatusOr<Scan> Resume(const Collection& collection, const ResolvedToken& token) const;

  // ABORTED if the reader that the place came from has been fenced out.
  Status CheckLease(const Place& place) const;

  Status Commit(const Collection& collection, const ResolvedToken& token, int64_t now);

  // Whether this is the end token of a reader whose range has since made way for the next.
  bool Finished(const Place& place) const;

  void NoteState() { saved_.set_has_state(true); }
  // Notes that its state is gone, and fences out every reader.
  void Forget();

  // See CursorInfo.behind.
  int64_t Behind(const Collection& collection) const;

 private:
  // Whether it reads range by range, or in arrival order through one range that grows.
  bool fixed() const;
  bool AllEnded() const;
  Deal deal() const;
  Order order() const;
  Scan ScanAt(const Collection& collection, const Place& place) const;

  Status CheckOptions(const wire::Selection& selection) const;
  Status CheckGeneration(const Place& place) const;
  Status CheckReach(const Collection& collection, const ResolvedToken& token) const;

  Status Create(const Planner& planner, const wire::Selection& selection, Shard shard);
  Status OpenNextRange(const Planner& planner, const Collection& collection, uint32_t shards);
  void StartRange(Range range, uint64_t first_index, uint32_t shards);
  void StartGeneration(const Deal& deal, uint32_t shards);
  Status Redeal(uint32_t shards);

  int64_t id_;
  std::string name_;
  stored::Cursor saved_;
};

}  // namespace exampled::storage
