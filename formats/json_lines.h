// JSON Lines, and the other ways in which people save a series of JSON objects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/input.h"
#include "formats/json.h"
#include "proto/status.h"

namespace exampled {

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
  bool FindDocument();
  void ParseText(std::string_view text, bool first);
  void MovePast(const JsonStream& stream);

  Input input_;
  TextPlace place_;  // The line and column of the first byte that is not consumed.
  bool in_list_ = false;
  bool seen_object_ = false;  // After a top-level object, [ no longer opens a list of documents.
  bool too_long_ = false;     // The current document is over the limit, and not yet skipped.
  JsonDocument document_;
  Status status_;
};

}  // namespace exampled
