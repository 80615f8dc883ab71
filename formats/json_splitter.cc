#include "formats/json_splitter.h"

namespace exampled {
namespace {

bool IsBreak(char byte) { return byte == '\n' || byte == '\r'; }
bool IsBlank(char byte) { return byte == ' ' || byte == '\t'; }

// Files that were joined with `cat` have byte-order marks in the middle.
bool IsOfByteOrderMark(char byte) { return byte == '\xef' || byte == '\xbb' || byte == '\xbf'; }

}  // namespace

size_t JsonSplitter::SkipGap(std::string_view bytes) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char byte = bytes[i];
    if (IsOfByteOrderMark(byte)) continue;
    if (byte == '[' && !in_list_ && !seen_object_) {
      in_list_ = true;
    } else if (byte == ']' && in_list_) {
      in_list_ = false;
    } else if (!IsBreak(byte) && !IsBlank(byte) && byte != ',') {
      seen_object_ = seen_object_ || (byte == '{' && !in_list_);
      state_ = in_list_ || byte == '{' ? State::kValue : State::kJunk;
      shape_ = {};
      start_ = place_;
      return i;
    }
    place_.Advance(byte);
  }
  return bytes.size();
}

size_t JsonSplitter::Scan(std::string_view bytes) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (!Take(bytes[i])) {
      state_ = State::kGap;
      return i;
    }
    place_.Advance(bytes[i]);
  }
  return bytes.size();
}

inline bool JsonSplitter::Take(char byte) {
  switch (state_) {
    case State::kString:
      if (byte == '"') state_ = State::kValue;
      if (byte == '\\') state_ = State::kEscape;
      return !IsBreak(byte) || TakeBreakInString();
    case State::kEscape:
      state_ = State::kString;
      return !IsBreak(byte) || TakeBreakInString();
    case State::kValue:
      return TakeInValue(byte);
    case State::kClosed:
      // Anything but another object spoils the whole line: its brace may be the mistake.
      if (IsBreak(byte) || byte == '{' || IsOfByteOrderMark(byte)) return false;
      if (!IsBlank(byte) && byte != ',') state_ = State::kJunk;
      return true;
    default:
      return !IsBreak(byte);
  }
}

inline bool JsonSplitter::TakeInValue(char byte) {
  if (IsBreak(byte)) shape_.at_line_start = true;
  if (IsBreak(byte) || IsBlank(byte)) return true;
  if (in_list_) {
    if (shape_.depth == 0 && (byte == ',' || byte == ']')) return false;
  } else if (shape_.at_line_start && place_.column <= start_.column) {
    const bool inner = shape_.unindented && (shape_.last == '[' || shape_.last == ',');
    if (byte == '{' && !inner) return false;
    shape_.unindented = shape_.unindented || (byte == '"' && shape_.last == '{');
  }
  shape_.at_line_start = false;
  shape_.last = byte;
  if (byte == '"') {
    state_ = State::kString;
  } else if (byte == '{' || byte == '[') {
    ++shape_.depth;
  } else if ((byte == '}' || byte == ']') && shape_.depth > 0) {
    if (--shape_.depth == 0 && !in_list_ && !shape_.miscounted) state_ = State::kClosed;
  }
  return true;
}

bool JsonSplitter::TakeBreakInString() {
  lost_ = in_list_;
  if (in_list_ || place_.line == start_.line) return false;
  state_ = State::kValue;
  shape_.miscounted = true;
  shape_.at_line_start = true;
  return true;
}

}  // namespace exampled
