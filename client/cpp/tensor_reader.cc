#include <exampled/tensor_reader.h>

#include "client/cpp/stream.h"

namespace exampled {

const TensorView* TensorBatch::Find(std::string_view name) const {
  for (const TensorView& tensor : tensors) {
    if (tensor.name == name) return &tensor;
  }
  return nullptr;
}

const TensorBatch* TensorReader::Next() {
  Stream& stream = *stream_;
  while (stream.Fetch()) {
    const wire::TensorBatch& received = stream.current.reply.tensors();
    if (received.rows() == 0) continue;
    batch_.rows = received.rows();
    batch_.token = received.producer_token().empty() ? received.token() : received.producer_token();
    batch_.tensors.swap(stream.tensors);
    return &batch_;
  }
  return nullptr;
}

uint64_t TensorReader::skipped() const { return stream_->skipped; }

}  // namespace exampled
