#include <algorithm>
#include <optional>

#include <exampled/limits.h>

#include "base/names.h"
#include "base/text.h"
#include "daemon/events/events.h"
#include "daemon/handlers/batcher.h"
#include "daemon/handlers/index_updates.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "ipc/frames.h"

namespace exampled::daemon {
namespace {

// A subscription to the changes of one read's collection. It remembers them, so that none is lost
// between reading the store and starting to wait.
class CollectionWatcher {
 public:
  CollectionWatcher(ChangeFeed& changes, Call& call)
      : call_(call),
        watch_(changes, call.request().read().collection(), [this](ChangeFeed::Kind kind) {
          if (kind == ChangeFeed::Kind::kErasure) erased_ = true;
          changed_ = true;
          call_.Wake();
        }) {}

  Task AwaitChange() {
    CO_RETURN_IF_ERROR(co_await call_.Until([this] { return changed_; }));
    changed_ = false;
    co_return OkStatus();
  }

  // Returns whether there has been an erasure since the last call. A read thread may call it.
  bool TakeErasure() { return erased_.exchange(false); }

 private:
  Call& call_;
  bool changed_ = false;
  std::atomic<bool> erased_ = false;
  ChangeFeed::Watch watch_;
};

Task AwaitCollection(Call& call, CollectionWatcher& watcher) {
  const std::string& collection = call.request().read().collection();
  const std::vector<std::string> notice = {fmt::format(
      "there is no collection {} yet; waiting for its first record", Quote(collection))};
  for (bool first = true;; first = false) {
    bool exists = false;
    CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
      ASSIGN_OR_RETURN(exists, reader.Exists(collection));
      return OkStatus();
    }));
    if (exists) co_return OkStatus();
    if (first) {
      call.ReleaseNotices();
      call.SendNotices(notice);
    }
    CO_RETURN_IF_ERROR(co_await watcher.AwaitChange());
  }
}

Task FindSchema(Call& call, std::optional<Schema>& schema) {
  const wire::Read& read = call.request().read();
  std::string bytes = read.tensors().schema();
  if (bytes.empty()) {
    CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
      ASSIGN_OR_RETURN(bytes, StoredSchema(reader, read.collection(), call.limits()));
      return OkStatus();
    }));
  }
  CO_RETURN_IF_ERROR(co_await ReserveForSchema(call, bytes));
  co_return co_await call.Read([&](storage::Reader& /*reader*/) -> Status {
    ASSIGN_OR_RETURN(schema, SchemaFromBinary(bytes));
    return Batcher::CheckSchema(read, read.selection().ordering().window().length(), call.limits(),
                                *schema);
  });
}

Status CheckStateDelivery(const wire::Read& read, uint64_t bytes) {
  if (bytes <= kMaxCursorStateBytes || read.state_delivery() == wire::Read::STATE_IN_PARTS)
    return OkStatus();
  return FailedPrecondition(
      "cursor {} has a state of {}, and this client can take only 4 MiB; upgrade the client",
      Quote(read.selection().cursor()), ByteSize(bytes));
}

// Sends the scan's large state, a part at a time. `held` is as for Open.
Task SendLargeState(Call& call, size_t held, const storage::Scan& scan) {
  const storage::LargeState state = *scan.large_state;
  for (uint64_t offset = 0; offset < state.bytes; offset += kStatePartBytes) {
    wire::Reply reply;
    wire::StatePart& part = *reply.mutable_state_part();
    part.set_id(state.id);
    part.set_total_bytes(state.bytes);
    part.set_offset(offset);
    const auto load = [&](storage::Reader& reader) -> Status {
      ASSIGN_OR_RETURN(*part.mutable_data(), reader.ReadStatePart(scan, offset));
      return OkStatus();
    };
    CO_RETURN_IF_ERROR(co_await call.Read(
        load, std::min(held + kStatePartBytes, call.limits().largest_allocation)));
    call.SetMemoryUsage(held);
    call.Send(std::move(reply));
  }
  co_return OkStatus();
}

