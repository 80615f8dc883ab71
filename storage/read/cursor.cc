#include "storage/read/cursor.h"

#include <algorithm>
#include <limits>

#include "base/bytes.h"
#include "base/text.h"
#include "storage/collection/identity.h"
#include "storage/read/ordering.h"
#include "storage/read/permutation.h"

namespace exampled::storage {
namespace {

// A cursor remembers an earlier generation until later ones have read the steps that it left. This
// limits the total shards of remembered generations, which pile up if one shard never commits.
constexpr size_t kMaxRememberedShards = 16'384;

// The result is never 0, which stands for no reader.
uint32_t RandomId32() { return RandomId() % std::numeric_limits<uint32_t>::max() + 1; }

uint32_t EpochsOf(const wire::Selection& options) {
  return options.has_epochs() ? options.epochs() : 1;
}

std::optional<uint64_t> SeedOf(const wire::Selection& options) {
  return options.has_shuffle() ? std::optional(options.shuffle()) : std::nullopt;
}

bool Same(const wire::Moment& a, const wire::Moment& b) {
  return a.kind_case() == b.kind_case() && a.unix_ms() == b.unix_ms() && a.age_ms() == b.age_ms();
}

}  // namespace

Cursor::Cursor(int64_t id, std::string name, stored::Cursor saved)
    : id_(id),
      name_(std::move(name)),
      saved_(std::move(saved)),
      spec_(ReadSpec::Decode(saved_.spec())
                .value_or(ReadSpec{{saved_.format_1_range_begin(), saved_.format_1_range_end()},
                                   SeedOf(saved_.options()),
                                   EpochsOf(saved_.options())})) {}

bool Cursor::fixed() const { return !spec_.in_arrival_order() || saved_.options().replay(); }

bool Cursor::AllEnded() const {
  return std::all_of(saved_.shards().begin(), saved_.shards().end(),
                     [](const auto& shard) { return shard.ended(); });
}

ShardAssignment Cursor::assignment() const {
  ShardAssignment assignment(saved_.first_index());
  for (const auto& earlier : saved_.earlier()) {
    assignment.Remove({earlier.committed().begin(), earlier.committed().end()});
  }
  return assignment;
}

Scan Cursor::ScanAt(const Collection& collection, const ResumePoint& point) const {
  return {.collection = collection.name,
          .family = collection.family(),
          .point = {.step = point.step, .shard = point.shard, .lease = point.lease},
          .spec = spec_,
          .assignment = assignment(),
          .where = saved_.options().where()};
}

StatusOr<Scan> Cursor::Open(Database& db, const Collection& collection, Indexes& indexes,
                            const wire::Selection& selection, int64_t now) {
  const Planner planner(db, collection, indexes, now);
  RETURN_IF_ERROR(planner.Check(selection));
  if (!saved_.shards().empty()) RETURN_IF_ERROR(CheckOptions(selection));
  ASSIGN_OR_RETURN(std::optional<ResumePoint> after, RewindPoint(db, collection, selection));
  ASSIGN_OR_RETURN(const Shard shard,
                   ChooseShard(selection, after ? std::optional(after->shard) : std::nullopt));
  // The end token of a finished range asks for the next range, just as a read without a token does.
  if (after && after->ended && AllEnded() && fixed()) after.reset();

  const bool keeps_range = after || selection.loader_access() != wire::Selection::LOADER_NONE;
  ASSIGN_OR_RETURN(const Opening opening,
                   ChooseOpening(db, collection, planner, shard.count, keeps_range));
  switch (opening) {
    case Opening::kCreate:
      RETURN_IF_ERROR(Create(planner, selection, shard));
      break;
    case Opening::kNextRange:
      RETURN_IF_ERROR(OpenNextRange(planner, collection, shard.count, selection.reshuffle()));
      break;
    case Opening::kRestart:
      RETURN_IF_ERROR(Restart(planner, shard.count));
      break;
    case Opening::kReshard:
      RETURN_IF_ERROR(Reshard(shard.count));
      break;
    case Opening::kContinue:
      break;
  }
  if (selection.follow() && (fixed() || saved_.options().has_until())) return CannotFollow();

  auto& held = *saved_.mutable_shards(static_cast<int>(shard.index));
  held.set_lease(RandomId32());
  ResumePoint point{.step = after ? after->step : held.step(),
                    .shard = shard,
                    .lease = Lease{static_cast<uint64_t>(id_), saved_.generation(), held.lease()}};
  // Shards that have begun a range finish it together, so that they stay equal.
  const bool may_grow =
      opening != Opening::kContinue || AllEnded() || shard.count == 1 || selection.follow();
  if (!fixed()) RETURN_IF_ERROR(CatchUp(planner, may_grow, point));

  Scan scan = ScanAt(collection, point);
  scan.follow = selection.follow();
  scan.findings = std::move(findings_);
  scan.mix_credit = saved_.mix_credit();
  if (selection.loader_access() != wire::Selection::LOADER_NONE) {
    const auto fields = std::make_shared<wire::ReadOpened>();
    *fields->mutable_loader_position() = saved_.loader_position();
    *fields->mutable_cursor_options() = saved_.options();
    scan.for_loader = fields;
  }
  scan.missed = shard.index == 0 ? saved_.passed_over() : 0;
  if (!scan.follow && !saved_.options().has_until() &&
      shard.NextStep(point.step) >= scan.assignment.StepAt(end_index())) {
    scan.held_back = collection.next - std::max(spec_.range.end, collection.first);
  }
  return scan;
}

StatusOr<std::optional<ResumePoint>> Cursor::RewindPoint(Database& db, const Collection& collection,
                                                         const wire::Selection& selection) const {
  // A new cursor starts at the token, which is not a rewind. Neither is a repeat of the request
  // that created the cursor.
  if (saved_.shards().empty() || selection.after().empty() ||
      selection.after() == saved_.made_after()) {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db, collection, selection.after()));
  RETURN_IF_ERROR(CheckGeneration(token.point));
  RETURN_IF_ERROR(CheckReach(collection, token));
  return token.point;
}

