#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "daemon/config/access.h"
#include "daemon/handlers/filtered_scan.h"
#include "daemon/handlers/requests.h"
#include "daemon/session/call.h"
#include "formats/tensor/schema_check.h"

namespace exampled::daemon {
namespace {

// A record visitor that counts the records which do not fit a schema.
class SchemaViolationCounter {
 public:
  SchemaViolationCounter(Schema schema, const storage::Scan& scan)
      : checker_(std::make_shared<SchemaChecker>(std::move(schema))), scan_(scan) {}

  bool operator()(const storage::Record& record) {
    const Status fit = checker_->Check(record.example);
    if (!fit.ok() && violations_++ == 0) {
      first_ =
          fmt::format("the first, with token {}, {}", Quote(scan_.TokenOf(record)), Message(fit));
    }
    return true;
  }

  // Describes the records that do not fit, or returns an empty string if all of them fit.
  std::string Summary() const {
    if (violations_ == 0) return "";
    return fmt::format("the schema does not fit {} already there: {}",
                       Plural(violations_, "record"), first_);
  }

 private:
  std::shared_ptr<SchemaChecker> checker_;
  const storage::Scan& scan_;
  uint64_t violations_ = 0;
  std::string first_;
};

// Adds the most frequent kind of each feature in a small random sample of the collection.
Status SampleKinds(storage::Reader& reader, const std::string& collection, uid_t uid,
                   size_t max_keys, wire::Schema& to) {
  constexpr int kRecords = 256;
  constexpr size_t kBytes = 256 << 10;
  wire::Selection shuffled;
  shuffled.set_shuffle(0);
  ASSIGN_OR_RETURN(storage::Scan scan, reader.Plan(collection, shuffled, uid));
  std::map<std::string, std::array<int, 4>, std::less<>> counts;
  int records = 0;
  size_t bytes = 0;
  const auto count = [&](const storage::Record& record) {
    ForEachFeature(record.example, [&](std::string_view key, const FeatureView& feature) {
      if (feature.kind() == FeatureKind::kNone) return;
      auto found = counts.find(key);
      if (found == counts.end() && counts.size() < max_keys)
        found = counts.try_emplace(std::string(key)).first;
      if (found != counts.end()) ++found->second[static_cast<size_t>(feature.kind())];
    });
    return ++records < kRecords && (bytes += record.example.size()) < kBytes;
  };
  while (records == 0 && !scan.caught_up) RETURN_IF_ERROR(reader.Advance(scan, count));
  for (const auto& [key, of_kind] : counts) {
    wire::SampledFeature& feature = *to.add_kinds();
    feature.set_key(key);
    const auto kind = static_cast<FeatureKind>(std::ranges::max_element(of_kind) - of_kind.begin());
    feature.set_dtype(static_cast<int>(DTypeOf(kind)));
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::string> StoredSchema(storage::Reader& reader, const std::string& collection,
                                   const MemoryLimits& limits) {
  ASSIGN_OR_RETURN(const bool exists, reader.Exists(collection));
  if (!exists) return NotFound("there is no collection {}", Quote(collection));
  ASSIGN_OR_RETURN(std::string stored, reader.Schema(collection));
  if (stored.empty()) {
    return FailedPrecondition("collection {} has no schema: set one, or give the read its own",
                              Quote(collection));
  }
  RETURN_IF_ERROR(limits.CheckSchemaSize(stored.size()));
  return stored;
}

Task ReserveForSchema(Call& call, std::string_view schema) {
  // A schema that is too large for any daemon is refused by its parser.
  if (schema.size() > kMaxSchemaBytes) co_return OkStatus();
  CO_RETURN_IF_ERROR(call.limits().CheckSchemaSize(schema.size()));
  constexpr size_t kGrowth = 32;
  co_return co_await call.Reserve(kGrowth * schema.size(), "the schema");
}

Task HandleSetSchema(Service& service, Call& call) {
  const wire::SetSchema& request = call.request().set_schema();
  call.reply().mutable_done();
  if (request.schema().empty()) {
    co_return co_await call.Write(
        [&](storage::Writer& writer) { return writer.SetSchema(request.collection(), ""); });
  }
  CO_RETURN_IF_ERROR(co_await ReserveForSchema(call, request.schema()));
  FilteredScan source;
  storage::Scan& scan = source.scan();
  std::optional<SchemaViolationCounter> audit;
  std::string canonical;
  const auto prepare = [&](storage::Writer& writer) -> Status {
    ASSIGN_OR_RETURN(Schema schema, SchemaFromBinary(request.schema()));
    canonical = ToBinary(schema);
    audit.emplace(std::move(schema), scan);
    return writer.Create(request.collection());
  };
  CO_RETURN_IF_ERROR(co_await service.runtime.writer.Write(0, prepare, call.lane()));
  wire::Selection everything;
  everything.set_follow(true);
  CO_RETURN_IF_ERROR(co_await source.Plan(call, request.collection(), everything));
  const auto visit = [&](const storage::Record& record) { return (*audit)(record); };
  CO_RETURN_IF_ERROR(co_await source.VisitAll(call, visit));

  const SchemaViolationCounter audited = *audit;
  const storage::Scan scanned = scan;
  CO_RETURN_IF_ERROR(co_await call.Write([&](storage::Writer& writer) {
    // This checks the records that other connections have appended since the scan. The write thread
    // may run it again, so it first restores its starting state.
    scan = scanned;
    audit.emplace(audited);
    do {
      RETURN_IF_ERROR(writer.Advance(scan, visit));
    } while (!scan.caught_up);
    if (!audit->Summary().empty() && !request.force()) {
      return FailedPrecondition("{}. Use --force to set it all the same", audit->Summary());
    }
    return writer.SetSchema(request.collection(), canonical);
  }));
  if (const std::string finding = audit->Summary(); !finding.empty()) call.SendNotices({finding});
  co_return OkStatus();
}

Task HandleGetSchema(Service& service, Call& call) {
  const wire::GetSchema& request = call.request().get_schema();
  const bool with_kinds =
      request.with_kinds() && May(service.config, call.peer(), Right::kRead, request.collection());
  const auto load = [&](storage::Reader& reader) -> Status {
    ASSIGN_OR_RETURN(std::string schema, reader.Schema(request.collection()));
    RETURN_IF_ERROR(call.limits().CheckSchemaSize(schema.size()));
    wire::Schema& reply = *call.reply().mutable_schema();
    reply.set_schema(std::move(schema));
    // The kinds are only advice, so a collection that is new or damaged just has none.
    if (with_kinds) {
      SampleKinds(reader, request.collection(), call.peer().uid,
                  kMaxSchemaFeatures / call.limits().statistics_divisor, reply)
          .IgnoreError();
    }
    return OkStatus();
  };
  co_return co_await call.Read(load, std::min(call.limits().schema_bytes, kMaxSchemaBytes));
}

}  // namespace exampled::daemon
