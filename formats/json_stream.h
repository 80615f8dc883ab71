// The stream from which RapidJSON reads one document of a file that holds many.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/input.h"
#include "formats/json.h"
#include "proto/status.h"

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
    const char byte = next_;
    if (!IsJsonSpace(byte)) {
      if (AtOuterIndentation() && byte == '"' && last_ == '{') unindented_ = true;
      last_ = byte;
      last_line_ = location_.line;
    }
    location_.Advance(byte);
    if (mode_ == Mode::kLookAhead) ++size_;
    if (mode_ == Mode::kDiscard) input_->Consume(1);
    LoadNext();
    return byte;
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
  void LoadNext() {
    at_end_ = size_ > kMaxJsonDocumentBytes ||
              (size_ == input_->buffered().size() && !WaitForInput()) ||
              (AtOuterIndentation() && input_->buffered()[size_] == '{' &&
               !(unindented_ && (last_ == '[' || last_ == ',')));
    next_ = at_end_ ? '\0' : input_->buffered()[size_];
  }
  // Whether the next byte is the first on its line, and no further right than the document began.
  bool AtOuterIndentation() const {
    return location_.line > last_line_ && location_.column <= start_.column && !in_list_;
  }
  bool WaitForInput();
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
  char next_ = '\0';
  bool at_end_ = false;
  bool in_string_ = false;
  char last_ = '\0';  // The last byte that was not white space, and its line.
  uint64_t last_line_ = start_.line;
  bool unindented_ = false;  // The document has a line for each member, without indentation.
};

}  // namespace exampled
