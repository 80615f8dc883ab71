// Whether examples fit a schema: exactly when TensorParser takes them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/feature_finder.h"
#include "formats/schema.h"
#include "proto/status.h"

namespace exampled {

enum class Misfit : uint8_t { kMissing, kWrongKind, kWrongLength };

// "missing", "wrong_kind" or "wrong_length"
std::string_view MisfitName(Misfit misfit);

// The error for a feature that does not fit. Like ValidateExample's it follows a subject, as in
// "record 412 " + message, and never quotes a value.
Status MisfitError(const SchemaFeature& feature, const FoundFeature& found);

// Not thread-safe: make one for each thread, and keep it from one example to the next.
class SchemaChecker {
 public:
  explicit SchemaChecker(Schema schema) : schema_(std::move(schema)), finder_(schema_) {}

  // OK, or the MisfitError of the first feature that does not fit. The example must be valid.
  // Allocates only for an error, and for a bounded number of keys that it has not met before.
  Status Check(std::string_view example);

  const Schema& schema() const { return schema_; }

 private:
  Schema schema_;
  FeatureFinder finder_;
};

// One way in which one feature does not fit.
struct FeatureMisfit {
  std::string key;
  Misfit misfit = Misfit::kMissing;
  uint64_t count = 0;
  std::string expected;  // "3 float values"
  // In the first example with this misfit: "2 int64 values" or "none", and its token.
  std::string found;
  std::string token;
};

struct FitReport {
  uint64_t examples = 0;
  uint64_t misfit_examples = 0;
  std::vector<FeatureMisfit> misfits;  // By key; empty if every example fits.
};

// Counts every misfit of every example, in memory that depends only on the schema.
class MisfitCollector {
 public:
  explicit MisfitCollector(Schema schema)
      : schema_(std::move(schema)), finder_(schema_), misfits_(schema_.features.size()) {}

  // The example must be valid.
  void Add(std::string_view example, std::string_view token);

  // Of the examples so far.
  FitReport Result() const;

 private:
  Schema schema_;
  FeatureFinder finder_;
  FitReport totals_;
  std::vector<std::array<FeatureMisfit, 3>> misfits_;  // By feature, then by Misfit.
};

}  // namespace exampled