StatusOr<Cursor::Opening> Cursor::ChooseOpening(Database& db, const Collection& collection,
                                                const Planner& planner, uint32_t shards,
                                                bool keeps_range) const {
  if (saved_.shards().empty()) return Opening::kCreate;
  if (fixed() && !keeps_range && AllEnded()) return Opening::kNextRange;
  if (!keeps_range && (spec_.endless() || spec_.indexed)) {
    ASSIGN_OR_RETURN(const uint64_t first_left,
                     Gaps(db, collection).SkipRemoved(spec_.span().begin));
    bool nothing_left = first_left >= spec_.range.end;
    if (spec_.indexed && !nothing_left) {
      const Status restored = planner.indexed_reads().Restore(spec_).status();
      if (absl::IsOutOfRange(restored)) return Opening::kRestart;
      RETURN_IF_ERROR(restored);
    }
    if (spec_.indexed && !nothing_left && spec_.endless()) {
      ASSIGN_OR_RETURN(const auto left, planner.indexed_reads().Remainder(spec_));
      nothing_left = left->size() == 0;
    }
    // Endless epochs have no end token, so their range is over once all of its records are gone.
    if (nothing_left && spec_.endless()) return Opening::kNextRange;
  }
  return shards == static_cast<uint32_t>(saved_.shards_size()) ? Opening::kContinue
                                                               : Opening::kReshard;
}

Status Cursor::CatchUp(const Planner& planner, bool may_grow, ResumePoint& point) {
  ASSIGN_OR_RETURN(const auto window, planner.WindowFrom(spec_.range.begin, saved_.options()));
  point.step = std::max(point.step, assignment().StepAt(window.wanted_begin));
  if (!may_grow || window.range.end <= spec_.range.end) return OkStatus();
  SetRange({spec_.range.begin, window.range.end});
  for (auto& shard : *saved_.mutable_shards()) shard.set_ended(false);
  return OkStatus();
}

