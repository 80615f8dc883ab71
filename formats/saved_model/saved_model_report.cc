#include <algorithm>

#include <absl/strings/str_join.h>

#include "base/text.h"
#include "formats/json/json_writer.h"
#include "formats/saved_model/saved_model.h"

namespace exampled {
namespace {

// Names come from the file, so each line is made safe for a terminal.
template <typename... Args>
void AddLine(std::string& to, fmt::format_string<Args...> format, Args&&... args) {
  to += Printable(fmt::format(format, std::forward<Args>(args)...)) + '\n';
}

void AddParsedFeatures(const ParsedFeatures& features, const char* dense_type, std::string& to) {
  const auto add = [&](const ParsedFeature& feature, const char* type, const std::string& shape) {
    AddLine(to, "      {}: {}({}tf.{}){}", feature.key.value_or("<computed>"), type, shape,
            PythonDTypeName(feature.dtype), feature.required ? ", required" : "");
  };
  for (const ParsedFeature& feature : features.dense) {
    add(feature, dense_type, (feature.shape ? ShapeText(*feature.shape) : "None") + ", ");
  }
  for (const ParsedFeature& feature : features.sparse) add(feature, "VarLenFeature", "");
  for (const ParsedFeature& feature : features.ragged) add(feature, "RaggedFeature", "");
}

bool HasLists(const ParseNode& node) {
  const ParsedFeatures& lists = node.feature_lists;
  return !lists.dense.empty() || !lists.sparse.empty() || !lists.ragged.empty();
}

void AddParseNode(const ParseNode& node, std::string& to) {
  AddLine(to, "    parsed by {} as", node.op);
  AddParsedFeatures(node.features, "FixedLenFeature", to);
  if (!HasLists(node)) return;
  to += "    with the feature lists\n";
  AddParsedFeatures(node.feature_lists, "FixedLenSequenceFeature", to);
}

void AddSignature(const ModelSignature& signature, const MetaGraph& graph, std::vector<bool>& shown,
                  std::string& to) {
  if (!signature.method_name.empty()) AddLine(to, "  method {}", signature.method_name);
  for (const auto& [name, input] : signature.inputs) {
    AddLine(to, "  input {}: {}", name, PythonText(input.spec));
    for (const size_t node : input.parse_nodes) {
      if (shown[node]) {
        AddLine(to, "    parsed by {} as above", graph.parse_nodes[node].op);
      } else {
        AddParseNode(graph.parse_nodes[node], to);
      }
      shown[node] = true;
    }
  }
  for (const auto& [name, output] : signature.outputs) {
    AddLine(to, "  output {}: {}", name, PythonText(output.spec));
  }
}

// Returns text like "variable layer-1.kernel (dense/kernel): TensorSpec(shape=(4, 8), ...)".
std::string ObjectText(const BoundObject& object) {
  std::string text(object.kind);
  if (!object.path.empty()) text += " " + object.path;
  if (!object.name.empty() && object.name != object.path) text += " (" + object.name + ")";
  return object.spec ? text + ": " + PythonText(*object.spec) : text;
}

void AddGraph(const MetaGraph& graph, std::string& to) {
  AddLine(to, "Tags: {}", graph.tags.empty() ? "none" : absl::StrJoin(graph.tags, ", "));
  if (!graph.tensorflow_version.empty()) AddLine(to, "TensorFlow: {}", graph.tensorflow_version);
  if (graph.signatures.empty()) to += "\nNo signatures\n";
  std::vector<bool> shown(graph.parse_nodes.size());
  for (const auto& [name, signature] : graph.signatures) {
    AddLine(to += '\n', "Signature {}", name);
    AddSignature(signature, graph, shown, to);
  }
  for (const auto& [name, function] : graph.concrete_functions) {
    AddLine(to += '\n', "Function {}", name);
    AddLine(to, "  takes {}", PythonText(function.input_signature));
    AddLine(to, "  returns {}", PythonText(function.output_signature));
    for (const int32_t id : function.bound_inputs) {
      AddLine(to, "  bound input {}: {}", id, ObjectText(graph.bound_objects.at(id)));
    }
  }
}

void WriteShape(const Shape& shape, JsonWriter& json) {
  if (!shape) {
    json.Key("shape").Null();
    return;
  }
  json.Key("shape").BeginArray();
  for (const int64_t size : *shape) json.Int(size);
  json.EndArray();
}

void WriteTensors(const std::map<std::string, SignatureTensor>& tensors, JsonWriter& json) {
  json.BeginObject();
  for (const auto& [name, tensor] : tensors) {
    json.Key(name).BeginObject().Key("dtype").String(DTypeName(tensor.spec.dtype));
    WriteShape(tensor.spec.shape, json);
    json.Key("encoding").String(tensor.encoding).EndObject();
  }
  json.EndObject();
}

void WriteSpecCounts(const std::string& side, const Structure& structure, JsonWriter& json) {
  const std::vector<const Structure*> specs = Specs(structure);
  const int64_t composites =
      std::count_if(specs.begin(), specs.end(), [](auto* spec) { return spec->is_composite(); });
  json.Key(side + "_tensor_specs").Int(std::ssize(specs) - composites);
  json.Key(side + "_type_specs").Int(composites);
}

void WriteFunction(const ConcreteFunction& function, const MetaGraph& graph, JsonWriter& json) {
  json.BeginObject().Key("bound_inputs").BeginArray();
  for (const int32_t id : function.bound_inputs) json.Int(id);
  json.EndArray().Key("bound_objects").BeginArray();
  for (const int32_t id : function.bound_inputs) {
    const BoundObject& object = graph.bound_objects.at(id);
    json.BeginObject().Key("id").Int(id).Key("kind").String(object.kind);
    if (!object.path.empty()) json.Key("path").String(object.path);
    if (!object.name.empty()) json.Key("name").String(object.name);
    if (object.spec) {
      WriteShape(object.spec->shape, json.Key("dtype").String(DTypeName(object.spec->dtype)));
    }
    json.EndObject();
  }
  json.EndArray();
  json.Key("canonicalized_input_signature").String(PythonText(function.input_signature));
  json.Key("output_signature").String(PythonText(function.output_signature));
  WriteSpecCounts("input", function.input_signature, json);
  WriteSpecCounts("output", function.output_signature, json);
  json.EndObject();
}

void WriteParsedFeatures(const ParsedFeatures& all, JsonWriter& json) {
  const auto write = [&](std::string_view sort, const std::vector<ParsedFeature>& features) {
    json.Key(sort).BeginArray();
    for (const ParsedFeature& feature : features) {
      json.BeginObject().Key("key");
      feature.key ? json.String(*feature.key) : json.Null();
      json.Key("dtype").String(DTypeName(feature.dtype));
      if (sort == "dense") WriteShape(feature.shape, json);
      json.EndObject();
    }
    json.EndArray();
  };
  write("dense", all.dense);
  write("sparse", all.sparse);
  write("ragged", all.ragged);
}

void WriteParseNode(const ParseNode& node, JsonWriter& json) {
  json.BeginObject().Key("node").String(node.name).Key("op").String(node.op).Key("function");
  node.function.empty() ? json.Null() : json.String(node.function);
  WriteParsedFeatures(node.features, json);
  if (HasLists(node)) {
    WriteParsedFeatures(node.feature_lists, json.Key("feature_lists").BeginObject());
    json.EndObject();
  }
  json.EndObject();
}

// Writes the members without braces, so that the caller can add "other_meta_graphs" beside them.
void WriteGraph(const MetaGraph& graph, JsonWriter& json) {
  json.Key("tags").BeginArray();
  for (const std::string& tag : graph.tags) json.String(tag);
  json.EndArray().Key("tensorflow_version").String(graph.tensorflow_version);
  json.Key("signatures").BeginObject();
  for (const auto& [name, signature] : graph.signatures) {
    json.Key(name).BeginObject().Key("method_name").String(signature.method_name);
    WriteTensors(signature.inputs, json.Key("inputs"));
    WriteTensors(signature.outputs, json.Key("outputs"));
    json.EndObject();
  }
  json.EndObject().Key("concrete_functions").BeginObject();
  for (const auto& [name, function] : graph.concrete_functions) {
    WriteFunction(function, graph, json.Key(name));
  }
  json.EndObject().Key("parse_example").BeginArray();
  for (const ParseNode& node : graph.parse_nodes) WriteParseNode(node, json);
  json.EndArray();
}

}  // namespace

std::string ModelText(const SavedModel& model) {
  std::string text;
  for (const MetaGraph& graph : model.graphs) AddGraph(graph, text += text.empty() ? "" : "\n");
  return text;
}

std::string ModelJson(const SavedModel& model) {
  std::string text;
  JsonWriter json(text);
  WriteGraph(model.graphs.front(), json.BeginObject());
  if (model.graphs.size() > 1) {
    json.Key("other_meta_graphs").BeginArray();
    for (size_t i = 1; i < model.graphs.size(); ++i) {
      WriteGraph(model.graphs[i], json.BeginObject());
      json.EndObject();
    }
    json.EndArray();
  }
  json.EndObject();
  return text;
}

}  // namespace exampled
