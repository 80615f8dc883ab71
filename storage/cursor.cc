#include "storage/cursor.h"

#include <algorithm>
#include <limits>

#include "proto/bytes.h"
#include "proto/text.h"
#include "storage/identity.h"

namespace exampled::storage {
namespace {

// A generation is forgotten once later ones have read what it left. This bounds the shards of those
// that cannot be, as when one shard never commits.
constexpr size_t kMaxRememberedShards = 16'384;

// Never 0, which stands for nobody.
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

bool Cursor::fixed() const { return !order().arrival() || saved_.options().replay(); }

bool Cursor::AllEnded() const {
  return std::all_of(saved_.shards().begin(), saved_.shards().end(),
                     [](const auto& shard) { return shard.ended(); });
}

Deal Cursor::deal() const {
  Deal deal(saved_.first_index());
  for (const auto& earlier : saved_.earlier()) {
    deal.Remove({earlier.committed().begin(), earlier.committed().end()});
  }
  return deal;
}

Order Cursor::order() const {
  const wire::Selection& options = saved_.options();
  return {{saved_.range_begin(), saved_.range_end()}, SeedOf(options), EpochsOf(options)};
}

Scan Cursor::ScanAt(const Collection& collection, const Place& place) const {
  return {.collection = collection.name,
          .family = collection.family(),
          .place = {.step = place.step, .shard = place.shard, .lease = place.lease},
          .range = {saved_.range_begin(), saved_.range_end()},
          .seed = SeedOf(saved_.options()),
          .epochs = EpochsOf(saved_.options()),
          .deal = deal(),
          .where = saved_.options().where()};
}

StatusOr<Scan> Cursor::Open(Database& db, const Collection& collection,
                            const wire::Selection& selection, int64_t now) {
  const Planner planner(db, collection, now);
  RETURN_IF_ERROR(planner.Check(selection));
  const bool is_new = saved_.shards().empty();
  std::optional<Place> after;
  if (!is_new) RETURN_IF_ERROR(CheckOptions(selection));
  if (!is_new && !selection.after().empty() && selection.after() != saved_.made_after()) {
    ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db, collection, selection.after()));
    RETURN_IF_ERROR(CheckGeneration(token.place));
    RETURN_IF_ERROR(CheckReach(collection, token));
    after = token.place;
  }
  ASSIGN_OR_RETURN(const Shard shard,
                   ChooseShard(selection, after ? std::optional(after->shard) : std::nullopt));
  const bool all_ended = AllEnded();
  if (after && after->ended && all_ended && fixed()) after.reset();

  const bool redeal = shard.count != static_cast<uint32_t>(saved_.shards_size());
  // Endless epochs have no end token, so their range is over once all of its records are gone.
  bool exhausted = false;
  if (!is_new && EpochsOf(saved_.options()) == Order::kEndless) {
    ASSIGN_OR_RETURN(const uint64_t first_left,
                     Gaps(db, collection).SkipRemoved(saved_.range_begin()));
    exhausted = first_left >= saved_.range_end();
  }
  if (is_new) {
    RETURN_IF_ERROR(Create(planner, selection, shard));
  } else if (fixed() && (all_ended || exhausted) && !after) {
    RETURN_IF_ERROR(OpenNextRange(planner, collection, shard.count));
  } else if (redeal) {
    RETURN_IF_ERROR(Redeal(shard.count));
  }
  if (selection.follow() && (fixed() || saved_.options().has_until())) return CannotFollow();

