#include <exampled/tensor_reader.h>

#include "client/stream.h"

namespace exampled {
namespace {

// False unless the tensor lies within the buffer, so that no accessor of the view can leave it.
bool View(const wire::Tensor& tensor, std::string_view buffer, TensorView& view) {
  view = {.name = tensor.name(),
          .dtype = static_cast<DType>(tensor.dtype()),
          .shape = {tensor.shape().data(), static_cast<size_t>(tensor.shape_size())}};
  if (std::max(tensor.data_begin(), tensor.offsets_begin()) > buffer.size()) return false;
  view.data = buffer.substr(tensor.data_begin(), tensor.data_size());
  if (view.dtype != DType::kString)
    return view.floats().size() + view.int64s().size() == view.size();
  if (view.size() >= (buffer.size() - tensor.offsets_begin()) / sizeof(int64_t)) return false;
  view.offsets = {reinterpret_cast<const int64_t*>(buffer.data() + tensor.offsets_begin()),
                  view.size() + 1};
  return true;
}

}  // namespace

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
    batch_.tensors.resize(received.tensors_size());
    for (int i = 0; i < received.tensors_size(); ++i) {
      if (View(received.tensors(i), stream.current.buffer.bytes(), batch_.tensors[i])) continue;
      stream.status = Internal("the daemon sent a tensor that does not fit its buffer");
      return nullptr;
    }
    return &batch_;
  }
  return nullptr;
}

uint64_t TensorReader::skipped() const { return stream_->skipped; }

}  // namespace exampled