void Cursor::SetRange(Range range) {
  spec_.range = range;
  saved_.set_spec(spec_.Encode());
  saved_.clear_format_1_range_begin();
  saved_.clear_format_1_range_end();
}

Status Cursor::Create(const Planner& planner, const wire::Selection& selection, Shard shard) {
  wire::Selection options = selection;
  options.clear_shard();
  ASSIGN_OR_RETURN(const Scan first, planner.Plan(options, Planner::Purpose::kRead));
  if (first.point.shard.count != 1) {
    return InvalidArgument("a new cursor cannot start from the token of one shard");
  }
  options.clear_after();
  options.clear_cursor();
  options.clear_follow();
  options.clear_reshuffle();
  options.clear_loader_access();
  spec_ = first.spec;
  findings_ = first.findings;
  if (spec_.seed) options.set_shuffle(*spec_.seed);
  spec_.epochs == 1 ? options.clear_epochs() : options.set_epochs(spec_.epochs);
  *saved_.mutable_options() = options;
  StartRange(spec_.range, first.point.step, shard.count);
  saved_.set_passed_over(first.missed);
  saved_.set_made_after(selection.after());
  return OkStatus();
}

Status Cursor::OpenNextRange(const Planner& planner, const Collection& collection, uint32_t shards,
                             bool reshuffle) {
  const wire::Selection& options = saved_.options();
  const uint64_t start = options.replay() ? collection.first : spec_.range.end;
  ASSIGN_OR_RETURN(const auto window, planner.WindowFrom(start, options));
  const bool nothing_new = window.range == Range{spec_.range.end, spec_.range.end};
  // An endless range that has lost all its records is replaced even by an empty one.
  const bool exhausted = spec_.endless() && spec_.range.size() != 0;
  if (nothing_new && !exhausted && shards == static_cast<uint32_t>(saved_.shards_size()))
    return OkStatus();
  saved_.clear_finished_readers();
  for (const auto& shard : saved_.shards()) saved_.add_finished_readers(shard.lease());
  if (reshuffle && options.replay() && spec_.seed) spec_.seed = NextSeed(*spec_.seed);
  spec_.range = window.range;
  if (spec_.indexed)
    RETURN_IF_ERROR(planner.FixIndexed(options, !options.replay(), spec_, findings_));
  StartRange(spec_.range, spec_.indexes().begin, shards);
  saved_.set_passed_over(saved_.passed_over() + window.range.begin - window.wanted_begin +
                         (options.replay() ? 0 : TakeMissed(spec_, findings_)));
  return OkStatus();
}

Status Cursor::Restart(const Planner& planner, uint32_t shards) {
  RETURN_IF_ERROR(planner.FixIndexed(saved_.options(), true, spec_, findings_));
  findings_.notices.push_back(fmt::format(
      "cursor {} starts its range again, because the store no longer knows its order: too many "
      "records have been removed since, or too many other weights used, or it was repaired",
      Quote(name_)));
  StartRange(spec_.range, 0, shards);
  return OkStatus();
}

void Cursor::StartRange(Range range, uint64_t first_index, uint32_t shards) {
  SetRange(range);
  StartGeneration(ShardAssignment(first_index), shards);
  // An empty range counts as ended at once. Otherwise new records would be held back until every
  // shard had read that empty range.
  for (auto& shard : *saved_.mutable_shards()) shard.set_ended(spec_.epoch_size() == 0);
}

void Cursor::StartGeneration(const ShardAssignment& assignment, uint32_t shards) {
  saved_.set_generation(RandomId32());
  saved_.set_first_index(assignment.first_index());
  saved_.clear_earlier();
  for (const ShardAssignment::Committed& committed : assignment.removed()) {
    saved_.add_earlier()->mutable_committed()->Add(committed.begin(), committed.end());
  }
  saved_.clear_shards();
  for (uint32_t i = 0; i < shards; ++i) saved_.add_shards();
}

