#include "formats/saved_model/saved_model_file.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/wire_format.h"
#include "exampled/proto/saved_model.pb.h"
#include "formats/saved_model/saved_model.h"
#include "formats/saved_model/saved_model_excerpt.h"
#include "formats/tfrecord/file_kind.h"

namespace exampled {
namespace {

namespace fs = std::filesystem;

// This many bytes are enough to tell what kind of file it is.
constexpr size_t kTellingBytes = 512;
constexpr std::string_view kFileName = "saved_model.pb";
constexpr std::string_view kTextModel =
    "a model in protobuf's text format (.pbtxt); save it again without as_text";

// Returns advice for the user about a folder that has no saved_model.pb.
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

// Describes the file in words that complete "it seems to be", or returns "" if it cannot tell.
std::string_view GuessModelKind(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, kTellingBytes);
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

// A model starts with its version, or with a graph if the version is 0.
bool StartsLikeModel(std::string_view bytes) {
  return bytes.starts_with(char{Tag(1, WireType::kVarint)}) || bytes.starts_with(char{Tag(2)});
}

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
  RETURN_IF_ERROR(Annotate(input.Fill(kTellingBytes).status(), input.name()));
  StatusOr<bool> too_large = input.raw_size().value_or(0) > kMaxModelBytes;
  if (!*too_large && StartsLikeModel(input.buffered())) too_large = input.Fill(kMaxModelBytes + 1);
  if (!too_large.ok()) return Annotate(too_large.status(), input.name());
  if (*too_large) return ResourceExhausted("{} {}", input.name(), Message(TooLarge()));
  return input;
}

Status ParseModelFile(std::string_view bytes, tf::SavedModel& model) {
  if (bytes.empty()) return InvalidArgument("is empty");
  if (bytes.size() > kMaxModelBytes) return TooLarge();
  if (!StartsLikeModel(bytes)) {
    const std::string_view kind = GuessModelKind(bytes);
    return NotAModel(
        kind.empty() && bytes[0] == Tag(1)
            ? "a frozen GraphDef, a checkpoint's .meta file or another protobuf message"
            : kind);
  }
  const StatusOr<std::string> excerpt = ModelExcerpt(bytes);
  if (excerpt.ok() && model.ParseFromString(*excerpt) && model.meta_graphs_size() > 0 &&
      model.meta_graphs(0).ByteSizeLong() > 0) {
    return OkStatus();
  }
  if (const std::string_view kind = GuessModelKind(bytes); !kind.empty()) return NotAModel(kind);
  RETURN_IF_ERROR(excerpt.status());
  return DataLoss("has no readable graph: it is cut short, damaged or not a SavedModel");
}

}  // namespace exampled
