#include <algorithm>

#include <exampled/reader.h>

#include "client/cpp/stream.h"

namespace exampled {

ReadState::ReadState(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
ReadState::ReadState(ReadState&&) noexcept = default;
ReadState& ReadState::operator=(ReadState&&) noexcept = default;
ReadState::~ReadState() = default;

const Status& ReadState::status() const { return stream_->status; }
bool ReadState::finished() const { return stream_->finished; }
std::string ReadState::token() const { return stream_->Token(); }
Status ReadState::Commit(std::optional<std::string_view> state) { return stream_->Commit(state); }
const std::optional<std::string>& ReadState::cursor_state() const { return stream_->CursorState(); }
int64_t ReadState::cardinality() const { return stream_->cardinality; }
uint64_t ReadState::missed() const { return stream_->missed; }
void ReadState::Cancel() const { stream_->Cancel(); }
uint32_t ReadState::window_length() const { return stream_->window_length; }

const RecordView* Reader::Next() {
  if (stream_->window_length == 0) return NextWindow().data();
  stream_->status.Update(FailedPrecondition(
      "the read has windows, which cannot be taken apart into single records here"));
  return nullptr;
}

std::span<const RecordView> Reader::NextWindow() {
  while (rest_.empty()) {
    if (!stream_->Fetch()) return {};
    rest_ = stream_->current.records;
  }
  const auto window = rest_.first(std::clamp<size_t>(stream_->window_length, 1, rest_.size()));
  rest_ = rest_.subspan(window.size());
  stream_->handed_out = &window.back();
  return window;
}

std::optional<std::span<const RecordView>> Reader::NextBatch() {
  if (rest_.empty()) {
    if (!stream_->Fetch()) return std::nullopt;
    return stream_->current.records;
  }
  stream_->handed_out = nullptr;
  return std::exchange(rest_, {});
}

}  // namespace exampled
