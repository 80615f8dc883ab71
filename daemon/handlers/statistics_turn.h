#pragma once

#include <optional>
#include <string>

#include "daemon/handlers/filtered_scan.h"
#include "daemon/handlers/service.h"
#include "daemon/session/call.h"
#include "formats/statistics/statistics.h"

namespace exampled::daemon {

// A call's turn to gather statistics. The daemon gathers one set at a time, since each may take
// many megabytes. During its turn a call never waits for its client, which could otherwise block
// the other calls.
class StatisticsTurn {
 public:
  StatisticsTurn(Service& service, Call& call) : service_(service), call_(call) {}

  // Plans a scan, which must be done before the turn begins.
  Task Plan(const std::string& collection, wire::Selection& selection, FilteredScan& source) {
    CO_RETURN_IF_ERROR(co_await source.Plan(call_, collection, selection));
    if (source.scan().follow || source.scan().spec.epochs != 1)
      co_return InvalidArgument("only one pass over a range can be described, without following");
    if (source.scan().spec.window_length() != 0)
      co_return InvalidArgument(
          "windows have no values to count or describe; leave them out to see their records");
    co_return OkStatus();
  }

  Task Begin() {
    ticket_.emplace(service_.statistics_gate, [this] { call_.Wake(); });
    CO_RETURN_IF_ERROR(co_await call_.Until([this] { return ticket_->first(); }));
    co_return co_await call_.Reserve(call_.limits().statistics_bytes, "the statistics");
  }

  Task Run(ReadWork work) { co_return co_await service_.runtime.readers.Read(work); }

  // Visits the scan's records, until `visit` returns false.
  Task VisitAll(FilteredScan& source, storage::RecordVisitor visit) {
    bool more = true;
    const auto advance = [&](storage::Reader& reader) {
      return source.Advance(reader,
                            [&](const storage::Record& record) { return more = visit(record); });
    };
    do {
      CO_RETURN_IF_ERROR(co_await Run(advance));
      source.Report(call_);
      CO_RETURN_IF_ERROR(call_.cancelled());
    } while (more && !source.scan().caught_up);
    co_return OkStatus();
  }

  // Gathers the scan's statistics in one `parts`-th of the memory, and passes them to `use` on a
  // read thread.
  Task Gather(FilteredScan& source, size_t parts,
              absl::FunctionRef<Status(const StatisticsCollector&)> use) {
    StatisticsCollector collector(parts * call_.limits().statistics_divisor);
    CO_RETURN_IF_ERROR(co_await VisitAll(source, [&](const storage::Record& record) {
      collector.Add(record.example);
      return true;
    }));
    co_return co_await Run([&](storage::Reader& /*reader*/) { return use(collector); });
  }

 private:
  Service& service_;
  Call& call_;
  std::optional<FifoGate::Ticket> ticket_;
};

}  // namespace exampled::daemon
