// The buffers in which TensorParser collects one feature list for a batch.
#pragma once

#include <string>
#include <vector>

#include "formats/tensor/tensor_column.h"

namespace exampled {

// One feature list's steps in a batch that is being built, with a row for each example.
class ListColumn {
 public:
  // The feature must outlive the column.
  explicit ListColumn(const SchemaFeature& feature)
      : feature_(feature), lengths_name_(feature.key + ":lengths"), steps_(feature) {}

  // Adds a row, which must fit the schema, and adds what it takes to `bytes`. The values of
  // fixed-length steps count twice, since they are copied to be padded.
  void Add(const FoundFeature& found, size_t& bytes);
  void Clear();

  // Appends the padded tensor, or the sparse tensor's indices, values and shape, and then the
  // lengths.
  void View(std::vector<TensorView>& to);

 private:
  uint64_t PaddedBytes() const;
  void ViewPadded(std::vector<TensorView>& to);
  void ViewSparse(std::vector<TensorView>& to);

  const SchemaFeature& feature_;
  std::string lengths_name_;
  // This has a row for each step.
  TensorColumn steps_;
  // The number of steps of each example, and the greatest of them.
  std::vector<int64_t> lengths_;
  int64_t longest_ = 0;

  // View() fills these in.
  std::vector<char> padded_;
  std::vector<int64_t> offsets_or_indices_;
  std::vector<int64_t> shapes_;
  int64_t rows_ = 0;
};

}  // namespace exampled
