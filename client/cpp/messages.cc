#include "client/cpp/messages.h"

#include "base/bytes.h"
#include "base/names.h"
#include "base/text.h"
#include "exampled/proto/protocol.pb.h"
#include "formats/example/example.h"

namespace exampled {
namespace {

using std::chrono::milliseconds;

void ToWire(const Moment& moment, wire::Moment& message) {
  if (const Time* time = std::get_if<Time>(&moment)) {
    message.set_unix_ms(std::chrono::ceil<milliseconds>(time->time_since_epoch()).count());
  } else {
    message.set_age_ms(std::get<milliseconds>(moment).count());
  }
}

Moment FromWire(const wire::Moment& message) {
  if (message.has_age_ms()) return milliseconds(message.age_ms());
  return Time(milliseconds(message.unix_ms()));
}

}  // namespace

Status CheckSizes(const RecordView& record) {
  if (record.example) RETURN_IF_ERROR(CheckExampleSize(record.example->size()));
  return CheckTokenSize(record.token.size());
}

Status ToWire(const Selection& selection, wire::Selection& message) {
  if (!selection.cursor.empty()) RETURN_IF_ERROR(CheckName("cursor", selection.cursor));
  if (!IsUtf8(selection.where)) {
    return InvalidArgument("the filter is not UTF-8; write other bytes as \\xNN in quotes");
  }
  message.set_after(selection.after);
  message.set_cursor(selection.cursor);
  message.set_follow(selection.follow);
  if (selection.since) ToWire(*selection.since, *message.mutable_since());
  if (selection.until) ToWire(*selection.until, *message.mutable_until());
  if (selection.shuffle) message.set_shuffle(*selection.shuffle);
  if (selection.epochs) message.set_epochs(*selection.epochs);
  message.set_replay(selection.replay);
  if (selection.shard) {
    message.mutable_shard()->set_index(selection.shard->index);
    message.mutable_shard()->set_count(selection.shard->count);
  }
  message.set_where(selection.where);
  return OkStatus();
}

Selection FromWire(const wire::Selection& message) {
  Selection selection{.after = message.after(),
                      .cursor = message.cursor(),
                      .follow = message.follow(),
                      .replay = message.replay(),
                      .where = message.where()};
  if (message.has_since()) selection.since = FromWire(message.since());
  if (message.has_until()) selection.until = FromWire(message.until());
  if (message.has_shuffle()) selection.shuffle = message.shuffle();
  if (message.has_epochs()) selection.epochs = message.epochs();
  if (message.has_shard()) selection.shard = {message.shard().index(), message.shard().count()};
  return selection;
}

Status ToWire(const Ordering& ordering, wire::Selection& message) {
  if (!IsUtf8(ordering.balance) || (ordering.window && !IsUtf8(ordering.window->within)))
    return InvalidArgument("the name of a feature must be UTF-8");
  if (!ordering.balance.empty()) message.mutable_ordering()->set_balance(ordering.balance);
  for (const auto& [value, weight] : ordering.weights) {
    wire::Weight& added = *message.mutable_ordering()->add_weights();
    added.set_value(value);
    added.set_weight(weight);
  }
  if (ordering.window) {
    wire::Window& window = *message.mutable_ordering()->mutable_window();
    window.set_length(ordering.window->length);
    window.set_stride(ordering.window->stride);
    window.set_within(ordering.window->within);
  }
  if (ordering.rehearse) message.mutable_ordering()->set_rehearse(*ordering.rehearse);
  return OkStatus();
}

Ordering FromWire(const wire::Ordering& message) {
  Ordering ordering{.balance = message.balance()};
  for (const wire::Weight& each : message.weights()) ordering.weights[each.value()] = each.weight();
  const wire::Window& window = message.window();
  if (message.has_window()) ordering.window = {window.length(), window.stride(), window.within()};
  if (message.has_rehearse()) ordering.rehearse = message.rehearse();
  return ordering;
}

AppendCounts FromWire(const wire::AppendCounts& message) {
  return {message.stored(), message.duplicates(), message.skipped()};
}

wire::AppendCounts TakeNewCounts(const wire::AppendCounts& total, wire::AppendCounts& seen) {
  wire::AppendCounts added;
  added.set_stored(total.stored() - seen.stored());
  added.set_duplicates(total.duplicates() - seen.duplicates());
  added.set_skipped(total.skipped() - seen.skipped());
  added.set_removed(total.removed() - seen.removed());
  seen = total;
  return added;
}

std::string RemovedTokensNotice(uint64_t records) {
  return fmt::format(
      "{} not stored, because {} to a record that was erased or has expired; send a correction "
      "under a new token",
      Plural(records, "record") + (records == 1 ? " was" : " were"),
      records == 1 ? "its token belongs" : "each one's token belongs");
}

std::optional<Time> TimeFromWire(int64_t unix_ms) {
  return unix_ms == 0 ? std::nullopt : std::optional(Time(milliseconds(unix_ms)));
}

void MakeAnonymous(wire::Source& source) {
  source.Clear();
  source.set_name(fmt::format("{:016x}{:016x}", RandomId(), RandomId()));
  source.set_anonymous(true);
}

}  // namespace exampled
