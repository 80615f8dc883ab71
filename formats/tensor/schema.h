// Schemas, which say what features examples must have and what tensors those become. A schema is
// stored as a tensorflow.ExampleParserConfiguration.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/example/feature_view.h"
#include "formats/tensor/array_type.h"
#include "formats/tensor/tensor_types.h"

namespace exampled {

// A schema may have as many features as StatisticsCollector describes, with room for their keys.
inline constexpr size_t kMaxSchemaFeatures = 4096;
inline constexpr size_t kMaxSchemaBytes = 2 << 20;
// The limit on a schema's file. The largest schema fits as text, even with every byte escaped.
inline constexpr size_t kMaxSchemaFileBytes = 16 << 20;
// The limit on messages, numbers and strings in that text, since each takes memory however short it
// is. The largest schema has about two thirds as many.
inline constexpr size_t kMaxSchemaTextValues = 1'000'000;
// With the batch dimension this makes 32, the most that every version of NumPy accepts.
inline constexpr size_t kMaxFeatureRank = 31;
// The limit on the bytes that fixed-length features add to a batch for each example. An example
// full of small integers expands to 400 KiB, so only default values can exceed it.
inline constexpr size_t kMaxFixedRowBytes = 512 << 10;

// One feature of a schema. It becomes a dense tensor if it is fixed-length, or else a sparse one.
struct SchemaFeature {
  // Returns the number of values that a fixed-length feature has.
  size_t length() const { return ElementCount(shape); }

  std::string key;
  FeatureKind kind = FeatureKind::kNone;
  bool fixed = false;

  // These apply only if `fixed` is set. The default has length() values, or one to repeat.
  std::vector<int64_t> shape;
  std::optional<TensorValues> default_value;

  // The names of the feature's tensors. A fixed-length feature uses only the first.
  std::string values_name;
  std::string indices_name;
  std::string shape_name;

  // If this is set, the feature is one byte string, whose content must fit it.
  std::optional<ArrayType> array;
  // If this is set, it is a SequenceExample's feature list, and `kind`, `fixed` and `shape`
  // describe one step. It has no default, but it may be allowed to be missing. KEY:lengths counts
  // its steps.
  bool list = false;
  bool allow_missing = false;
};

// A validated schema. Make one only with the functions below, since nothing checks it again.
struct Schema {
  // Returns null if no feature has this key.
  const SchemaFeature* Find(std::string_view key) const;

  std::vector<SchemaFeature> features;  // Sorted by key.
};

// Validates and sorts the features. Unnamed tensors become KEY:values, KEY:indices and KEY:shape.
StatusOr<Schema> MakeSchema(std::vector<SchemaFeature> features);

// Returns the bytes that fixed-length features add to a batch for each example. Strings are counted
// at the size of their defaults.
size_t FixedRowBytes(const Schema& schema);

// Parses a schema's file, text or binary. A syntax error begins like "line 3, column 17: ".
StatusOr<Schema> ParseSchema(std::string_view content);
StatusOr<Schema> SchemaFromBinary(std::string_view bytes);

// Serializes a schema. The same features always give the same bytes, whatever their original order.
std::string ToBinary(const Schema& schema);
// Returns the schema in protobuf's text format. ParseSchema reads it, and so does TensorFlow unless
// it has arrays or feature lists.
std::string ToText(const Schema& schema);

// A schema that was derived from examples or from a model.
struct ProposedSchema {
  Schema schema;
  // Sentences for the user, about what was left out or needs their attention.
  std::vector<std::string> notes;
};

struct Statistics;

// Proposes a schema that all the described examples fit. A feature is fixed-length if every example
// has it with the same length. The arrays of `declared` stay arrays where the examples fit them.
// Fails if no feature can be included.
StatusOr<ProposedSchema> InferSchema(const Statistics& statistics, const Schema& declared = {});

}  // namespace exampled