Status Cursor::Reshard(uint32_t shards) {
  const bool all_ended = AllEnded();
  const auto old_count = static_cast<uint32_t>(saved_.shards_size());
  ShardAssignment::Committed committed;
  for (uint32_t i = 0; i < old_count; ++i) {
    committed.push_back(Shard{i, old_count}.StepsBefore(saved_.shards(static_cast<int>(i)).step()));
  }
  ShardAssignment rest = assignment();
  rest.Remove(std::move(committed));
  size_t remembered = 0;
  for (const ShardAssignment::Committed& each : rest.removed()) remembered += each.size();
  if (remembered > kMaxRememberedShards && shards != 1) {
    return FailedPrecondition(
        "cursor {} has changed its number of shards too often while some shard lagged; let every "
        "shard catch up first, or read with one",
        Quote(name_));
  }
  StartGeneration(rest, shards);
  for (auto& shard : *saved_.mutable_shards()) shard.set_ended(all_ended);
  return OkStatus();
}

StatusOr<Scan> Cursor::Resume(const Collection& collection, const ResolvedToken& token) const {
  RETURN_IF_ERROR(CheckLease(token.point));
  RETURN_IF_ERROR(CheckReach(collection, token));
  return ScanAt(collection, token.point);
}

Status Cursor::Commit(const Collection& collection, const ResolvedToken& token, int64_t now) {
  const ResumePoint& point = token.point;
  RETURN_IF_ERROR(CheckLease(point));
  RETURN_IF_ERROR(CheckReach(collection, token));
  auto& held = *saved_.mutable_shards(static_cast<int>(point.shard.index));
  const uint64_t before = point.shard.StepsBefore(held.step());
  const uint64_t after = point.shard.StepsBefore(point.step);
  // Only a new reader, through its `after` token, can move a cursor backwards.
  if (after < before && held.committed_by() == held.lease()) {
    return FailedPrecondition("cursor {} has been committed past this token already", Quote(name_));
  }
  // In arrival order any token at the end will do, since a follower is never given an end token.
  const bool at_end = point.shard.NextStep(point.step) >= assignment().StepAt(end_index());
  const bool was_finished = AllEnded();
  held.set_ended((at_end && (point.ended || !fixed())) || (held.ended() && after >= before));
  held.set_step(point.step);
  held.set_committed_by(held.lease());
  saved_.set_committed_unix_ms(now);
  if (AllEnded() && (!was_finished || after > before)) saved_.set_finished_unix_ms(now);
  saved_.set_consumed(saved_.consumed() + after - std::min(before, after));
  saved_.clear_loader_position();
  saved_.clear_made_after();
  if (point.shard.index == 0) saved_.clear_passed_over();
  return OkStatus();
}

Status Cursor::CommitLoader(const ResumePoint& holder, const wire::LoaderPosition& position,
                            const std::optional<ResumePoint>& to, int64_t now) {
  RETURN_IF_ERROR(CheckLease(holder));
  if (!saved_.options().replay() || saved_.shards_size() != 1)
    return FailedPrecondition("a loader needs a cursor with `replay` and one shard");
  auto& held = *saved_.mutable_shards(0);
  if (to) {
    if (!to->fixed || to->fixed->epochs != 1 || to->shard.count != 1)
      return InvalidArgument("a loader's token must be from one whole pass over a pinned range");
    spec_ = *to->fixed;
    SetRange(spec_.range);
    saved_.set_first_index(spec_.indexes().begin);
    saved_.clear_earlier();
    held.set_step(assignment().StepAt(std::min(to->step, end_index())));
    held.set_ended(to->ended);
  }
  held.set_committed_by(held.lease());
  saved_.set_committed_unix_ms(now);
  if (position.epoch() > saved_.loader_position().epoch()) saved_.set_finished_unix_ms(now);
  saved_.set_consumed(position.records());
  *saved_.mutable_loader_position() = position;
  saved_.clear_made_after();
  saved_.clear_passed_over();
  return OkStatus();
}