// `held` is the memory that the call holds already.
Task Open(Service& service, Call& call, size_t held, FilteredScan& source) {
  const wire::Read& read = call.request().read();
  const uid_t owner = call.peer().uid;
  if (read.has_reconnect() || read.selection().cursor().empty()) {
    co_return co_await source.Plan(call, read.collection(), [&](storage::Reader& reader) {
      return read.has_reconnect() ? reader.Reconnect(read, owner)
                                  : reader.Plan(read.collection(), read.selection(), owner);
    });
  }
  // Opening a cursor is a change, so it waits for any commit that this connection sent earlier.
  CO_RETURN_IF_ERROR(co_await call.AcquireChangeGate());
  // If the cursor's state is larger than there is memory reserved for, we try again with more. We
  // also try again after updating an index that lags. The connection's later changes wait until
  // then.
  std::optional<storage::IndexUse> lagging;
  bool index_is_updated = false;
  size_t reserved = 0;
  size_t needed = 0;
  const auto open = [&](storage::Writer& writer) -> Status {
    if (!index_is_updated) {
      ASSIGN_OR_RETURN(storage::Scan trial,
                       writer.PeekCursor(read.collection(), read.selection(), owner));
      if ((lagging = std::move(trial.findings.lagging))) return OkStatus();
    }
    if (read.state_delivery() != wire::Read::STATE_NOT_WANTED) {
      ASSIGN_OR_RETURN(
          const uint64_t bytes,
          writer.CursorStateBytes(read.collection(), read.selection().cursor(), owner));
      RETURN_IF_ERROR(CheckStateDelivery(read, bytes));
      needed = bytes > kMaxCursorStateBytes ? 0 : bytes;
    }
    if (needed > reserved) return OkStatus();
    return source.Start(writer.OpenCursor(read.collection(), read.selection(), owner,
                                          read.state_delivery() != wire::Read::STATE_NOT_WANTED));
  };
  while (true) {
    CO_RETURN_IF_ERROR(co_await service.runtime.writer.Write(reserved, open, call.lane()));
    if (lagging && !std::exchange(index_is_updated, true)) {
      CO_RETURN_IF_ERROR(co_await UpdateIndex(call, read.collection(), *lagging));
      continue;
    }
    if (needed <= reserved) break;
    reserved = needed;
    CO_RETURN_IF_ERROR(co_await call.Reserve(
        std::min(held + needed, call.limits().largest_allocation), "the cursor's state"));
  }
  call.ReleaseChangeGate();
  source.scan().max_window_bytes = call.limits().window_bytes;
  // A read that this one has just fenced out may be waiting for records, and must be woken.
  service.changes.Announce(read.collection());
  co_return OkStatus();
}

// Sends batches until the read ends.
Task SendBatches(Service& service, Call& call, CollectionWatcher& watcher, FilteredScan& source,
                 Batcher& batcher) {
  // A batch keeps its memory from turn to turn, because concurrent ones could otherwise fill the
  // memory before any was done. This many turns are enough for the largest. The limit keeps a read
  // whose filter matches little from blocking the others.
  constexpr int kMaxTurns = 16;
  // This bounds how long the connection's other calls wait for a read that keeps its thread.
  constexpr int kMaxTurnsInOneJob = 32;
  for (int turns = 0; !batcher.limit_reached() && !source.scan().finished();) {
    if (source.scan().caught_up) CO_RETURN_IF_ERROR(co_await watcher.AwaitChange());
    CO_RETURN_IF_ERROR(co_await call.Until([&] { return call.credit > 0; }));
    const size_t reserved = batcher.PlanTurn();
    Batcher::Output output;
    uint64_t records = 0;
    const auto work = [&](storage::Reader& reader) {
      for (int turn = 1;; ++turn) {
        if (watcher.TakeErasure()) batcher.Rewind();
        Status status = batcher.Produce(reader, call.credit);
        output = batcher.Take();
        records += output.records;
        const bool more = (call.credit -= output.batches) != 0 && output.batches != 0 &&
                          !batcher.limit_reached() && !source.scan().caught_up;
        if (!status.ok() || !more || turn == kMaxTurnsInOneJob ||
            !call.MayGoOn(output.frames.size()) || batcher.PlanTurn() > reserved)
          return status;
        call.SendFromReadThread(std::move(output.frames));
      }
    };
    const Status status = co_await call.Read(work, reserved);
    if (records != 0) service.events.Note({.records_streamed = records});
    if (output.batches != 0 || records != 0 || source.scan().caught_up || ++turns == kMaxTurns) {
      turns = 0;
      if (service.runtime.memory.under_pressure()) batcher.Shrink();
      call.SetMemoryUsage(batcher.held());
    }
    call.SendFrames(std::move(output.frames));
    call.SendNotices(source.TakeWarnings());
    CO_RETURN_IF_ERROR(status);
  }
  batcher.End(*call.reply().mutable_ended());
  co_return OkStatus();
}

wire::Reply Opened(const wire::Read& read, storage::Scan& scan) {
  wire::Reply reply;
  wire::ReadOpened& opened = *reply.mutable_opened();
  opened.set_token(scan.Token());
  opened.set_range_end(scan.spec.range.end);
  opened.set_cardinality(scan.cardinality);
  opened.set_window_length(scan.spec.window_length());
  opened.set_mix_credit(scan.mix_credit);
  if (read.has_limit() && scan.cardinality >= 0) {
    opened.set_cardinality(std::min<uint64_t>(scan.cardinality, read.limit()));
  } else if (read.has_limit() && scan.cardinality == storage::kInfinite) {
    opened.set_cardinality(std::min<uint64_t>(read.limit(), storage::ReadSpec::kInfinity));
  }
  if (scan.cursor_state) opened.set_cursor_state(*std::exchange(scan.cursor_state, std::nullopt));
  if (scan.for_loader) opened.MergeFrom(*scan.for_loader);
  opened.set_missed(std::exchange(scan.missed, 0));
  return reply;
}

}  // namespace

