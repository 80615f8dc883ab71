#include "daemon/handlers/filtered_scan.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "formats/statistics/statistics_json.h"
#include "formats/tensor/schema.h"

namespace exampled::daemon {
namespace {

// Gathers the selection's statistics, and passes them to `use` on a read thread.
Task GatherStatistics(Service& service, Call& call, const std::string& collection,
                      wire::Selection& selection,
                      absl::FunctionRef<Status(const Statistics&)> use) {
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await source.Plan(call, collection, selection));
  if (source.scan().follow || source.scan().spec.epochs != 1) {
    co_return InvalidArgument("only one pass over a range can be described, without following");
  }
  // The daemon gathers one set of statistics at a time, since each may take many megabytes. While
  // it holds the ticket, this call never waits for its client, which could otherwise block the
  // other calls.
  const FifoGate::Ticket ticket(service.statistics_gate, [&call] { call.Wake(); });
  CO_RETURN_IF_ERROR(co_await call.Until([&] { return ticket.first(); }));
  CO_RETURN_IF_ERROR(co_await call.Reserve(call.limits().statistics_bytes, "the statistics"));
  StatisticsCollector collector(call.limits().statistics_divisor);
  const auto add = [&](const storage::Record& record) {
    collector.Add(record.example);
    return true;
  };
  do {
    CO_RETURN_IF_ERROR(co_await service.runtime.readers.Read([&](storage::Reader& reader) {
      RETURN_IF_ERROR(source.Advance(reader, add));
      return source.scan().caught_up ? use(collector.Result()) : OkStatus();
    }));
    source.Report(call);
    CO_RETURN_IF_ERROR(call.cancelled());
  } while (!source.scan().caught_up);
  co_return OkStatus();
}

// Loads those features of the collection's schema that are arrays.
Task LoadArrays(Call& call, const std::string& collection, Schema& arrays) {
  std::string bytes;
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(bytes, reader.Schema(collection));
    return OkStatus();
  }));
  // Inference is how a schema that is too large for the daemon's memory gets replaced.
  if (bytes.empty() || !call.limits().CheckSchemaSize(bytes.size()).ok()) co_return OkStatus();
  CO_RETURN_IF_ERROR(co_await ReserveForSchema(call, bytes));
  CO_RETURN_IF_ERROR(co_await call.Read([&](storage::Reader& /*reader*/) -> Status {
    ASSIGN_OR_RETURN(arrays, SchemaFromBinary(bytes));
    std::erase_if(arrays.features, [](const SchemaFeature& feature) { return !feature.array; });
    arrays.features.shrink_to_fit();
    return OkStatus();
  }));
  call.SetMemoryUsage(0);
  co_return OkStatus();
}

}  // namespace

Task HandleDescribe(Service& service, Call& call) {
  wire::Describe& request = *call.request().mutable_describe();
  co_return co_await GatherStatistics(
      service, call, request.collection(), *request.mutable_selection(),
      [&](const Statistics& statistics) {
        call.reply().mutable_description()->set_json(StatisticsJson(statistics));
        return OkStatus();
      });
}

Task HandleInferSchema(Service& service, Call& call) {
  wire::InferSchema& request = *call.request().mutable_infer_schema();
  Schema declared;
  CO_RETURN_IF_ERROR(co_await LoadArrays(call, request.collection(), declared));
  ProposedSchema proposed;
  CO_RETURN_IF_ERROR(
      co_await GatherStatistics(service, call, request.collection(), *request.mutable_selection(),
                                [&](const Statistics& statistics) -> Status {
                                  ASSIGN_OR_RETURN(proposed, InferSchema(statistics, declared));
                                  return OkStatus();
                                }));
  call.SendNotices(proposed.notes);
  call.reply().mutable_schema()->set_schema(ToBinary(proposed.schema));
  co_return OkStatus();
}

}  // namespace exampled::daemon
