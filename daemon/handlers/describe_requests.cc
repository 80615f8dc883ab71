#include "daemon/handlers/requests.h"
#include "daemon/handlers/statistics_turn.h"
#include "formats/statistics/drift.h"
#include "formats/statistics/statistics_json.h"
#include "formats/tensor/schema.h"

namespace exampled::daemon {
namespace {

// Gathers the selection's statistics, and passes them to `use` on a read thread.
Task GatherStatistics(Service& service, Call& call, const std::string& collection,
                      wire::Selection& selection,
                      absl::FunctionRef<Status(const Statistics&)> use) {
  StatisticsTurn turn(service, call);
  FilteredScan source;
  CO_RETURN_IF_ERROR(co_await turn.Plan(collection, selection, source));
  CO_RETURN_IF_ERROR(co_await turn.Begin());
  co_return co_await turn.Gather(
      source, 1, [&](const StatisticsCollector& collector) { return use(collector.Result()); });
}

Task Compare(Service& service, Call& call) {
  wire::Describe& request = *call.request().mutable_describe();
  StatisticsTurn turn(service, call);
  FilteredScan selected;
  FilteredScan baseline;
  CO_RETURN_IF_ERROR(
      co_await turn.Plan(request.collection(), *request.mutable_selection(), selected));
  CO_RETURN_IF_ERROR(
      co_await turn.Plan(request.collection(), *request.mutable_baseline(), baseline));
  CO_RETURN_IF_ERROR(co_await turn.Begin());
  Statistics first;
  CO_RETURN_IF_ERROR(co_await turn.Gather(selected, 2, [&](const StatisticsCollector& collector) {
    first = collector.Result(kValuesToCompare);
    return first.examples != 0 ? OkStatus()
                               : FailedPrecondition("the selection has no records to compare");
  }));
  co_return co_await turn.Gather(baseline, 2, [&](const StatisticsCollector& collector) {
    const Statistics second = collector.Result(kValuesToCompare);
    if (second.examples == 0)
      return FailedPrecondition("the baseline has no records to compare with");
    call.reply().mutable_description()->set_json(DriftJson(first, second));
    return OkStatus();
  });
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
  if (request.has_baseline()) co_return co_await Compare(service, call);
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
