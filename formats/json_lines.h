// JSON Lines, and the other ways in which people save a series of JSON objects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "formats/input.h"
#include "formats/json.h"
#include "formats/json_splitter.h"
#include "proto/status.h"

namespace exampled {

// One document, as UTF-8: room for the largest example with each value on its own indented line.
inline constexpr size_t kMaxJsonDocumentBytes = 4 << 20;

struct JsonDocument {
  // Why this one document cannot be used: it is too long, or it is not JSON. The documents after it
  // can still be read.
  Status problem;
  JsonValue value;    // Null if there is a problem.
  uint64_t line = 0;  // Where it begins, from 1.
};

// Reads a line each, pretty-printed objects one after another, or a top-level list of any length;
// in UTF-8 or UTF-16, plain or gzip. A line is delivered as soon as its line break has arrived.
// It is used like TfRecordReader, and every error and problem names the file and the line.
class JsonLinesReader {
 public:
  // Waits for the first bytes. Refuses a binary file of a known kind, saying what it seems to be.
  static StatusOr<JsonLinesReader> Open(Input input);

  // Moves to the next document. False at the end, and for good once status() is an error.
  bool Next();

  const JsonDocument& document() const { return document_; }
  // OK unless the rest cannot be read: the compression is damaged, or a top-level list is broken.
  const Status& status() const { return status_; }

  // "clicks.jsonl: line 12", to begin a message about the current document.
  std::string Place() const { return PlaceOf(document_.line); }

  const Input& input() const { return input_; }

 private:
  explicit JsonLinesReader(Input input) : input_(std::move(input)) {}

  std::string PlaceOf(uint64_t line) const;
  bool Need(size_t bytes);
  bool FindDocument();
  void Parse(std::string_view text);

  Input input_;
  JsonSplitter splitter_;
  JsonDocument document_;
  Status status_;
};

}  // namespace exampled
