#include "cli/record_output.h"

#include "base/text.h"
#include "formats/json/record_json.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled::cli {

void AddFormat(Command& command, RecordFormat& format) {
  command.Option(
      "--format", "FORMAT",
      [&format](const std::string& name) {
        format = name == "tfrecord" ? RecordFormat::kTfRecord : RecordFormat::kJsonLines;
        if (name == "tfrecord" || name == "jsonl") return OkStatus();
        return InvalidArgument("must be jsonl or tfrecord, not {}", Quote(name));
      },
      "jsonl (the default), or tfrecord for the exact bytes");
}

Status WriteRecords(std::span<const RecordView> records, RecordFormat format, Output& out) {
  std::string line;
  for (const RecordView& record : records) {
    if (format == RecordFormat::kTfRecord) {
      RETURN_IF_ERROR(WriteTfRecord(record.example.value_or(""), out));
      continue;
    }
    line.clear();
    AppendRecordJson(record, line);
    RETURN_IF_ERROR(out.Write(line += '\n'));
  }
  return OkStatus();
}

void ReportMissed(const ReadState& reader, uint64_t& reported) {
  const uint64_t missed = reader.missed() - std::exchange(reported, reader.missed());
  if (missed != 0)
    Say(fmt::format("missed {} that had expired or been erased", Plural(missed, "record")));
}

std::optional<uint64_t> Total(const ReadState& reader) {
  if (reader.cardinality() < 0) return std::nullopt;
  return reader.cardinality();
}

}  // namespace exampled::cli
