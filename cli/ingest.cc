#include "cli/ingest.h"

#include "base/names.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "formats/example/example.h"
#include "formats/json/json_writer.h"

namespace exampled::cli {
namespace {

constexpr int kMaxSkipsReported = 10;

}  // namespace

StatusOr<std::string> Ingest::Begin(const std::string& source, Namer namer) {
  namer_ = std::move(namer);
  const auto on_refusal = [this](const Refusal& refusal) {
    std::string problem = namer_(refusal.position) + " " + refusal.reason;
    if (skip_invalid_) return NoteSkipped(problem);
    refused_ = std::move(problem);
  };
  const WriterOptions options{.skip_invalid = skip_invalid_,
                              .on_refusal = on_refusal,
                              .on_stop = [](const Status& /*reason*/) { Interrupt::Trigger(); },
                              .source = source};
  StatusOr<Writer> writer = replace_ ? client_.NewReplacingWriter(context_.collection, options)
                                     : client_.NewWriter(context_.collection, options);
  if (writer.ok()) return writer_.emplace(*std::move(writer)).start_position();
  if (counts_.stored == 0) return writer.status();
  return ErrorKind{writer.status().code()}("{}.\nThe input before {} is stored ({}).",
                                           Message(writer.status()), Quote(source),
                                           Plural(counts_.stored, "new record"));
}

Status Ingest::Add(const RecordView& record, std::string_view offset) {
  Status sizes = CheckTokenSize(record.token.size());
  if (record.example) sizes.Update(CheckExampleSize(record.example->size()));
  if (sizes.ok()) return writer_->Append(record, offset);
  return Reject(InvalidArgument("{} {}", namer_(offset), Message(sizes)), offset);
}

Status Ingest::Reject(const Status& problem, std::string_view offset) {
  rejected_ = !skip_invalid_;
  if (rejected_) return problem;
  NoteSkipped(Message(problem));
  ++counts_.skipped;
  return writer_->SetPosition(offset);
}

void Ingest::NoteSkipped(std::string_view problem) {
  if (skips_reported_ > kMaxSkipsReported) return;
  const int reported = skips_reported_++;
  if (reported < kMaxSkipsReported) Say(fmt::format("skipped {}", problem));
  if (reported == kMaxSkipsReported) Say("further skipped records are only counted");
}

Status Ingest::End(const Status& outcome) {
  // If the writer has just given up on the daemon, Flush would wait all over again.
  const Status flushed = absl::IsUnavailable(outcome) ? outcome : writer_->Flush();
  const AppendCounts counts = writer_->counts();
  writer_.reset();
  counts_.stored += counts.stored;
  counts_.duplicates += counts.duplicates;
  counts_.skipped += counts.skipped;
  if (flushed.ok() && outcome.ok()) return OkStatus();
  const std::string stored = Plural(counts_.stored, "new record");
  // The daemon's refusal takes precedence, because it concerns an earlier record than any error
  // that this program has met since.
  const bool refused =
      !refused_.empty() && !absl::IsUnavailable(flushed) && !absl::IsResourceExhausted(flushed);
  if (!flushed.ok() && !refused) {
    // A daemon that did not answer may still store what it was sent.
    return ErrorKind{flushed.code()}("{}.\nThe input is stored only in part ({}{}).",
                                     Message(flushed),
                                     absl::IsUnavailable(flushed) ? "at least " : "", stored);
  }
  return InvalidArgument("{}.\nThe records before it are stored ({}).{}",
                         refused ? refused_ : Message(outcome), stored,
                         refused || rejected_ ? " Use --skip-invalid to go on without it." : "");
}

Status Ingest::Report() {
  // An empty input still creates the collection.
  if (counts_.stored == 0) RETURN_IF_ERROR(client_.Append(context_.collection, {}).status());
  return PrintCounts(context_, counts_);
}

Status PrintCounts(Context& context, const AppendCounts& counts) {
  if (!context.json) {
    return context.PrintLine(
        fmt::format("stored {}, {}, {} skipped", Plural(counts.stored, "record"),
                    Plural(counts.duplicates, "duplicate"), Commas(counts.skipped)));
  }
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Key("stored").Uint(counts.stored).Key("duplicates").Uint(counts.duplicates);
  json.Key("skipped").Uint(counts.skipped).EndObject();
  return context.PrintLine(text);
}

}  // namespace exampled::cli
