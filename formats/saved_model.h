// What a SavedModel takes and gives, read without TensorFlow and without running it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/saved_model_structure.h"
#include "formats/schema.h"
#include "proto/status.h"

namespace exampled {

// Of saved_model.pb, which holds the graph but not the variables' values.
inline constexpr size_t kMaxModelBytes = 1 << 30;
// Protobuf fields, which bound the time that a file can claim: some 300,000 graph nodes.
inline constexpr size_t kMaxModelFields = 8'000'000;
// What the parsed fields may take beside the file itself, as estimated before they are parsed.
inline constexpr size_t kMaxModelMemory = 512 << 20;
// Messages inside one another, as in TensorFlow: about 30 levels of dicts or 45 of lists.
inline constexpr int kMaxModelDepth = 100;

struct ParsedFeature {
  std::optional<std::string> key;  // Absent if the model computes it.
  int dtype = 0;
  // The rest is for dense features. A first dimension of -1 means padding to the longest.
  Shape shape;
  bool required = false;
  // Absent if it is required, or if the model computes the default.
  std::optional<TensorValues> default_value;
};

// A node that parses serialized examples.
struct ParseNode {
  std::string name;
  std::string op;
  std::string function;  // Empty in the main graph.
  std::vector<ParsedFeature> dense;
  std::vector<ParsedFeature> sparse;
  std::vector<ParsedFeature> ragged;
};

struct SignatureTensor {
  std::string_view encoding;  // "name", "coo_sparse" or "composite_tensor"; lasts for good.
  Structure spec;
  // For an input, those of its graph's `parse_nodes` that it feeds on the way to an output.
  std::vector<size_t> parse_nodes;
};

// TensorFlow 2 splits sparse and ragged arguments into inputs with names like "inputs_7". This is
// one argument as the function had it.
struct SplitArgument {
  Structure spec;                   // Its key is empty unless it was in a dict or named tuple.
  std::vector<std::string> inputs;  // One for each of its tensors.
};

struct ModelSignature {
  std::string method_name;
  std::map<std::string, SignatureTensor> inputs;
  std::map<std::string, SignatureTensor> outputs;
  std::vector<SplitArgument> arguments;  // Empty unless some were split.
};

struct ConcreteFunction {
  std::vector<int32_t> bound_inputs;  // Keys of its graph's `bound_objects`.
  Structure input_signature;
  Structure output_signature;
};

struct BoundObject {
  // "variable", "constant", "resource", "asset" and so on, or "missing" for an id of no object.
  std::string_view kind;
  std::string path;  // The shortest from the model's root, as in "layer-1.kernel", if it has one.
  std::string name;  // A variable's own, an asset's file, or a constant's node.
  std::optional<Structure> spec;  // A variable's.
};

struct MetaGraph {
  std::vector<std::string> tags;
  std::string tensorflow_version;
  // Without the entries, such as __saved_model_init_op, that are stored as signatures but are none.
  std::map<std::string, ModelSignature> signatures;
  std::map<std::string, ConcreteFunction> concrete_functions;  // None before TensorFlow 2.
  std::map<int32_t, BoundObject> bound_objects;
  std::vector<ParseNode> parse_nodes;
};

struct SavedModel {
  std::vector<MetaGraph> graphs;  // At least one, and seldom more.
};

// `path` is the model's folder or its saved_model.pb. Errors name the file, and say what it seems
// to be if it is something else.
StatusOr<SavedModel> LoadSavedModel(const std::string& path);

// The same for the file's content. Messages follow a subject, as in "model.pb " + message.
StatusOr<SavedModel> ParseSavedModel(std::string_view bytes);

// Lines for a terminal.
std::string ModelText(const SavedModel& model);
// One object with no line break. It describes the first graph, and any more as "other_meta_graphs".
std::string ModelJson(const SavedModel& model);

// The schema of the examples that can feed a signature; an empty name means serving_default, or
// the only one. An input that takes serialized examples gives the features that the model parses,
// and any other gives a feature whose tensor has the input's name. Graphs tagged "serve" come
// first.
StatusOr<ProposedSchema> ModelSchema(const SavedModel& model, std::string_view signature = {});

}  // namespace exampled
