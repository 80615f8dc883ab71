#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/reader.h>
#include <exampled/tensor.h>

namespace exampled {

struct TensorOptions {
  // Every batch but the last has exactly this many rows.
  uint32_t batch_records = 256;
  std::optional<uint64_t> limit = {};
  // A tensorflow.ExampleParserConfiguration, as text or binary. If empty, the collection's schema.
  std::string schema = {};
  // Count records that do not fit and go on, instead of ending with an error.
  bool skip_invalid = false;
  // As in ReadOptions.
  bool refresh = false;
  uint64_t min_records = 0;
};

// What tf.io.parse_example gives for some records, viewed in the buffer that it arrived in.
struct TensorBatch {
  // Null if there is none of that name.
  const TensorView* Find(std::string_view name) const;

  size_t rows = 0;
  std::vector<TensorView> tensors;
  // Its last record's.
  std::string_view token;
};

// A stream of tensors that the daemon has parsed:
//
//   while (const TensorBatch* batch = reader.Next()) Train(batch->Find("x:values")->floats());
//   if (!reader.status().ok()) ...
class TensorReader : public ReadState {
 public:
  // Null at the end and after an error. The batch lasts until the next call.
  const TensorBatch* Next();

  // Records that did not fit, so far.
  uint64_t skipped() const;

 private:
  friend class Client;
  using ReadState::ReadState;

  TensorBatch batch_;
};

}  // namespace exampled
