#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <exampled/tensor.h>

#include "base/message_declarations.h"
#include "storage/reader.h"

namespace exampled::daemon {

// The tokens and arrival times of the rows in a batch of tensors, as far as the read asks for them.
class RowDetailTensors {
 public:
  explicit RowDetailTensors(const wire::Read& read);

  // Adds the record that `reader` is visiting.
  Status Add(storage::Reader& reader, const storage::Scan& scan, const storage::Record& record);
  void Clear();

  size_t rows() const { return rows_; }
  size_t bytes() const {
    return tokens_.size() + (token_ends_.size() + arrivals_.size() - 1) * sizeof(int64_t);
  }
  // Returns the tensors, which are valid until the next Add or Clear.
  std::vector<TensorView> tensors();

 private:
  bool wants_tokens_;
  bool wants_arrivals_;
  int64_t rows_ = 0;
  std::string tokens_;
  std::vector<int64_t> token_ends_ = {0};
  std::vector<int64_t> arrivals_;
  storage::Reader::Arrival last_arrival_;
};

}  // namespace exampled::daemon
