#include "daemon/append/example_validator.h"

#include "formats/example/example.h"

namespace exampled::daemon {

Status ExampleValidator::Check::operator()(std::string_view example) const {
  RETURN_IF_ERROR(ValidateExample(example));
  return schema_ != nullptr ? schema_->Check(example) : OkStatus();
}

StatusOr<ExampleValidator::Check> ExampleValidator::For(storage::Writer& writer,
                                                        const std::string& collection) {
  constexpr size_t kMaxKept = 32;
  Check check;
  ASSIGN_OR_RETURN(const uint64_t id, writer.SchemaId(collection));
  if (id == 0) return check;
  auto kept = checkers_.find(id);
  if (kept == checkers_.end()) {
    ASSIGN_OR_RETURN(const std::string bytes, writer.Schema(collection));
    RETURN_IF_ERROR(limits_.CheckSchemaSize(bytes.size()));
    if (checkers_.size() == kMaxKept || cached_bytes_ + bytes.size() > limits_.schema_bytes) {
      checkers_.clear();
      cached_bytes_ = 0;
    }
    ASSIGN_OR_RETURN(Schema schema, SchemaFromBinary(bytes));
    cached_bytes_ += bytes.size();
    kept = checkers_.try_emplace(id, std::move(schema)).first;
  }
  check.schema_ = &kept->second;
  return check;
}

uint64_t ExampleBytes(std::span<const RecordView> records) {
  uint64_t bytes = 0;
  for (const RecordView& record : records) bytes += record.example.value_or("").size();
  return bytes;
}

}  // namespace exampled::daemon