Task HandleRead(Service& service, Call& call) {
  wire::Read& read = *call.request().mutable_read();
  CO_RETURN_IF_ERROR(FilteredScan::Prepare(*read.mutable_selection()));
  if (!read.origin().empty()) CO_RETURN_IF_ERROR(CheckName("origin", read.origin()));
  call.credit = read.credit();
  // Clients take a notice that precedes ReadOpened to mean that the collection, and so their
  // cursor, does not exist.
  call.HoldNotices();
  if (read.refresh() && !read.has_reconnect())
    CO_RETURN_IF_ERROR(co_await Refresh(service, call, read.collection()));
  if (read.min_records() != 0 && !read.has_reconnect())
    CO_RETURN_IF_ERROR(co_await RequireRecords(call));
  CollectionWatcher watcher(service.changes, call);
  if (read.selection().follow() && read.selection().after().empty())
    CO_RETURN_IF_ERROR(co_await AwaitCollection(call, watcher));

  // The schema is checked before the cursor is opened, so that a read which cannot start fences
  // nobody out.
  std::optional<Schema> schema;
  if (read.has_tensors() && !read.tensors().columns())
    CO_RETURN_IF_ERROR(co_await FindSchema(call, schema));
  const size_t schema_bytes = schema ? Batcher::SchemaBytes(*schema) : 0;
  call.SetMemoryUsage(schema_bytes);
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await Open(service, call, schema_bytes, source));
  source.scan().origin = read.origin();
  // A token or a cursor may have brought windows that the selection did not name.
  if (source.scan().spec.window_length() != 0 && !read.origin().empty())
    co_return InvalidArgument("windows have no identities, so they cannot be read with an origin");
  if (const uint32_t length = source.scan().spec.window_length();
      length != 0 && read.has_tensors()) {
    if (!schema)
      co_return InvalidArgument("a table has no place for windows; read them as tensors");
    CO_RETURN_IF_ERROR(Batcher::CheckSchema(read, length, call.limits(), *schema));
  }
  if (source.scan().large_state)
    CO_RETURN_IF_ERROR(co_await SendLargeState(call, schema_bytes, source.scan()));
  wire::Reply opened = Opened(read, source.scan());
  if (schema) opened.mutable_opened()->set_schema(ToBinary(*schema));
  call.SetMemoryUsage(schema_bytes);
  call.Send(std::move(opened));
  call.ReleaseNotices();
  call.SendNotices(std::exchange(source.scan().findings.notices, {}));
  if (source.scan().spec.endless() && source.scan().spec.epoch_size() == 0)
    call.SendNotices({"there are no records to repeat, so this endless read ends at once"});
  if (const uint64_t newer = source.scan().held_back; newer != 0) {
    call.SendNotices(
        {fmt::format("this range is finished; the cursor goes on to {} once each of its shards has "
                     "committed its end token, as --commit does",
                     Plural(newer, "newer record"))});
  }

  const auto batcher =
      read.has_tensors()
          ? Batcher::OfTensors(call.request(), source, call.limits(), std::move(schema))
          : Batcher::OfRecords(call.request(), source, call.limits());
  // Earlier erasures do not matter, because no record has been read yet.
  watcher.TakeErasure();
  call.SetMemoryUsage(batcher->held());
  co_return co_await SendBatches(service, call, watcher, source, *batcher);
}

Task HandlePin(Service& /*service*/, Call& call) {
  wire::Pin& request = *call.request().mutable_pin();
  wire::Pinned& pinned = *call.reply().mutable_pinned();
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await source.Plan(
      call, request.collection(), [&](storage::Reader& reader) -> StatusOr<storage::Scan> {
        RETURN_IF_ERROR(FilteredScan::Prepare(*request.mutable_selection()));
        return reader.Pin(request.collection(), request.selection());
      }));
  pinned.set_token(source.scan().Token());
  pinned.set_missed(source.scan().missed);
  call.SendNotices(source.scan().findings.notices);
  if (!request.selection().where().empty())
    call.SendNotices({"a token holds no filter: give it to each read"});
  if (pinned.missed() != 0) {
    call.SendNotices({Plural(pinned.missed(), "record") + " expired before they could be pinned"});
  }
  co_return OkStatus();
}

Task HandleGet(Service& /*service*/, Call& call) {
  const wire::Get& request = call.request().get();
  std::string frame;
  BeginFrame(wire::Reply::kBatchFieldNumber, frame);
  const size_t most = call.limits().read_batch_bytes;
  wire::RecordBatch rest;
  const auto fetch = [&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(const bool skips,
                     request.skip_missing() ? reader.Exists(request.collection()) : false);
    for (const std::string& token : request.tokens()) {
      const Status found = reader.Get(request.collection(), token, [&](const RecordView& record) {
        EncodeRecord(record, frame);
      });
      if (!skips || !absl::IsNotFound(found)) RETURN_IF_ERROR(found);
      if (skips) rest.set_tokens_answered(rest.tokens_answered() + 1);
      if (frame.size() >= most) break;
    }
    return OkStatus();
  };
  CO_RETURN_IF_ERROR(co_await call.Read(fetch, 2 * (most + kMaxExampleBytes)));
  call.SetMemoryUsage(0);
  EndFrame(0, call.request().id(), rest, frame);
  call.SendFrames(std::move(frame));
  co_return OkStatus();
}

}  // namespace exampled::daemon
