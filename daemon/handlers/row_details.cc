#include "daemon/handlers/row_details.h"

#include "exampled/proto/protocol.pb.h"
#include "formats/tensor/tensor_types.h"

namespace exampled::daemon {

RowDetailTensors::RowDetailTensors(const wire::Read& read)
    : wants_tokens_(read.tensors().row_tokens()), wants_arrivals_(read.tensors().row_arrivals()) {}

Status RowDetailTensors::Add(storage::Reader& reader, const storage::Scan& scan,
                             const storage::Record& record) {
  if (wants_arrivals_) {
    if (!last_arrival_.positions.Contains(record.position)) {
      ASSIGN_OR_RETURN(last_arrival_, reader.ArrivalOfVisited(scan, record));
    }
    arrivals_.push_back(last_arrival_.unix_ms);
  }
  if (wants_tokens_) token_ends_.push_back(std::ssize(tokens_ += scan.TokenOf(record)));
  ++rows_;
  return OkStatus();
}

void RowDetailTensors::Clear() {
  rows_ = 0;
  tokens_.clear();
  token_ends_.resize(1);
  arrivals_.clear();
}

std::vector<TensorView> RowDetailTensors::tensors() {
  std::vector<TensorView> tensors;
  if (wants_tokens_)
    tensors.push_back({":token", DType::kString, {&rows_, 1}, tokens_, token_ends_});
  if (wants_arrivals_) tensors.push_back(Int64Tensor(":arrived", {&rows_, 1}, arrivals_));
  return tensors;
}

}  // namespace exampled::daemon
