// Checks of examples against a schema. An example fits exactly when TensorParser accepts it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/tensor/feature_finder.h"
#include "formats/tensor/schema.h"

namespace exampled {

// A way in which a feature fails to fit a schema.
enum class Misfit : uint8_t { kMissing, kWrongKind, kWrongLength };

// Returns "missing", "wrong_kind" or "wrong_length".
std::string_view MisfitName(Misfit misfit);

// Makes the error for a feature that does not fit. The caller puts a subject such as "record 412"
// in front. The message never quotes a value.
Status MisfitError(const SchemaFeature& feature, const FoundFeature& found);

// Checks examples against a schema, one at a time. It is not thread-safe. Keep one for each thread
// and reuse it, because it learns the order of the keys.
class SchemaChecker {
 public:
  explicit SchemaChecker(Schema schema) : schema_(std::move(schema)), finder_(schema_) {}

  // Returns OK, or the MisfitError of the first feature that does not fit. The example must be
  // valid. It allocates only for an error, and for a bounded number of keys that are new to it.
  Status Check(std::string_view example);

  const Schema& schema() const { return schema_; }

 private:
  Schema schema_;
  FeatureFinder finder_;
};

// A count of the examples in which one feature fails to fit in one way.
struct FeatureMisfit {
  std::string key;
  Misfit misfit = Misfit::kMissing;
  uint64_t count = 0;
  std::string expected;  // For example, "3 float values".
  // What the first such example had, such as "2 int64 values" or "none", and that example's token.
  std::string found;
  std::string token;
};

// A summary of how well many examples fit a schema.
struct FitReport {
  uint64_t examples = 0;
  uint64_t misfit_examples = 0;
  std::vector<FeatureMisfit> misfits;  // Sorted by key. Empty if every example fits.
};

// Builds a FitReport from a series of examples. Its memory use depends only on the schema.
class MisfitCollector {
 public:
  explicit MisfitCollector(Schema schema)
      : schema_(std::move(schema)), finder_(schema_), misfits_(schema_.features.size()) {}

  // The example must be valid.
  void Add(std::string_view example, std::string_view token);

  // Returns the report on the examples that have been added so far.
  FitReport Result() const;

 private:
  Schema schema_;
  FeatureFinder finder_;
  FitReport totals_;
  std::vector<std::array<FeatureMisfit, 3>> misfits_;  // Indexed by feature, then by Misfit.
};

}  // namespace exampled
