#include "formats/events/event_reader.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/wire_format.h"
#include "formats/events/event.h"
#include "formats/tfrecord/tfrecord.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;
using google::protobuf::FieldDescriptor;

Status Search(const fs::path& folder, const std::string& name, std::vector<EventRun>& runs) {
  EventRun run{name};
  std::vector<std::string> children;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; it != end; it.increment(error)) {
    const std::string entry = it->path().filename();
    std::error_code vanished;
    if (it->is_directory(vanished)) {
      if (!it->is_symlink(vanished)) children.push_back(entry);
    } else if (it->is_regular_file(vanished) && entry.find("tfevents") != std::string::npos) {
      run.files.push_back(it->path());
    }
  }
  // A folder that we may not read, such as lost+found, must not hide the runs beside it.
  if (error && (name == "." || error != std::errc::permission_denied)) {
    return SystemError(error.value(), "cannot list " + Printable(folder.string()));
  }
  std::sort(run.files.begin(), run.files.end());
  if (!run.files.empty()) runs.push_back(std::move(run));
  std::sort(children.begin(), children.end());
  for (const std::string& child : children)
    RETURN_IF_ERROR(Search(folder / child, (name / fs::path(child)).lexically_normal(), runs));
  return OkStatus();
}

// Returns whether the reader failed only because the file ended. If a length is damaged instead,
// the reader stops with that record's whole header still buffered.
bool EndedMidRecord(const TfRecordReader& reader) {
  constexpr size_t kHeaderBytes = 12;
  const Input& input = reader.input();
  return absl::IsDataLoss(reader.status()) && reader.compression() == Compression::kNone &&
         (input.offset() > reader.record().offset || input.buffered().size() < kHeaderBytes);
}

// Returns whether EventToJson prints these bytes in full, and not just their size.
bool IsShown(const FieldDescriptor& field, std::string_view bytes) {
  if (field.type() != FieldDescriptor::TYPE_BYTES) return true;
  return field.containing_type() == tf::Summary::Tensor::descriptor() &&
         (!field.is_repeated() || IsUtf8(bytes));
}

// Measures a serialized event against the limits, without parsing it into a message.
struct EventSize {
  // No message in event.proto contains itself, so the recursion is shallow.
  void Add(std::string_view message, const google::protobuf::Descriptor& type) {
    for (FieldReader field(message); fields <= kMaxEventFields && field.Next();) {
      const uint32_t number = field.tag() >> 3;
      // Groups are not walked, so assume the worst: a field for each byte.
      fields += field.tag() == Tag(number, WireType::kStartGroup) ? field.bytes().size() : 1;
      const FieldDescriptor* const known = type.FindFieldByNumber(static_cast<int>(number));
      if (known == nullptr || field.tag() != Tag(number)) continue;
      if (known->message_type() != nullptr) {
        Add(field.bytes(), *known->message_type());
      } else if (IsShown(*known, field.bytes())) {
        shown_bytes += field.bytes().size();
      }
    }
  }

  size_t fields = 0;
  size_t shown_bytes = 0;
};

Status CheckEventSize(const TfRecordReader& reader) {
  const std::string_view event = reader.record().data;
  if (event.size() <= std::min(kMaxEventFields, kMaxEventShownBytes)) return OkStatus();
  EventSize size;
  size.Add(event, *tf::Event::descriptor());
  if (size.fields > kMaxEventFields) {
    return InvalidArgument("{} has too many fields; the limit is {}", reader.Location(),
                           Commas(kMaxEventFields));
  }
  if (size.shown_bytes <= kMaxEventShownBytes) return OkStatus();
  return InvalidArgument("{} has {} bytes of text and numbers; the limit is {}", reader.Location(),
                         Commas(size.shown_bytes), ByteSize(kMaxEventShownBytes));
}

}  // namespace

StatusOr<std::vector<EventRun>> FindRuns(const std::string& path) {
  std::vector<EventRun> runs;
  std::error_code error;
  if (path != "-" && fs::is_directory(path, error)) {
    RETURN_IF_ERROR(Search(path, ".", runs));
  } else {
    runs.push_back({".", {path}});
  }
  return runs;
}

StatusOr<EventFileProblems> ReadEventFile(const std::string& path,
                                          absl::FunctionRef<Status(const tf::Event&)> visit) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path));
  ASSIGN_OR_RETURN(TfRecordReader reader, TfRecordReader::Open(std::move(input), kMaxEventBytes));
  EventFileProblems flaws;
  while (reader.Next()) {
    const TfRecord& record = reader.record();
    // A message that was reused would keep the memory of the largest value of each field.
    tf::Event event;
    const Status problem = record.problem.ok() ? CheckEventSize(reader) : record.problem;
    if (!problem.ok()) {
      flaws.damage.Update(problem);
    } else if (ParseEvent(record.data, event)) {
      RETURN_IF_ERROR(visit(event));
    } else if (record.index == 0) {
      return InvalidArgument("{} is a TFRecord file, but not of events", reader.input().name());
    } else {
      flaws.damage.Update(DataLoss("{} is not an event", reader.Location()));
    }
  }
  (EndedMidRecord(reader) ? flaws.unfinished : flaws.damage).Update(reader.status());
  return flaws;
}

}  // namespace exampled
