#include "formats/json/json_stream.h"

#include <algorithm>

namespace exampled {

JsonStream::JsonStream(Input& input, TextLocation start, bool in_list, Mode mode)
    : input_(&input), start_(start), location_(start), in_list_(in_list), mode_(mode) {
  LoadNext();
}

char JsonStream::TakeSlowly() {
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

void JsonStream::LoadNext() {
  at_end_ = size_ > kMaxJsonDocumentBytes;
  if (!at_end_ && size_ == input_->buffered().size()) {
    const StatusOr<bool> arrived = input_->Fill(size_ + 1);
    status_ = arrived.status();
    at_end_ = !arrived.value_or(false);
  }
  const std::string_view bytes = input_->buffered();
  const bool may_be_nested = unindented_ && (last_ == '[' || last_ == ',');
  at_end_ = at_end_ || (bytes[size_] == '{' && AtOuterIndentation() && !may_be_nested);
  next_ = at_end_ ? '\0' : bytes[size_];
  const bool fast = !at_end_ && mode_ == Mode::kLookAhead && location_.line == last_line_;
  fast_end_ = fast ? std::min(bytes.size() - 1, kMaxJsonDocumentBytes) : 0;
}

// Whether the next byte is the first on its line, and no further right than the document began.
bool JsonStream::AtOuterIndentation() const {
  return !in_list_ && location_.line > last_line_ && location_.column <= start_.column;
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