  auto& held = *saved_.mutable_shards(static_cast<int>(shard.index));
  held.set_lease(RandomId32());
  Place place{.step = after ? after->step : held.step(),
              .shard = shard,
              .lease = Lease{static_cast<uint64_t>(id_), saved_.generation(), held.lease()}};
  if (!fixed()) {
    ASSIGN_OR_RETURN(const auto window, planner.WindowFrom(saved_.range_begin(), saved_.options()));
    place.step = std::max(place.step, deal().StepAt(window.wanted_begin));
    // Shards that have begun a range finish it together, so that they stay equal.
    const bool may_grow = all_ended || redeal || shard.count == 1 || selection.follow();
    if (may_grow && window.range.end > saved_.range_end()) {
      saved_.set_range_end(window.range.end);
      for (auto& each : *saved_.mutable_shards()) each.set_ended(false);
    }
  }
  Scan scan = ScanAt(collection, place);
  scan.follow = selection.follow();
  scan.missed = shard.index == 0 ? saved_.passed_over() : 0;
  if (!scan.follow && !saved_.options().has_until() &&
      shard.NextStep(place.step) >= scan.deal.StepAt(order().indexes().end)) {
    scan.held_back = collection.next - std::max(saved_.range_end(), collection.first);
  }
  return scan;
}

Status Cursor::Create(const Planner& planner, const wire::Selection& selection, Shard shard) {
  wire::Selection options = selection;
  options.clear_shard();
  ASSIGN_OR_RETURN(const Scan first, planner.Plan(options, Planner::Purpose::kRead));
  if (first.place.shard.count != 1) {
    return InvalidArgument("a new cursor cannot start from the token of one shard");
  }
  options.clear_after();
  options.clear_cursor();
  options.clear_follow();
  if (first.seed) options.set_shuffle(*first.seed);
  first.epochs == 1 ? options.clear_epochs() : options.set_epochs(first.epochs);
  *saved_.mutable_options() = options;
  StartRange(first.range, first.place.step, shard.count);
  saved_.set_passed_over(first.missed);
  saved_.set_made_after(selection.after());
  return OkStatus();
}

Status Cursor::OpenNextRange(const Planner& planner, const Collection& collection,
                             uint32_t shards) {
  const wire::Selection& options = saved_.options();
  const uint64_t start = options.replay() ? collection.first : saved_.range_end();
  ASSIGN_OR_RETURN(const auto window, planner.WindowFrom(start, options));
  const bool nothing_new = window.range == Range{saved_.range_end(), saved_.range_end()};
  if (nothing_new && shards == static_cast<uint32_t>(saved_.shards_size())) return OkStatus();
  saved_.clear_finished_readers();
  for (const auto& shard : saved_.shards()) saved_.add_finished_readers(shard.lease());
  StartRange(window.range, order().arrival() ? window.range.begin : 0, shards);
  saved_.set_passed_over(saved_.passed_over() + window.range.begin - window.wanted_begin);
  return OkStatus();
}

void Cursor::StartRange(Range range, uint64_t first_index, uint32_t shards) {
  saved_.set_range_begin(range.begin);
  saved_.set_range_end(range.end);
  StartGeneration(Deal(first_index), shards);
  // Otherwise records that arrive would wait until every shard had come for nothing.
  for (auto& shard : *saved_.mutable_shards()) shard.set_ended(range.size() == 0);
}

void Cursor::StartGeneration(const Deal& deal, uint32_t shards) {
  saved_.set_generation(RandomId32());
  saved_.set_first_index(deal.first_index());
  saved_.clear_earlier();
  for (const Deal::Committed& committed : deal.removed()) {
    saved_.add_earlier()->mutable_committed()->Add(committed.begin(), committed.end());
  }
  saved_.clear_shards();
  for (uint32_t i = 0; i < shards; ++i) saved_.add_shards();
}

Status Cursor::Redeal(uint32_t shards) {
  const bool all_ended = AllEnded();
  const auto old_count = static_cast<uint32_t>(saved_.shards_size());
  Deal::Committed committed;
  for (uint32_t i = 0; i < old_count; ++i) {
    committed.push_back(Shard{i, old_count}.StepsBefore(saved_.shards(static_cast<int>(i)).step()));
  }
  Deal rest = deal();
  rest.Remove(std::move(committed));
  size_t remembered = 0;
  for (const Deal::Committed& each : rest.removed()) remembered += each.size();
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
  RETURN_IF_ERROR(CheckLease(token.place));
  RETURN_IF_ERROR(CheckReach(collection, token));
  return ScanAt(collection, token.place);
}

