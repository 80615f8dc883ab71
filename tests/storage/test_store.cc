#include "tests/storage/test_store.h"

#include <filesystem>

#include <google/protobuf/text_format.h>

#include "storage/maintenance/integrity_check.h"
#include "storage/sqlite/format.h"
#include "storage/sqlite/wal_check.h"
#include "tests/support/test.h"

namespace exampled::storage {

TestStore::TestStore() { Reopen(); }

void TestStore::PurgeRemoved() const {
  for (PurgePass pass; VALUE(store->PurgeStep(pass)) || VALUE(store->ShrinkStep(true)) != 0;) {
  }
  REQUIRE(VALUE(store->TruncateWal()));
}

void TestStore::Compact() const {
  while (VALUE(store->CompactStep())) {
  }
}

uint64_t TestStore::Expire(const CollectionLimits& retention) const {
  uint64_t removed = 0;
  for (Expiry expiry{.more = true}; expiry.more; removed += expiry.removed)
    REQUIRE_OK(
        store->Write([&](Writer& writer) { expiry = VALUE(writer.Expire("c", retention)); }));
  return removed;
}

void TestStore::Erase(absl::FunctionRef<bool(const Record&)> should_remove) const {
  for (Scan scan = VALUE(Plan()); !scan.caught_up;)
    REQUIRE_OK(Write([&](Writer& writer) { return writer.Erase(scan, should_remove).status(); }));
}

uint64_t TestStore::BytesAfterPurge() const {
  PurgeRemoved();
  return store->monitor().Usage().store_bytes;
}

uint64_t TestStore::PagesWritten(absl::FunctionRef<void()> work) const {
  REQUIRE(VALUE(store->TruncateWal()));
  work();
  return std::filesystem::file_size(scratch.Path(kDatabaseFile) + "-wal") /
         (kWalFrameHeaderBytes + kPageBytes);
}

void TestStore::Ruin(std::string_view text) {
  Close();
  std::string file = ReadFile(scratch.Path(kDatabaseFile));
  const size_t at = file.find(text);
  REQUIRE(at != std::string::npos);
  for (const size_t i : {at, at + 1}) file[i] = static_cast<char>(~file[i]);
  scratch.Write(kDatabaseFile, file);
}

Strings TestStore::Problems() const {
  IntegrityCheck check;
  while (!check.done()) REQUIRE_OK(reader->Check(check));
  return check.problems();
}

void TestStore::Close() {
  reader.reset();
  store.reset();
}

void TestStore::Reopen() {
  Close();
  const FeatureValues first_byte{
      [](std::string_view example, std::string_view /*feature*/, std::string& value) {
        return (value = example.substr(0, 1)) != "-";
      },
      [](std::string_view text) { return Strings{std::string(text)}; }};
  store = VALUE(Store::Open(scratch.path(),
                            {[this] { return now.load(); }, [this] { return uptime.load(); }},
                            first_byte, index_memory));
  reader = VALUE(store->NewReader());
}

std::unique_ptr<Database> TestStore::Sql() const {
  return VALUE(Database::Open(scratch.Path(kDatabaseFile), Database::Access::kWrite));
}

Status TestStore::Write(absl::FunctionRef<Status(Writer&)> change) const {
  Status status;
  RETURN_IF_ERROR(store->Write([&](Writer& writer) { status = change(writer); }));
  return status;
}

StatusOr<wire::Appended> TestStore::Append(const std::vector<RecordView>& records,
                                           const std::string& request) const {
  wire::Append append;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(request, &append));
  if (append.collection().empty()) append.set_collection("c");
  wire::Appended result;
  const auto check = [](std::string_view example) {
    return example == "bad" ? InvalidArgument("is bad") : OkStatus();
  };
  RETURN_IF_ERROR(Write(
      [&](Writer& writer) { return writer.Append(append, records, 0, check, result, limits); }));
  return result;
}

void TestStore::AppendAll(const Strings& examples, size_t batch_size) const {
  for (size_t i = 0; i < examples.size();) {
    std::vector<RecordView> batch(std::min(batch_size, examples.size() - i));
    for (RecordView& record : batch) record.example = examples[i++];
    REQUIRE_OK(Append(batch));
  }
}

StatusOr<Scan> TestStore::Plan(const std::string& selection) const {
  wire::Selection parsed;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(selection, &parsed));
  ASSIGN_OR_RETURN(const Scan scan, reader->Plan("c", parsed, 0));
  for (uint64_t left = scan.findings.lagging ? 1 : 0; left != 0;) {
    RETURN_IF_ERROR(Write([&](Writer& writer) -> Status {
      ASSIGN_OR_RETURN(left, writer.UpdateIndex("c", *scan.findings.lagging));
      return OkStatus();
    }));
  }
  return scan.findings.lagging ? reader->Plan("c", parsed, 0) : scan;
}

Status TestStore::Drain(Scan& scan, Strings& examples) const {
  do {
    RETURN_IF_ERROR(reader->Advance(scan, [&](const Record& record) {
      examples.emplace_back(record.example);
      return true;
    }));
  } while (!scan.caught_up);
  return OkStatus();
}

StatusOr<Strings> TestStore::Read(const std::string& selection) const {
  ASSIGN_OR_RETURN(Scan scan, Plan(selection));
  Strings examples;
  RETURN_IF_ERROR(Drain(scan, examples));
  return examples;
}

}  // namespace exampled::storage
