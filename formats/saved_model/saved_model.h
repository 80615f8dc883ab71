// A reader for the inputs and outputs of a TensorFlow SavedModel. It needs no TensorFlow, and never
// runs the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/saved_model/saved_model_structure.h"
#include "formats/tensor/schema.h"

namespace exampled {

// The size limit for saved_model.pb, which holds the graph but not the variables' values.
inline constexpr size_t kMaxModelBytes = 1 << 30;
// The limit on protobuf fields, which bounds the time to read a file. It allows some 300,000 nodes.
inline constexpr size_t kMaxModelFields = 8'000'000;
// The limit on the memory that the parsed fields take. This is estimated before they are parsed.
inline constexpr size_t kMaxModelMemory = 512 << 20;
// TensorFlow's limit on nested messages. It allows about 30 levels of dicts or 45 of lists.
inline constexpr int kMaxModelDepth = 100;

// A feature that a model parses from serialized examples.
struct ParsedFeature {
  std::optional<std::string> key;  // Absent if the model computes it.
  int dtype = 0;
  // The other members are for dense features only. A first dimension of -1 means that each example
  // is padded to the longest in its batch.
  Shape shape;
  bool required = false;
  // This is absent if the feature is required, or if the model computes the default.
  std::optional<TensorValues> default_value;
};

struct ParsedFeatures {
  std::vector<ParsedFeature> dense;
  std::vector<ParsedFeature> sparse;
  std::vector<ParsedFeature> ragged;
};

// A graph node that parses serialized examples, such as ParseExampleV2.
struct ParseNode {
  std::string name;
  std::string op;
  std::string function;  // The function that contains the node, or "" for the main graph.
  ParsedFeatures features;
  // A dense feature list has the shape of one step, and no default.
  ParsedFeatures feature_lists;
};

// One input or output of a signature.
struct SignatureTensor {
  std::string_view encoding;  // A literal: "name", "coo_sparse" or "composite_tensor".
  Structure spec;
  // For an input, the indexes in MetaGraph::parse_nodes of the nodes that parse it and that an
  // output depends on.
  std::vector<size_t> parse_nodes;
};

// A sparse or ragged argument as the Python function declared it, or another argument of such a
// function. TensorFlow 2 splits these into signature inputs with names like "inputs_7".
struct SplitArgument {
  Structure spec;                   // Its key is empty unless it was in a dict or named tuple.
  std::vector<std::string> inputs;  // The signature's input for each of its tensors.
};

// A named entry point of a model, such as serving_default.
struct ModelSignature {
  std::string method_name;
  std::map<std::string, SignatureTensor> inputs;
  std::map<std::string, SignatureTensor> outputs;
  std::vector<SplitArgument> arguments;  // Empty unless some were split.
};

// A tf.function as it was traced for one set of argument types.
struct ConcreteFunction {
  std::vector<int32_t> bound_inputs;  // What it captured, as keys of MetaGraph::bound_objects.
  Structure input_signature;
  Structure output_signature;
};

// An object that a function captured, such as a variable.
struct BoundObject {
  // This is "variable", "constant", "resource", "asset" and so on, or "missing" for an unknown id.
  std::string_view kind;
  std::string path;  // The shortest path from the model's root, if any, as in "layer-1.kernel".
  std::string name;  // A variable's name, an asset's file name, or a constant's node name.
  std::optional<Structure> spec;  // Only a variable has a spec.
};

// One of a model's graphs, with its signatures and functions. Its tags say what it is for.
struct MetaGraph {
  std::vector<std::string> tags;
  std::string tensorflow_version;
  // Internal entries such as __saved_model_init_op are left out.
  std::map<std::string, ModelSignature> signatures;
  std::map<std::string, ConcreteFunction> concrete_functions;  // Empty before TensorFlow 2.
  std::map<int32_t, BoundObject> bound_objects;
  std::vector<ParseNode> parse_nodes;
};

struct SavedModel {
  std::vector<MetaGraph> graphs;  // At least one, and seldom more.
};

// Reads a model from its folder or its saved_model.pb. Errors name the file and, if it is not a
// model, say what it seems to be.
StatusOr<SavedModel> LoadSavedModel(const std::string& path);

// Parses the content of a saved_model.pb. The caller puts the file's name in front of an error.
StatusOr<SavedModel> ParseSavedModel(std::string_view bytes);

// Describes a model in lines of text for a terminal.
std::string ModelText(const SavedModel& model);
// Describes a model as one line of JSON. Graphs after the first go under "other_meta_graphs".
std::string ModelJson(const SavedModel& model);

// Proposes a schema for the examples that can feed a signature. An empty name means
// serving_default, or the only signature. Graphs tagged "serve" are searched first.
//
// An input that takes serialized examples contributes the features that the model parses from it.
// Any other input contributes one feature, whose tensor has the input's name.
StatusOr<ProposedSchema> ModelSchema(const SavedModel& model, std::string_view signature = {});

}  // namespace exampled
