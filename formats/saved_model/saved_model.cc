#include "formats/saved_model/saved_model.h"

#include <algorithm>

#include "base/text.h"
#include "exampled/proto/saved_model.pb.h"
#include "formats/saved_model/saved_model_file.h"
#include "formats/saved_model/saved_model_graph.h"
#include "formats/saved_model/saved_model_objects.h"

namespace exampled {
namespace {

SignatureTensor ReadTensor(const tf::TensorInfo& tensor) {
  return {.encoding = tensor.has_coo_sparse()         ? "coo_sparse"
                      : tensor.has_composite_tensor() ? "composite_tensor"
                                                      : "name",
          .spec = SpecFromProto(tensor)};
}

void AddGraphNames(const tf::TensorInfo& tensor, std::vector<std::string_view>& to) {
  if (tensor.has_name()) to.push_back(tensor.name());
  if (tensor.has_coo_sparse()) to.push_back(tensor.coo_sparse().values_tensor_name());
  for (const auto& part : tensor.composite_tensor().components()) AddGraphNames(part, to);
}

// Fills in a MetaGraph from its protobuf message.
class MetaGraphReader {
 public:
  MetaGraphReader(const tf::MetaGraphDef& from, MetaGraph& to, StepBudget& budget)
      : from_(from), to_(to), budget_(budget), graph_(from.graph_def(), to.parse_nodes, budget) {}

  void Read() {
    to_.tags.assign(from_.meta_info_def().tags().begin(), from_.meta_info_def().tags().end());
    to_.tensorflow_version = from_.meta_info_def().tensorflow_version();
    ReadObjectGraph(from_, to_, budget_);
    for (const auto& [name, function] : to_.concrete_functions) {
      std::vector<const Structure*> specs = Specs(function.input_signature);
      if (std::any_of(specs.begin(), specs.end(), [](auto* of) { return of->is_composite(); })) {
        with_composites_[name] = std::move(specs);
      }
    }
    for (const auto& entry : from_.signature_def()) {
      if (entry.key() == "__saved_model_init_op" || entry.key() == "__saved_model_train_op")
        continue;
      to_.signatures[entry.key()] = ReadSignature(entry.value());
    }
  }

 private:
  ModelSignature ReadSignature(const tf::SignatureDef& from) {
    ModelSignature signature = {.method_name = from.method_name()};
    std::vector<std::string_view> outputs;
    for (const auto& output : from.outputs()) {
      signature.outputs[output.key()] = ReadTensor(output.value());
      AddGraphNames(output.value(), outputs);
    }
    std::optional<ModelGraph::NodeSet> needed;
    for (const auto& input : from.inputs()) {
      SignatureTensor& tensor = signature.inputs[input.key()] = ReadTensor(input.value());
      if (tensor.spec.dtype != tf::DT_STRING || to_.parse_nodes.empty()) continue;
      if (!needed) needed = graph_.NodesNeededFor(outputs);
      tensor.parse_nodes = graph_.ParseNodesFedBy(input.value().name(), *needed);
      budget_.Spend(tensor.parse_nodes.size() * kReportLineBytes);
    }
    if (!with_composites_.empty()) signature.arguments = FindSplitArguments(from);
    return signature;
  }

  // Looks for the outermost function that takes composites and is passed all of the inputs.
  std::vector<SplitArgument> FindSplitArguments(const tf::SignatureDef& signature) {
    std::map<std::string_view, std::map<size_t, std::string_view>> inputs_by_argument;
    std::vector<std::string_view> functions;
    for (const auto& input : signature.inputs()) {
      for (const ModelGraph::Argument& argument : graph_.ArgumentsFedBy(input.value().name())) {
        if (!with_composites_.contains(argument.function)) continue;
        if (!inputs_by_argument.contains(argument.function)) functions.push_back(argument.function);
        inputs_by_argument[argument.function][argument.index] = input.key();
      }
    }
    for (const std::string_view function : functions) {
      const std::vector<const Structure*>& specs = with_composites_[function];
      const std::map<size_t, std::string_view>& inputs = inputs_by_argument[function];
      if (!budget_.Spend(specs.size())) break;
      size_t tensors = 0;
      for (const Structure* spec : specs) tensors += spec->tensors;
      if (inputs.size() != tensors || inputs.rbegin()->first + 1 != tensors) continue;
      std::vector<SplitArgument> arguments;
      auto input = inputs.begin();
      for (const Structure* spec : specs) {
        // Charge for copying the spec, which has at most one item for two characters of text.
        if (!budget_.Spend(spec->key.size() + PythonText(*spec).size() * sizeof *spec / 2)) break;
        std::vector<std::string>& names = arguments.emplace_back(SplitArgument{*spec}).inputs;
        while (names.size() < spec->tensors) names.emplace_back((input++)->second);
      }
      return arguments;
    }
    return {};
  }

  const tf::MetaGraphDef& from_;
  MetaGraph& to_;
  StepBudget& budget_;
  ModelGraph graph_;
  // The input specs of each function that takes a composite tensor, such as a sparse or ragged one.
  std::map<std::string_view, std::vector<const Structure*>> with_composites_;
};

}  // namespace

StatusOr<SavedModel> ParseSavedModel(std::string_view bytes) {
  tf::SavedModel proto;
  RETURN_IF_ERROR(ParseModelFile(bytes, proto));
  SavedModel model;
  StepBudget budget;
  for (const tf::MetaGraphDef& graph : proto.meta_graphs()) {
    if (!budget.Spend(sizeof(MetaGraph))) break;
    MetaGraphReader(graph, model.graphs.emplace_back(), budget).Read();
  }
  if (!budget.exhausted()) return model;
  return ResourceExhausted("is too intricate: following its graph takes over {} steps",
                           Commas(StepBudget::kSteps));
}

StatusOr<SavedModel> LoadSavedModel(const std::string& path) {
  ASSIGN_OR_RETURN(const Input file, ReadModelFile(path));
  StatusOr<SavedModel> model = ParseSavedModel(file.buffered());
  if (model.ok()) return model;
  return ErrorKind{model.status().code()}("{} {}", file.name(), Message(model.status()));
}

}  // namespace exampled
