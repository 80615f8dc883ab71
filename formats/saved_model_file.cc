#include "formats/saved_model_file.h"

#include <algorithm>
#include <filesystem>

#include "exampled/proto/saved_model.pb.h"
#include "formats/file_kind.h"
#include "formats/saved_model.h"
#include "proto/text.h"
#include "proto/wire_format.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;
using google::protobuf::FieldDescriptor;

constexpr std::string_view kFileName = "saved_model.pb";
constexpr std::string_view kTextModel =
    "a model in protobuf's text format (.pbtxt); save it again without as_text";

// What to do about a folder that has no model of its own.
std::string FolderHint(const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(folder / "saved_model.pbtxt", ignored)) {
    return fmt::format("; it has {}", kTextModel);
  }
  // Exporters put each version in a folder of its own, named so that the newest sorts last.
  std::string newest;
  for (fs::directory_iterator child(folder, ignored), end; child != end; child.increment(ignored)) {
    if (fs::exists(child->path() / kFileName, ignored)) {
      newest = std::max(newest, child->path().string());
    }
  }
  return newest.empty() ? "" : fmt::format("; try {}", Printable(newest));
}

// To follow "it seems to be". Empty if there is no telling.
std::string_view GuessModelKind(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  const auto has = [&](std::string_view text) { return start.find(text) != start.npos; };
  if (start.size() >= 8 && start.substr(4, 4) == "TFL3") {
    return "a TensorFlow Lite model (.tflite); use the SavedModel that it was converted from";
  }
  if (start.starts_with("PK\x03\x04") && (has("metadata.json") || has("config.json"))) {
    return "a Keras archive (.keras); load it in Keras and call model.export(FOLDER)";
  }
  if (start.starts_with("PK\x03\x04")) {
    return "a zip archive; unpack it, or if it is a .keras model call model.export(FOLDER) in "
           "Keras";
  }
  if (start.starts_with("\x89HDF")) {
    return "a Keras model in HDF5 (.h5); load it in Keras and call model.export(FOLDER)";
  }
  if (start.starts_with("\x1f\x8b")) return "compressed with gzip; unpack it first";
  if (LooksLikeText(start) && (has("saved_model_schema_version") || has("meta_graphs"))) {
    return kTextModel;
  }
  return GuessFileKind(start);
}

Status NotAModel(std::string_view kind) {
  return InvalidArgument("is not a SavedModel{}{}", kind.empty() ? "" : "; it seems to be ", kind);
}

// Protobuf's parser gives no reasons and has no bound on its memory, so this walk comes first.
class Survey {
 public:
  explicit Survey(std::string_view file) : file_(file) {}

  Status Walk(std::string_view message, const google::protobuf::Descriptor& type, int depth) {
    if (depth > kMaxModelDepth) {
      return InvalidArgument("is nested too deeply; the limit is {} levels", kMaxModelDepth);
    }
    for (FieldReader field(message, depth); field.Next(); message = field.rest()) {
      const FieldDescriptor* const known = type.FindFieldByNumber(field.tag() >> 3);
      const bool delimited = field.tag() == Tag(field.tag() >> 3);
      // A packed list is many fields in one, but a constant's values are only ever kept flat.
      const bool packed = known != nullptr && delimited && known->is_packable() &&
                          &type != tf::TensorProto::descriptor();
      fields_ += packed ? field.bytes().size() : 1;
      if (fields_ > kMaxModelFields) {
        return ResourceExhausted("has too many fields; the limit is {}", Commas(kMaxModelFields));
      }
      if (known != nullptr && delimited && known->message_type() != nullptr) {
        RETURN_IF_ERROR(Walk(field.bytes(), *known->message_type(), depth + 1));
      }
    }
    return message.empty() ? OkStatus() : Malformed(message, depth);
  }

 private:
  Status Malformed(std::string_view rest, int depth) const {
    if (depth == 0 && rest[0] == Tag(tf::SavedModel::kMetaGraphsFieldNumber)) {
      return DataLoss("is cut short: it ends within its graph, after {}; copy it again",
                      Plural(file_.size(), "byte"));
    }
    return DataLoss("is damaged at byte {}, or is not a SavedModel",
                    Commas(rest.data() - file_.data()));
  }

  std::string_view file_;
  size_t fields_ = 0;
};

Status TooLarge() {
  return ResourceExhausted("is over the limit of {} for a model", ByteSize(kMaxModelBytes));
}

}  // namespace

StatusOr<Input> ReadModelFile(const std::string& path) {
  std::error_code unknown;
  fs::path file = path;
  if (path != "-" && fs::is_directory(file, unknown)) {
    file /= kFileName;
    if (!fs::exists(file, unknown) && !unknown) {
      return NotFound("{} has no {}{}", Printable(path), kFileName, FolderHint(path));
    }
  }
  ASSIGN_OR_RETURN(Input input, Input::Open(file.string()));
  StatusOr<bool> too_large = input.raw_size().value_or(0) > kMaxModelBytes;
  if (!*too_large) too_large = input.Fill(kMaxModelBytes + 1);
  if (!too_large.ok()) return Annotate(too_large.status(), input.name());
  if (*too_large) return ResourceExhausted("{} {}", input.name(), Message(TooLarge()));
  return input;
}

Status ParseModelFile(std::string_view bytes, tf::SavedModel& model) {
  if (bytes.empty()) return InvalidArgument("is empty");
  if (bytes.size() > kMaxModelBytes) return TooLarge();
  // A model starts with its version, or with a graph if the version is 0.
  const bool versioned = bytes[0] == Tag(1, WireType::kVarint);
  if (!versioned && bytes[0] != Tag(2)) {
    const std::string_view kind = GuessModelKind(bytes);
    return NotAModel(
        kind.empty() && bytes[0] == Tag(1)
            ? "a frozen GraphDef, a checkpoint's .meta file or another protobuf message"
            : kind);
  }
  const Status survey = Survey(bytes).Walk(bytes, *tf::SavedModel::descriptor(), 0);
  if (survey.ok() && model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
      model.meta_graphs_size() > 0 && model.meta_graphs(0).ByteSizeLong() > 0) {
    return OkStatus();
  }
  if (const std::string_view kind = GuessModelKind(bytes); !kind.empty()) return NotAModel(kind);
  RETURN_IF_ERROR(survey);
  return DataLoss("has no readable graph: it is cut short, damaged or not a SavedModel");
}

}  // namespace exampled
