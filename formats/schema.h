// Which features examples must have, and which tensors they become: a
// tensorflow.ExampleParserConfiguration that has been checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/feature_view.h"
#include "formats/tensor_types.h"
#include "proto/status.h"

namespace exampled {

// As many features as statistics describe, and room for their keys in the binary form.
inline constexpr size_t kMaxSchemaFeatures = 4096;
inline constexpr size_t kMaxSchemaBytes = 2 << 20;
// The text of the largest schema, with every byte escaped.
inline constexpr size_t kMaxSchemaFileBytes = 16 << 20;
// Messages, numbers and strings in that text, each of which takes memory however short it is. The
// largest schema has about two thirds as many.
inline constexpr size_t kMaxSchemaTextValues = 1'000'000;
// With the batch's own, the 32 dimensions that every NumPy takes.
inline constexpr size_t kMaxFeatureRank = 31;
// What fixed-length features may add to a batch for each example. An example that is all small
// integers comes to 400 KiB, so only defaults can pass this.
inline constexpr size_t kMaxFixedRowBytes = 512 << 10;

struct SchemaFeature {
  // The number of values that a fixed-length feature has.
  size_t length() const { return ElementCount(shape); }

  std::string key;
  FeatureKind kind = FeatureKind::kNone;
  bool fixed = false;

  // Only if `fixed`. The default has length() values, or one that stands for them all.
  std::vector<int64_t> shape;
  std::optional<TensorValues> default_value;

  // The tensors' names; the last two only if not `fixed`.
  std::string values_name;
  std::string indices_name;
  std::string shape_name;
};

// Whatever takes a Schema expects one that a function below has made.
struct Schema {
  std::vector<SchemaFeature> features;  // Sorted by key.
};

// Sorts the features, names their tensors KEY:values, KEY:indices and KEY:shape where they have no
// names, and refuses what cannot be parsed or is past a limit.
StatusOr<Schema> MakeSchema(std::vector<SchemaFeature> features);

// The bytes that fixed-length features add to a batch for each example, with defaults for strings.
size_t FixedRowBytes(const Schema& schema);

// Reads a file's content, text or binary. A syntax error begins like "line 3, column 17: ".
StatusOr<Schema> ParseSchema(std::string_view content);
StatusOr<Schema> SchemaFromBinary(std::string_view bytes);

// The same features give the same bytes, in whatever order they were written.
std::string ToBinary(const Schema& schema);
// Protobuf's text format, which ParseSchema and TensorFlow both read.
std::string ToText(const Schema& schema);

struct ProposedSchema {
  Schema schema;
  // Sentences for the user, about what was left out or needs their attention.
  std::vector<std::string> notes;
};

struct Statistics;

// A schema that all the described examples fit. A feature is fixed-length if each of them has it
// with one length. Fails if that leaves no feature.
StatusOr<ProposedSchema> InferSchema(const Statistics& statistics);

}  // namespace exampled
