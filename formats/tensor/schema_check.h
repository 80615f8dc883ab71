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

// A way in which a feature fails to fit a schema. kWrongForm is a feature list where the schema has
// a plain feature, or the reverse.
enum class Misfit : uint8_t { kMissing, kWrongKind, kWrongLength, kWrongForm };

// Returns "missing", "wrong_kind", "wrong_length" or "wrong_form".
std::string_view MisfitName(Misfit misfit);

// Returns OK, or an error for the first of the schema's features that does not fit. The caller puts
// a subject such as "record 412" in front. The message never quotes a value.
Status CheckFit(const Schema& schema, std::span<const FoundFeature> found);

// Checks examples against a schema, one at a time. It is not thread-safe. Keep one for each thread
// and reuse it, because it learns the order of the keys.
class SchemaChecker {
 public:
  explicit SchemaChecker(Schema schema) : schema_(std::move(schema)), finder_(schema_) {}

  // Works like CheckFit, except that a feature list may have the key of an optional plain feature.
  // The example must be valid. It allocates only for an error, and for a bounded number of keys
  // that are new to it.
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
  std::vector<std::array<FeatureMisfit, 4>> misfits_;  // Indexed by feature, then by Misfit.
};

}  // namespace exampled
