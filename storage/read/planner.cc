#include "storage/read/planner.h"

#include <algorithm>

#include <exampled/limits.h>

#include "exampled/proto/protocol.pb.h"
#include "storage/collection/arrivals.h"
#include "storage/read/ordering.h"
#include "storage/read/permutation.h"
#include "storage/read/tokens.h"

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
  return epochs == ReadSpec::kEndless ? "endless epochs" : fmt::format("epochs {}", epochs);
}

std::string NameOrdering(const std::optional<IndexedSpec>& spec) {
  if (!spec) return "no balance, windows or rehearsal";
  if (spec->kind == IndexedSpec::Kind::kWindows) return "windows";
  return spec->kind == IndexedSpec::Kind::kBalance ? "balance" : "rehearsal";
}

Status ShardsMustAgree() {
  return FailedPrecondition(
      "shards that are shuffled or make several epochs must agree on one range: use a cursor, "
      "or pin the range and start each shard after that token");
}

Status ShardsMustShareOrdering() {
  return FailedPrecondition(
      "shards with balance, windows or rehearsal must agree on their records: use a cursor, or pin "
      "the range with that option and start each shard after that token");
}

// The cases of where a read starts, which follow from its token.
enum class Start {
  // There is no token, or one from a read that takes in new records. The range begins at the token.
  kAfterPosition,
  // The token pinned a range, and nothing of it has been read.
  kPinnedRange,
  // The token is from the middle of a fixed range.
  kWithinRange,
  // The token ended a fixed range. The next range holds what has arrived since.
  kNextRange,
  // The token ended a range, and the selection asks for the whole window again.
  kReplay,
};

Start StartAfter(const ResumePoint& token, const wire::Selection& selection) {
  if (token.ended && selection.replay()) return Start::kReplay;
  if (!token.fixed) return Start::kAfterPosition;
  if (token.ended) return Start::kNextRange;
  return token.pinned ? Start::kPinnedRange : Start::kWithinRange;
}

// Combines the order that the token has with the one that the selection asks for. The token of a
// plain read or a pin leaves the order open.
StatusOr<ReadSpec> ChooseOrder(const ResumePoint& token, const wire::Selection& selection) {
  const bool open = !token.fixed || token.pinned;
  ReadSpec spec = token.fixed.value_or(ReadSpec{});
  // A reshuffled replay has left the seed that it was asked for behind.
  const bool reshuffled = selection.reshuffle() && selection.replay() && spec.seed;
  if (selection.has_shuffle() && spec.seed != selection.shuffle() && !reshuffled) {
    if (!open || spec.seed)
      return Contradiction(NameSeed(spec.seed), NameSeed(selection.shuffle()));
    spec.seed = selection.shuffle();
  }
  if (selection.has_epochs() && spec.epochs != selection.epochs()) {
    if (!open || spec.epochs != 1) {
      return Contradiction(NameEpochs(spec.epochs), NameEpochs(selection.epochs()));
    }
    spec.epochs = selection.epochs();
  }
  if (selection.has_ordering()) {
    ASSIGN_OR_RETURN(const Ordering asked, ParseOrdering(selection.ordering()));
    if (spec.indexed ? !spec.indexed->HasSameOptions(asked.spec) : !open) {
      return Contradiction(NameOrdering(spec.indexed),
                           spec.indexed && spec.indexed->kind == asked.spec.kind
                               ? "other options for that"
                               : NameOrdering(asked.spec));
    }
    if (!spec.indexed) spec.indexed = asked.spec;
  }
  if (spec.indexed && spec.indexed->kind == IndexedSpec::Kind::kRehearsal && selection.replay())
    return InvalidArgument("with `replay` every record is new, so there is nothing to rehearse");
  return spec;
}

}  // namespace

Status Planner::Check(const wire::Selection& selection) const {
  const wire::Shard& shard = selection.shard();
  if (selection.has_shard() && (shard.index() >= shard.count() || shard.count() > kMaxShards)) {
    return InvalidArgument("there is no shard {}/{}: in I/N, I counts from 0 and N is 1 to {}",
                           shard.index(), shard.count(), kMaxShards);
  }
  if (selection.has_ordering()) RETURN_IF_ERROR(ParseOrdering(selection.ordering()).status());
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
    // Expired records no longer have arrival times. They count as missed, unless a later record is
    // older than `since`, which proves that they were too.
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
  // A `since` that is given as an age has moved on since the range was fixed, so it is ignored.
  if (selection.since().has_age_ms()) selection.clear_since();
  ASSIGN_OR_RETURN(const Window window, WindowFrom(range.begin, selection));
  // Removed records have lost their arrival times, so only those that are left can tell.
  ASSIGN_OR_RETURN(const uint64_t first_left, Gaps(db_, collection_).SkipRemoved(range.begin));
  if (range.size() == 0 || (window.wanted_begin <= first_left && window.range.end >= range.end))
    return OkStatus();
  return Contradiction("a fixed range", "times that would narrow it");
}

