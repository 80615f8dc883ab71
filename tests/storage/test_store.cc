#include "tests/storage/test_store.h"

#include <google/protobuf/text_format.h>

#include "storage/maintenance/integrity_check.h"
#include "storage/sqlite/format.h"
#include "tests/support/test.h"

namespace exampled::storage {

TestStore::TestStore() { Reopen(); }

void TestStore::PurgeRemoved() const {
  while (VALUE(store->PurgeStep()) || VALUE(store->ShrinkStep(true)) != 0) {
  }
  REQUIRE(VALUE(store->TruncateWal()));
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
  store = VALUE(Store::Open(scratch.path(),
                            {[this] { return now.load(); }, [this] { return uptime.load(); }}));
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

StatusOr<Scan> TestStore::Plan(const std::string& selection) const {
  wire::Selection parsed;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(selection, &parsed));
  return reader->Plan("c", parsed, 0);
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
