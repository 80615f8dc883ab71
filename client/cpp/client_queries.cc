// The client's calls that are one request and one reply.
#include <exampled/client.h>

#include "base/text.h"
#include "client/cpp/client_state.h"
#include "client/cpp/commit.h"

namespace exampled {

StatusOr<std::string> Client::Pin(std::string_view collection, const Selection& selection,
                                  const Ordering& ordering) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, selection, *request.mutable_pin()));
  RETURN_IF_ERROR(state_->AddOrdering(ordering, *request.mutable_pin()->mutable_selection()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.pinned().token();
}

StatusOr<int64_t> Client::Count(std::string_view collection, const Selection& selection,
                                CountLevel level, const Ordering& ordering) {
  wire::Request request;
  wire::Count& count = *request.mutable_count();
  RETURN_IF_ERROR(SetTarget(collection, selection, count));
  RETURN_IF_ERROR(state_->AddOrdering(ordering, *count.mutable_selection()));
  count.mutable_options()->set_compute_level(
      level == CountLevel::kLow ? wire::CardinalityOptions::CARDINALITY_COMPUTE_LOW
                                : wire::CardinalityOptions::CARDINALITY_COMPUTE_MODERATE);
  count.set_scan(level == CountLevel::kScan);
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.counted().cardinality();
}

StatusOr<std::vector<ValueCount>> Client::CountBy(std::string_view collection,
                                                  std::string_view feature,
                                                  const Selection& selection,
                                                  const Ordering& ordering) {
  if (!IsUtf8(feature)) return InvalidArgument("the name of a feature must be UTF-8");
  wire::Request request;
  wire::CountBy& count = *request.mutable_count_by();
  RETURN_IF_ERROR(SetTarget(collection, selection, count));
  RETURN_IF_ERROR(ToWire(ordering, *count.mutable_selection()));
  count.set_feature(std::string(feature));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  const wire::ValueCounts& reply = received.reply.value_counts();
  std::vector<ValueCount> counts;
  for (const auto& value : reply.values()) counts.push_back({value.example(), value.records()});
  if (reply.missing() != 0) counts.push_back({"", reply.missing()});
  return counts;
}

StatusOr<std::string> Client::Compare(std::string_view collection, const Selection& selection,
                                      const Selection& baseline) {
  RETURN_IF_ERROR(state_->channel.RequireOrderings());
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, selection, *request.mutable_describe()));
  RETURN_IF_ERROR(ToWire(baseline, *request.mutable_describe()->mutable_baseline()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.description().json();
}

StatusOr<std::string> Client::Describe(std::string_view collection, const Selection& selection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, selection, *request.mutable_describe()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  return received.reply.description().json();
}

Status Client::Commit(std::string_view collection, std::string_view cursor,
                      std::span<const std::string> tokens, std::optional<std::string_view> state) {
  const CursorTokens one{
      std::string(collection), std::string(cursor), {tokens.begin(), tokens.end()}};
  return CommitTogether({&one, 1}, state);
}

Status Client::CommitTogether(std::span<const CursorTokens> cursors,
                              std::optional<std::string_view> state) {
  return CommitCursors(state_->channel, cursors, state);
}

StatusOr<std::vector<CursorInfo>> Client::ListCursors(std::string_view collection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_list_cursors()));
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  std::vector<CursorInfo> cursors;
  for (const wire::CursorInfo& info : received.reply.cursors().cursors()) {
    cursors.push_back({.name = info.name(),
                       .owner_uid = info.owner_uid(),
                       .options = FromWire(info.options()),
                       .shards = info.shards(),
                       .behind = info.behind(),
                       .state_bytes = info.state_bytes(),
                       .committed = TimeFromWire(info.committed_unix_ms())});
  }
  return cursors;
}

Status Client::DeleteCursor(std::string_view collection, std::string_view cursor,
                            std::optional<uint32_t> owner_uid) {
  wire::Request request;
  if (owner_uid) request.mutable_delete_cursor()->set_owner_uid(*owner_uid);
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_delete_cursor()));
  RETURN_IF_ERROR(CheckName("cursor", cursor));
  request.mutable_delete_cursor()->set_cursor(std::string(cursor));
  return state_->channel.Call(request, Channel::Retry::kIfNotSent).status();
}

StatusOr<std::vector<CollectionInfo>> Client::List() {
  wire::Request request;
  request.mutable_list();
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  std::vector<CollectionInfo> collections;
  for (const wire::CollectionInfo& info : received.reply.collections().collections()) {
    collections.push_back({.name = info.name(),
                           .records = info.records(),
                           .bytes = info.bytes(),
                           .oldest = TimeFromWire(info.oldest_unix_ms()),
                           .newest = TimeFromWire(info.newest_unix_ms())});
  }
  return collections;
}

StatusOr<DaemonStatus> Client::GetStatus() {
  wire::Request request;
  request.mutable_status();
  ASSIGN_OR_RETURN(const Received received, state_->channel.Call(request));
  const wire::DaemonStatus& status = received.reply.status();
  return DaemonStatus{.version = status.version(),
                      .pid = status.pid(),
                      .started = TimeFromWire(status.started_unix_ms()).value_or(Time()),
                      .state_dir = status.state_dir(),
                      .connections = status.connections(),
                      .collections = status.collections(),
                      .records = status.records(),
                      .store_bytes = status.store_bytes(),
                      .free_bytes = status.free_bytes()};
}

StatusOr<uint64_t> Client::Delete(std::string_view collection) {
  wire::Request request;
  RETURN_IF_ERROR(SetTarget(collection, *request.mutable_delete_()));
  ASSIGN_OR_RETURN(const Received received,
                   state_->channel.Call(request, Channel::Retry::kIfNotSent));
  return received.reply.deleted().records();
}

}  // namespace exampled