Status Cursor::Commit(const Collection& collection, const ResolvedToken& token, int64_t now) {
  const Place& place = token.place;
  RETURN_IF_ERROR(CheckLease(place));
  RETURN_IF_ERROR(CheckReach(collection, token));
  auto& held = *saved_.mutable_shards(static_cast<int>(place.shard.index));
  const uint64_t before = place.shard.StepsBefore(held.step());
  const uint64_t after = place.shard.StepsBefore(place.step);
  // Only a new reader, by its `after`, can take a cursor back.
  if (after < before && held.committed_by() == held.lease()) {
    return FailedPrecondition("cursor {} has been committed past this token already", Quote(name_));
  }
  // In arrival order any token at the end will do, since a follower is never given an end token.
  const bool at_end = place.shard.NextStep(place.step) >= deal().StepAt(order().indexes().end);
  held.set_ended((at_end && (place.ended || !fixed())) || (held.ended() && after >= before));
  held.set_step(place.step);
  held.set_committed_by(held.lease());
  saved_.set_committed_unix_ms(now);
  saved_.clear_made_after();
  if (place.shard.index == 0) saved_.clear_passed_over();
  return OkStatus();
}

bool Cursor::Finished(const Place& place) const {
  const auto& readers = saved_.finished_readers();
  return place.ended && place.lease && place.lease->cursor == static_cast<uint64_t>(id_) &&
         std::find(readers.begin(), readers.end(), place.lease->reader) != readers.end();
}

void Cursor::Forget() {
  saved_.clear_has_state();
  saved_.clear_finished_readers();
  for (auto& shard : *saved_.mutable_shards()) shard.clear_lease();
}

int64_t Cursor::Behind(const Collection& collection) const {
  const Range indexes = order().indexes();
  if (indexes.end == Order::kInfinity) return kInfinite;
  const Deal dealt = deal();
  const uint64_t first_step = order().arrival() ? dealt.StepAt(collection.first) : 0;
  const uint64_t end_step = dealt.StepAt(fixed() ? indexes.end : collection.next);
  uint64_t behind = fixed() ? collection.next - std::max(saved_.range_end(), collection.first) : 0;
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
  const std::pair<const char*, bool> differences[] = {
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

Status Cursor::CheckGeneration(const Place& place) const {
  if (!place.lease) {
    return InvalidArgument("the token is not from a read with cursor {}", Quote(name_));
  }
  if (place.lease->cursor != static_cast<uint64_t>(id_)) {
    return Aborted("the token is from another cursor, or from a cursor {} that was deleted",
                   Quote(name_));
  }
  if (place.lease->generation != saved_.generation() ||
      place.shard.count != static_cast<uint32_t>(saved_.shards_size())) {
    return Aborted(
        "this reader is fenced out: cursor {} has changed its number of shards or gone on to "
        "another range",
        Quote(name_));
  }
  return OkStatus();
}

Status Cursor::CheckLease(const Place& place) const {
  RETURN_IF_ERROR(CheckGeneration(place));
  if (place.lease->reader == saved_.shards(static_cast<int>(place.shard.index)).lease()) {
    return OkStatus();
  }
  return Aborted(
      "this reader is fenced out: a newer one has taken shard {}/{} of cursor {}, or the "
      "collection was erased",
      place.shard.index, place.shard.count, Quote(name_));
}

Status Cursor::CheckReach(const Collection& collection, const ResolvedToken& token) const {
  const uint64_t last_index = fixed() ? order().indexes().end : token.horizon;
  return token.place.step <= deal().StepAt(last_index) ? OkStatus() : PastRestore(collection);
}

}  // namespace exampled::storage
