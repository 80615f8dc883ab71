#include <exampled/writer.h>

#include "base/text.h"
#include "client/cpp/batch_sender.h"
#include "client/cpp/messages.h"

namespace exampled {
namespace {

Status Push(BatchQueue& queue, const RecordView* record, std::string_view position, bool wait) {
  if (position.size() > kMaxTokenBytes) {
    return InvalidArgument("a source's position may have at most {} bytes", Commas(kMaxTokenBytes));
  }
  if (const Status sizes = record != nullptr ? CheckSizes(*record) : OkStatus(); !sizes.ok()) {
    return InvalidArgument("the record {}", Message(sizes));
  }
  return queue.Push(record, position, wait);
}

}  // namespace

Writer::Writer(std::unique_ptr<BatchSender> sender) : sender_(std::move(sender)) {}
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

Status Writer::Append(const RecordView& record, std::string_view position) {
  return Push(sender_->queue(), &record, position, true);
}

Status Writer::TryAppend(const RecordView& record, std::string_view position) {
  return Push(sender_->queue(), &record, position, false);
}

Status Writer::SetPosition(std::string_view position) {
  return Push(sender_->queue(), nullptr, position, true);
}

Status Writer::Flush() { return sender_->queue().Flush(); }

AppendCounts Writer::counts() const { return sender_->queue().counts(); }

const std::string& Writer::start_position() const { return sender_->start_position(); }

}  // namespace exampled
