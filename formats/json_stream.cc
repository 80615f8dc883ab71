#include "formats/json_stream.h"

namespace exampled {

JsonStream::JsonStream(Input& input, TextLocation start, bool in_list, Mode mode)
    : input_(&input), start_(start), location_(start), in_list_(in_list), mode_(mode) {
  LoadNext();
}

bool JsonStream::WaitForInput() {
  const StatusOr<bool> arrived = input_->Fill(size_ + 1);
  status_ = arrived.status();
  return arrived.value_or(false);
}

bool JsonStream::SkipSeparators() {
  if (in_list_) {
    while (IsJsonSpace(next_)) Take();
    return at_end_ || next_ == ',' || next_ == ']';
  }
  while (next_ == ' ' || next_ == '\t' || next_ == ',') Take();
  return AtLineEnd() || next_ == '{' || IsByteOfBom(next_);
}

void JsonStream::SkipDocument() {
  if (!in_list_ && next_ != '{') return SkipLine();
  bool quotes_match = true;  // Without that, the count of brackets means nothing.
  for (uint64_t depth = 0; !at_end_ && !(depth == 0 && in_list_ && SkipSeparators());) {
    const char byte = Take();
    if (byte == '"' && !SkipString()) {
      in_string_ = !at_end_ && (in_list_ || location_.line == start_.line);
      if (in_string_) return;
      quotes_match = false;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if ((byte == '}' || byte == ']') && depth > 0 && --depth == 0 && !in_list_) {
      // Text after the last brace spoils the whole line, since that brace may be the mistake.
      if (quotes_match) return SkipSeparators() ? void() : SkipLine();
    }
  }
}

void JsonStream::SkipLine() {
  while (!AtLineEnd()) Take();
}

// Starts after the opening quote. Returns false if the line ends before the closing one.
bool JsonStream::SkipString() {
  while (!AtLineEnd()) {
    const char byte = Take();
    if (byte == '"') return true;
    if (byte == '\\' && !AtLineEnd()) Take();
  }
  last_ = '"';
  return false;
}

}  // namespace exampled