bool Cursor::Finished(const ResumePoint& point) const {
  const auto& readers = saved_.finished_readers();
  return point.ended && point.lease && point.lease->cursor == static_cast<uint64_t>(id_) &&
         std::find(readers.begin(), readers.end(), point.lease->reader) != readers.end();
}

void Cursor::DropStateAndFence() {
  saved_.clear_has_state();
  saved_.clear_large_state();
  saved_.clear_upload();
  saved_.clear_loader_position();
  saved_.clear_finished_readers();
  for (auto& shard : *saved_.mutable_shards()) shard.clear_lease();
}

int64_t Cursor::Behind(const Collection& collection) const {
  const Range indexes = spec_.indexes();
  if (indexes.end == ReadSpec::kInfinity) return kInfinite;
  const ShardAssignment assigned = assignment();
  const uint64_t first_step = spec_.in_arrival_order() ? assigned.StepAt(collection.first) : 0;
  const uint64_t end_step = assigned.StepAt(fixed() ? indexes.end : collection.next);
  uint64_t behind = fixed() ? collection.next - std::max(spec_.range.end, collection.first) : 0;
  Shard shard{0, static_cast<uint32_t>(saved_.shards_size())};
  for (const auto& held : saved_.shards()) {
    const uint64_t step = std::min(std::max(held.step(), first_step), end_step);
    behind += shard.StepsBefore(end_step) - shard.StepsBefore(step);
    ++shard.index;
  }
  return static_cast<int64_t>(behind);
}

Status Cursor::CheckOptions(const wire::Selection& selection) const {
  const wire::Selection& kept = saved_.options();
  const StatusOr<Ordering> ordering = ParseOrdering(selection.ordering());
  const std::pair<const char*, bool> differences[] = {
      {"balance`, `window` or `rehearse",
       ordering.ok() && !(spec_.indexed && spec_.indexed->HasSameOptions(ordering->spec))},
      {"shuffle", selection.has_shuffle() && SeedOf(selection) != SeedOf(kept)},
      {"epochs", selection.has_epochs() && EpochsOf(selection) != EpochsOf(kept)},
      {"since", selection.has_since() && !Same(selection.since(), kept.since())},
      {"until", selection.has_until() && !Same(selection.until(), kept.until())},
      {"replay", selection.replay() && !kept.replay()},
      {"where", !selection.where().empty() && selection.where() != kept.where()},
  };
  for (const auto& [option, differs] : differences) {
    if (!differs) continue;
    return FailedPrecondition(
        "cursor {} was made with another `{}`: leave the option out, use a new cursor, or delete "
        "this one",
        Quote(name_), option);
  }
  return OkStatus();
}

Status Cursor::CheckGeneration(const ResumePoint& point) const {
  if (!point.lease) {
    return InvalidArgument("the token is not from a read with cursor {}", Quote(name_));
  }
  if (point.lease->cursor != static_cast<uint64_t>(id_)) {
    return Aborted("the token is from another cursor, or from a cursor {} that was deleted",
                   Quote(name_));
  }
  if (point.lease->generation != saved_.generation() ||
      point.shard.count != static_cast<uint32_t>(saved_.shards_size())) {
    return Aborted(
        "this reader is fenced out: cursor {} has changed its number of shards or gone on to "
        "another range",
        Quote(name_));
  }
  return OkStatus();
}

Status Cursor::CheckLease(const ResumePoint& point) const {
  RETURN_IF_ERROR(CheckGeneration(point));
  if (point.lease->reader == saved_.shards(static_cast<int>(point.shard.index)).lease()) {
    return OkStatus();
  }
  return Aborted(
      "this reader is fenced out: a newer one has taken shard {}/{} of cursor {}, or the "
      "collection was erased",
      point.shard.index, point.shard.count, Quote(name_));
}

Status Cursor::CheckReach(const Collection& collection, const ResolvedToken& token) const {
  const uint64_t last_index = fixed() ? end_index() : token.horizon;
  return token.point.step <= assignment().StepAt(last_index) ? OkStatus() : PastRestore(collection);
}

}  // namespace exampled::storage
