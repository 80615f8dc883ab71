// The stream from which RapidJSON reads one document of a file that holds many.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "formats/io/input.h"
#include "formats/json/json.h"

namespace exampled {

// Files that were joined with `cat` have byte-order marks between their documents.
inline bool IsByteOfBom(char byte) { return byte == '\xef' || byte == '\xbb' || byte == '\xbf'; }
inline bool IsJsonSpace(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

// A RapidJSON input stream over the document at the front of an Input.
//
// It ends early before a line that opens another object with no more indentation than the document
// has. A truncated line therefore does not swallow the records after it, or delay them on a pipe.
class JsonStream {
 public:
  using Ch = char;

  enum class Mode : uint8_t {
    kLookAhead,  // Consumes nothing, and ends once it is past kMaxJsonDocumentBytes.
    kDiscard,    // Consumes each byte that it passes, and has no limit.
  };

  // `in_list` says whether the document is an element of a top-level list.
  JsonStream(Input& input, TextLocation start, bool in_list, Mode mode = Mode::kLookAhead);

  // RapidJSON's interface. The end reads as a zero byte. The last three are never called.
  char Peek() const { return next_; }
  char Take() {
    // Nearly every byte is ASCII in the middle of a line, and has a successor in the buffer.
    if (size_ >= fast_end_ || static_cast<int8_t>(next_) < ' ') return TakeSlowly();
    if (next_ != ' ') last_ = next_;
    location_ = {.line = location_.line, .column = location_.column + 1};
    return std::exchange(next_, input_->buffered().data()[++size_]);
  }
  size_t Tell() const { return size_; }
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  size_t PutEnd(char*) { return 0; }

  // Skips the separators after a value. Returns false if something else follows that spoils it.
  bool SkipSeparators();

  // Skips a whole document that may be invalid, by counting quotes and brackets. RapidJSON cannot
  // do this, because it stops for good at its first error.
  void SkipDocument();

  // The line and column of the next byte.
  const TextLocation& location() const { return location_; }
  // An error if the input could not be read.
  const Status& status() const { return status_; }
  // Whether SkipDocument stopped because a string had no closing quote on its line.
  bool in_string() const { return in_string_; }

 private:
  char TakeSlowly();
  void LoadNext();
  bool AtOuterIndentation() const;
  bool AtLineEnd() const { return at_end_ || next_ == '\n' || next_ == '\r'; }
  void SkipLine();
  bool SkipString();

  Input* input_;
  TextLocation start_;
  TextLocation location_;
  bool in_list_;
  Mode mode_;
  Status status_;
  size_t size_ = 0;
  size_t fast_end_ = 0;  // Take may use its fast path while `size_` is below this.
  char next_ = '\0';
  bool at_end_ = false;
  bool in_string_ = false;
  char last_ = '\0';  // The last byte that was not white space, and its line.
  uint64_t last_line_ = start_.line;
  bool unindented_ = false;  // The document has a line for each member, without indentation.
};

}  // namespace exampled
