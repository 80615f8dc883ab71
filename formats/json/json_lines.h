// A reader for JSON Lines, and for the other ways in which people save a series of JSON objects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "formats/io/input.h"
#include "formats/json/json.h"

namespace exampled {

// One top-level value of a file, or one element of a top-level list.
struct JsonDocument {
  // An error if this document is too long or is not JSON. Later documents can still be read.
  Status problem;
  JsonValue value;    // This is null if there is a problem.
  uint64_t line = 0;  // The line where it begins, counted from 1.
};

// Reads JSON documents one at a time, in bounded memory. The file may have one on each line,
// pretty-printed objects one after another, or a top-level list of any length. It may be UTF-8 or
// UTF-16, and plain or gzip. A line is delivered as soon as its line break arrives.
//
// Use it like TfRecordReader. Every error names the file and the line.
class JsonLinesReader {
 public:
  // Waits for the first bytes. Refuses a binary file of a known kind, saying what it seems to be.
  static StatusOr<JsonLinesReader> Open(Input input);

  // Moves to the next document. Returns false at the end, and always once status() is an error.
  bool Next();

  const JsonDocument& document() const { return document_; }
  // Returns an error if reading cannot go on: compressed data or a top-level list is broken.
  const Status& status() const { return status_; }

  // Returns text like "clicks.jsonl: line 12", to begin a message about the current document.
  std::string Location() const { return PlaceOf(document_.line); }

  const Input& input() const { return input_; }

 private:
  explicit JsonLinesReader(Input input) : input_(std::move(input)) {}

  std::string PlaceOf(uint64_t line) const;
  bool FindDocument();
  void ParseText(std::string_view text, bool first);
  void MovePast(const JsonStream& stream);

  Input input_;
  TextLocation location_;  // The line and column of the first byte that is not consumed.
  bool in_list_ = false;
  bool seen_object_ = false;  // After a top-level object, [ no longer opens a list of documents.
  bool too_long_ = false;     // The current document is over the limit, and not yet skipped.
  JsonDocument document_;
  Status status_;
};

}  // namespace exampled
