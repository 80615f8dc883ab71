#include "cli/record_output.h"

#include "base/names.h"
#include "base/text.h"
#include "cli/collection_kinds.h"
#include "formats/example/identity_feature.h"
#include "formats/json/json_writer.h"
#include "formats/json/record_json.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {

void AddFormat(Command& command, RecordFormat& format) {
  command.Option(
      "--format", "FORMAT",
      [&format](const std::string& name) {
        format = name == "tfrecord" ? RecordFormat::kTfRecord
                 : name == "csv"    ? RecordFormat::kCsv
                                    : RecordFormat::kJsonLines;
        if (format != RecordFormat::kJsonLines || name == "jsonl") return OkStatus();
        return InvalidArgument("must be jsonl, csv or tfrecord, not {}", Quote(name));
      },
      "jsonl (the default), csv, or tfrecord for the exact bytes");
}

void AddOrigin(Command& command, std::string& origin) {
  command.Option(
      "--origin", "NAME",
      [&origin](const std::string& name) { return CheckName("origin", origin = name); },
      "Name this device, and give each record an identity that an import takes as its token");
}

RecordView RecordOutput::Shown(const RecordView& record) {
  if (!identities_) return record;
  if (format_ == RecordFormat::kJsonLines) return {record.example, record.producer_token};
  example_ = WithIdentityFeature(*record.example, record.producer_token);
  return {example_, record.token};
}

Status RecordOutput::Preview(std::span<const RecordView> records) {
  if (!csv_) {
    ColumnSettings collection;
    RETURN_IF_ERROR(LoadCollectionKinds(context_, collection));
    csv_.emplace(std::move(collection.schema), ::isatty(STDOUT_FILENO) != 0);
  }
  for (const RecordView& record : records)
    RETURN_IF_ERROR(csv_->AddColumns(Shown(record).example.value_or("")));
  return OkStatus();
}

Status RecordOutput::Write(std::span<const RecordView> records) {
  // If there were no records to preview, as when a read follows, the first ones stand in.
  if (needs_preview() && !has_header_) RETURN_IF_ERROR(Preview(records));
  std::string line;
  for (const RecordView& record : records) {
    if (format_ == RecordFormat::kTfRecord) {
      RETURN_IF_ERROR(WriteTfRecord(Shown(record).example.value_or(""), context_.out));
      continue;
    }
    line.clear();
    RETURN_IF_ERROR(AppendLine(Shown(record), line));
    RETURN_IF_ERROR(context_.out.Write(line));
  }
  return OkStatus();
}

Status RecordOutput::WriteWindows(std::span<const RecordView> records, size_t length) {
  std::string line;
  for (; records.size() >= length; records = records.subspan(length)) {
    line.clear();
    JsonWriter(line).BeginObject().Key("token").Bytes(records[length - 1].token);
    line += R"(,"records":[)";
    for (const RecordView& record : records.first(length)) {
      AppendRecordJson({.example = record.example, .producer_token = record.producer_token}, line);
      line += ',';
    }
    line.back() = ']';
    RETURN_IF_ERROR(context_.out.Write(line += "}\n"));
  }
  return OkStatus();
}

Status RecordOutput::AppendLine(const RecordView& record, std::string& to) {
  if (!csv_) {
    AppendRecordJson(record, to);
    to += '\n';
    return OkStatus();
  }
  if (!std::exchange(has_header_, true)) csv_->AppendHeader(to);
  if (const Status row = csv_->AppendRow(record.example.value_or(""), to); !row.ok())
    return FailedPrecondition("the record with token {} {}", Quote(record.token), Message(row));
  if (csv_->defused() != 0 && !std::exchange(warned_of_formulas_, true))
    Say("text that a spreadsheet would take for a formula has got a ' in front; --format jsonl has "
        "it as it is");
  return OkStatus();
}

Status CheckWindows(const ReadState& reader, RecordFormat format) {
  if (reader.window_length() == 0 || format == RecordFormat::kJsonLines) return OkStatus();
  return InvalidArgument(
      "TFRecord and CSV have no place for windows; read them as JSON or tensors");
}

void ReportMissed(const ReadState& reader, uint64_t& reported) {
  const uint64_t missed = reader.missed() - std::exchange(reported, reader.missed());
  if (missed != 0)
    Say(fmt::format("missed {} that had expired or been erased",
                    Plural(missed, reader.window_length() == 0 ? "record" : "window")));
}

std::optional<uint64_t> Total(const ReadState& reader) {
  if (reader.cardinality() < 0) return std::nullopt;
  return reader.cardinality();
}

}  // namespace exampled::cli