StatusOr<Scan> Planner::Plan(const wire::Selection& selection, Purpose purpose) const {
  RETURN_IF_ERROR(Check(selection));
  const bool pin = purpose == Purpose::kPin;
  ResumePoint token{.step = collection_.first};
  if (!selection.after().empty()) {
    ASSIGN_OR_RETURN(const ResolvedToken resolved,
                     ResolveToken(db_, collection_, selection.after()));
    token = resolved.point;
  }
  if (token.lease) return InvalidArgument("the token belongs to a cursor; name that cursor too");

  Scan scan{.collection = collection_.name,
            .family = collection_.family(),
            .point = {.pinned = pin},
            .follow = selection.follow(),
            .where = selection.where()};
  ASSIGN_OR_RETURN(scan.spec, ChooseOrder(token, selection));
  // One shard's token binds the read to that shard, except that any shard's end token may pin the
  // next range for all of them.
  const bool bound = token.shard.count != 1 && !(pin && token.ended && token.fixed);
  ASSIGN_OR_RETURN(scan.point.shard,
                   ChooseShard(selection, bound ? std::optional(token.shard) : std::nullopt));

  switch (StartAfter(token, selection)) {
    case Start::kAfterPosition:
      RETURN_IF_ERROR(OpenRange(token.step, false, selection, scan));
      break;
    case Start::kNextRange:
      RETURN_IF_ERROR(OpenRange(token.fixed->range.end, true, selection, scan));
      break;
    case Start::kReplay:
      if (selection.reshuffle() && scan.spec.seed) scan.spec.seed = NextSeed(*scan.spec.seed);
      RETURN_IF_ERROR(OpenRange(collection_.first, false, selection, scan));
      break;
    case Start::kPinnedRange:
      if (scan.spec.indexed && !token.fixed->indexed) {
        if (scan.point.shard.count != 1 && !pin) return ShardsMustShareOrdering();
        RETURN_IF_ERROR(FixIndexed(selection, false, scan.spec, scan.findings));
      }
      RETURN_IF_ERROR(KeepRange(scan.spec.indexes().begin, selection, scan));
      break;
    case Start::kWithinRange:
      if (pin) return InvalidArgument("the token has fixed its range already");
      RETURN_IF_ERROR(KeepRange(token.step, selection, scan));
      break;
  }
  if (scan.follow && scan.point.fixed) return CannotFollow();
  return scan;
}

Status Planner::FixIndexed(const wire::Selection& selection, bool continues, ReadSpec& spec,
                           IndexFindings& findings) const {
  IndexedSpec& indexed = *spec.indexed;
  uint64_t oldest = spec.range.begin;
  if (indexed.kind == IndexedSpec::Kind::kRehearsal) {
    oldest = collection_.first;
  } else if (indexed.kind == IndexedSpec::Kind::kWindows && continues) {
    ASSIGN_OR_RETURN(const Window earlier, WindowFrom(indexed.oldest, selection));
    oldest = earlier.range.begin;
  }
  indexed.oldest = std::min(oldest, spec.range.begin);
  if (!selection.has_ordering()) return indexed_reads_.Fix(std::nullopt, spec, findings);
  ASSIGN_OR_RETURN(Ordering ordering, ParseOrdering(selection.ordering()));
  return indexed_reads_.Fix(std::move(ordering.use), spec, findings);
}

Status Planner::OpenRange(uint64_t start, bool continues, const wire::Selection& selection,
                          Scan& scan) const {
  const Shard shard = scan.point.shard;
  if (!scan.spec.in_arrival_order() && shard.count != 1 && !scan.point.pinned)
    return scan.spec.indexed ? ShardsMustShareOrdering() : ShardsMustAgree();
  ASSIGN_OR_RETURN(const Window window, WindowFrom(start, selection));
  scan.spec.range = window.range;
  if (scan.spec.indexed)
    RETURN_IF_ERROR(FixIndexed(selection, continues, scan.spec, scan.findings));
  scan.missed = shard.StepsBefore(window.range.begin) - shard.StepsBefore(window.wanted_begin);
  if (!selection.after().empty() && !selection.replay())
    scan.missed += TakeMissed(scan.spec, scan.findings);
  scan.point.step = scan.spec.indexes().begin;
  if (!scan.spec.in_arrival_order() || selection.replay() || scan.point.pinned)
    scan.point.fixed = scan.spec;
  return OkStatus();
}

Status Planner::KeepRange(uint64_t step, const wire::Selection& selection, Scan& scan) const {
  scan.point.step = step;
  scan.point.fixed = scan.spec;
  if (!selection.ordering().weights().empty()) {
    ASSIGN_OR_RETURN(const Ordering ordering, ParseOrdering(selection.ordering()));
    ASSIGN_OR_RETURN(const bool has_weights, indexed_reads_.HasWeights(*scan.spec.indexed));
    if (!has_weights) scan.findings.lagging = ordering.use;
  }
  return CheckCovers(selection, scan.spec.range);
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
      "a read that is shuffled, pinned or replayed, makes several epochs, or has balance, windows "
      "or rehearsal keeps its range and cannot follow");
}

}  // namespace exampled::storage
