// Finding where each JSON document of a file begins and ends, without parsing or keeping it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "formats/json.h"

namespace exampled {

// Takes a file's bytes in pieces of any size. The documents are its top-level objects, or the
// elements of its top-level lists. Any other line is a document too, for the parser to refuse.
//
// An object may span lines. One that is never closed ends before the next line that opens an object
// no further to the right, so a cut line does not take the good ones after it along.
class JsonSplitter {
 public:
  // Takes what lies before the next document, and returns how many bytes that was. If it is not all
  // of them, a document has begun.
  size_t SkipGap(std::string_view bytes);

  // Takes the bytes of the current document, with any blanks and commas after it, and returns how
  // many that was. If it is not all of them, the document has ended.
  size_t Scan(std::string_view bytes);

  bool in_document() const { return state_ != State::kGap; }
  bool in_list() const { return in_list_; }
  // Whether text in a list had no closing quote. There is no telling its elements apart after that.
  bool lost() const { return lost_; }
  // Where the current or last document began, and where the next byte is.
  const TextPlace& start() const { return start_; }
  const TextPlace& place() const { return place_; }

 private:
  enum class State : uint8_t {
    kGap,
    kValue,
    kString,
    kEscape,
    kClosed,  // After an object's last brace, on the same line.
    kJunk,    // Runs to the end of the line.
  };

  // What is known of the current document's layout.
  struct Shape {
    uint64_t depth = 0;
    char last = '\0';  // Outside strings, and not blank.
    bool at_line_start = false;
    bool unindented = false;  // A member began a line no further right than the object did.
    bool miscounted = false;  // A quote was missing, so `depth` means nothing.
  };

  // Each returns false if the document ends before this byte.
  bool Take(char byte);
  bool TakeInValue(char byte);
  bool TakeBreakInString();

  State state_ = State::kGap;
  Shape shape_;
  TextPlace start_;
  TextPlace place_;
  bool in_list_ = false;
  bool seen_object_ = false;
  bool lost_ = false;
};

}  // namespace exampled
