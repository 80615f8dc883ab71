// The API for reading records as tensors. Client::ReadTensors creates a TensorReader.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/reader.h>
#include <exampled/tensor.h>

namespace exampled {

// How the records of a read are parsed and batched.
struct TensorOptions {
  // Every batch but the last has exactly this many rows.
  uint32_t batch_records = 256;
  // If this is set, the read stops after that many records.
  std::optional<uint64_t> limit = {};
  // The schema to parse with: a tensorflow.ExampleParserConfiguration in text or binary form. If it
  // is empty, the collection's schema is used.
  std::string schema = {};
  // Skips and counts the records that do not fit the schema. Otherwise the first one ends the read
  // with an error.
  bool skip_invalid = false;
  // These two mean the same as in ReadOptions.
  bool refresh = false;
  uint64_t min_records = 0;
};

// Asks for further tensors in each batch, with one value for each row.
struct RowDetails {
  // The strings ":token", which are the tokens that a read of records would give.
  bool tokens = false;
  // The int64s ":arrived", which are the times of arrival in Unix milliseconds.
  bool arrivals = false;
};

// The tensors that tf.io.parse_example would return for a batch of records. They are views into the
// buffer in which the batch arrived.
struct TensorBatch {
  // Returns the tensor with this name, or null if there is none.
  const TensorView* Find(std::string_view name) const;

  size_t rows = 0;
  std::vector<TensorView> tensors;
  // The token of the last record, which resumes a read after this batch.
  std::string_view token;
};

// A stream of tensors that the daemon has parsed:
//
//   while (const TensorBatch* batch = reader.Next()) Train(batch->Find("x:values")->floats());
//   if (!reader.status().ok()) ...
class TensorReader : public ReadState {
 public:
  // Returns the next batch, or null at the end and after an error. The batch is valid until the
  // next call.
  const TensorBatch* Next();

  // Returns how many records have been skipped so far because they did not fit the schema.
  uint64_t skipped() const;

 private:
  friend class Client;
  using ReadState::ReadState;

  TensorBatch batch_;
};

}  // namespace exampled
