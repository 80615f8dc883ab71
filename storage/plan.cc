#include "storage/plan.h"

#include <algorithm>

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "storage/arrivals.h"
#include "storage/tokens.h"

namespace exampled::storage {
namespace {

int64_t UnixMs(const wire::Moment& moment, int64_t now) {
  return moment.has_age_ms() ? now - moment.age_ms() : moment.unix_ms();
}

Status Contradiction(std::string_view token_has, std::string_view asked) {
  return InvalidArgument("the token is from a read with {}, and cannot go on with {}", token_has,
                         asked);
}

std::string NameSeed(std::optional<uint64_t> seed) {
  return seed ? fmt::format("shuffle {}", *seed) : "no shuffle";
}

std::string NameEpochs(uint32_t epochs) {
  return epochs == Order::kEndless ? "endless epochs" : fmt::format("epochs {}", epochs);
}

// Adds the selection's order to a place. A plain or pinned one has left the order open.
Status ChooseOrder(const wire::Selection& selection, Place& place) {
  const bool open = !place.range || place.pinned;
  if (selection.has_shuffle() && place.seed != selection.shuffle()) {
    if (!open || place.seed)
      return Contradiction(NameSeed(place.seed), NameSeed(selection.shuffle()));
    place.seed = selection.shuffle();
  }
  if (selection.has_epochs() && place.epochs != selection.epochs()) {
    if (!open || place.epochs != 1) {
      return Contradiction(NameEpochs(place.epochs), NameEpochs(selection.epochs()));
    }
    place.epochs = selection.epochs();
  }
  return OkStatus();
}

}  // namespace

Status Planner::Check(const wire::Selection& selection) const {
  const wire::Shard& shard = selection.shard();
  if (selection.has_shard() && (shard.index() >= shard.count() || shard.count() > kMaxShards)) {
    return InvalidArgument("there is no shard {}/{}: in I/N, I counts from 0 and N is 1 to {}",
                           shard.index(), shard.count(), kMaxShards);
  }
  if (selection.since().age_ms() < 0 || selection.until().age_ms() < 0) {
    return InvalidArgument("an age cannot be negative");
  }
  if (selection.has_since() && selection.has_until() &&
      UnixMs(selection.since(), now_) > UnixMs(selection.until(), now_)) {
    return InvalidArgument("`since` is later than `until`");
  }
  if (selection.follow() && (selection.has_until() || UnixMs(selection.since(), now_) > now_)) {
    return InvalidArgument(
        "a read that follows cannot have an `until`, or a `since` in the future");
  }
  return OkStatus();
}

StatusOr<Planner::Window> Planner::WindowFrom(uint64_t start,
                                              const wire::Selection& selection) const {
  if (selection.has_since()) {
    ASSIGN_OR_RETURN(const uint64_t since,
                     PositionAt(db_, collection_, UnixMs(selection.since(), now_)));
    // Expired records have no time any more; they count as missed unless a later one is too old.
    if (since > collection_.first) start = std::max(start, since);
  }
  uint64_t end = collection_.next;
  if (selection.has_until()) {
    ASSIGN_OR_RETURN(end, PositionAt(db_, collection_, UnixMs(selection.until(), now_)));
  }
  const uint64_t begin = std::max(start, collection_.first);
  return Window{{begin, std::max(begin, end)}, start};
}

Status Planner::CheckCovers(wire::Selection selection, Range range) const {
  // An age has moved on since the range was fixed.
  if (selection.since().has_age_ms()) selection.clear_since();
  ASSIGN_OR_RETURN(const Window window, WindowFrom(range.begin, selection));
  if (range.size() == 0 || (window.wanted_begin == range.begin && window.range.end >= range.end))
    return OkStatus();
  return Contradiction("a fixed range", "times that would narrow it");
}

StatusOr<Scan> Planner::Plan(const wire::Selection& selection, Purpose purpose) const {
  RETURN_IF_ERROR(Check(selection));
  const bool pin = purpose == Purpose::kPin;
  Place from{.step = collection_.first};
  if (!selection.after().empty()) {
    ASSIGN_OR_RETURN(const ResolvedToken token, ResolveToken(db_, collection_, selection.after()));
    from = token.place;
  }
  if (from.lease) return InvalidArgument("the token belongs to a cursor; name that cursor too");

  Place place = from;
  RETURN_IF_ERROR(ChooseOrder(selection, place));
  // A range that has ended can be pinned for any shards. One that was never dealt can be dealt now.
  const bool dealt = from.shard.count != 1 && !(pin && from.ended && from.range);
  ASSIGN_OR_RETURN(place.shard,
                   ChooseShard(selection, dealt ? std::optional(from.shard) : std::nullopt));
  Scan scan{.collection = collection_.name,
            .family = collection_.family(),
            .seed = place.seed,
            .epochs = place.epochs,
            .follow = selection.follow(),
            .where = selection.where()};

  if (from.range && !from.ended) {
    if (pin && !from.pinned) return InvalidArgument("the token has fixed its range already");
    scan.range = *from.range;
    RETURN_IF_ERROR(CheckCovers(selection, scan.range));
    if (from.pinned) place.step = scan.order().indexes().begin;
  } else {
    if (!place.arrival() && place.shard.count != 1 && !pin) {
      return FailedPrecondition(
          "shards that are shuffled or make several epochs must agree on one range: use a cursor, "
          "or pin the range and start each shard after that token");
    }
    const uint64_t start = from.ended && selection.replay() ? collection_.first
                           : from.range                     ? from.range->end
                                                            : from.step;
    ASSIGN_OR_RETURN(const Window window, WindowFrom(start, selection));
    scan.range = window.range;
    scan.missed =
        place.shard.StepsBefore(window.range.begin) - place.shard.StepsBefore(window.wanted_begin);
    const bool fixed = !place.arrival() || selection.replay() || pin;
    place.range = fixed ? std::optional(window.range) : std::nullopt;
    place.step = scan.order().indexes().begin;
  }
  if (scan.follow && place.range) return CannotFollow();
  place.record.reset();
  place.pinned = pin;
  place.ended = false;
  scan.place = place;
  return scan;
}

StatusOr<Shard> ChooseShard(const wire::Selection& selection, std::optional<Shard> token) {
  if (!selection.has_shard()) return token.value_or(Shard{});
  const Shard asked{selection.shard().index(), selection.shard().count()};
  if (!token || *token == asked) return asked;
  return Contradiction(fmt::format("shard {}/{}", token->index, token->count),
                       fmt::format("shard {}/{}", asked.index, asked.count));
}

Status CannotFollow() {
  return InvalidArgument(
      "a read that is shuffled, pinned or replayed, or makes several epochs, keeps its range and "
      "cannot follow");
}

}  // namespace exampled::storage
