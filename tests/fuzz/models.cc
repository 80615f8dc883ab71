// A saved_model.pb, through its reports and the schemas of its signatures.
#include <set>

#include <google/protobuf/text_format.h>

#include "exampled/proto/saved_model.pb.h"
#include "formats/json/json.h"
#include "formats/saved_model/saved_model.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

// Each signature that protobuf's parser finds is there, with its inputs.
void CheckSignatures(const tf::MetaGraphDef& theirs, const MetaGraph& ours) {
  std::map<std::string, std::set<std::string>> expected;
  for (const auto& signature : theirs.signature_def()) {
    std::set<std::string>& inputs = expected[signature.key()] = {};
    for (const auto& input : signature.value().inputs()) inputs.insert(input.key());
  }
  expected.erase("__saved_model_init_op");
  expected.erase("__saved_model_train_op");
  EXPECT(ours.signatures.size() == expected.size());
  for (const auto& [name, signature] : ours.signatures) {
    EXPECT(signature.inputs.size() == expected.at(name).size());
    for (const auto& input : signature.inputs) EXPECT(expected.at(name).contains(input.first));
  }
}

void CheckAgreement(std::string_view input, const tf::SavedModel& theirs,
                    const StatusOr<SavedModel>& ours) {
  if (!ours.ok()) {
    const bool usual = input.starts_with('\x08') || input.starts_with('\x12');
    EXPECT(!usual || theirs.meta_graphs().empty() ||
           theirs.meta_graphs(0).signature_def().empty() ||
           absl::IsResourceExhausted(ours.status()));
    return;
  }
  EXPECT(std::ssize(ours->graphs) == theirs.meta_graphs_size());
  for (int i = 0; i < theirs.meta_graphs_size(); ++i) {
    CheckSignatures(theirs.meta_graphs(i), ours->graphs[i]);
  }
}

void CheckSchema(const SavedModel& model, std::string_view signature) {
  const StatusOr<ProposedSchema> proposed = ModelSchema(model, signature);
  if (!Accepted(proposed.status())) return;
  for (const std::string& note : proposed->notes) ExpectPrintable(note);
  const std::string text = ToText(proposed->schema);
  EXPECT(ToText(ValueOf(ParseSchema(text))) == text);
}

void Check(std::string_view input) {
  const StatusOr<SavedModel> model = ParseSavedModel(input);
  // We may take what protobuf refuses, since we pass over the parts that we never read.
  tf::SavedModel parsed;
  if (parsed.ParseFromString(std::string(input))) CheckAgreement(input, parsed, model);
  if (!Accepted(model.status())) return;
  ExpectPrintable(ModelText(*model));
  const std::string json = ModelJson(*model);
  ExpectPrintable(json);
  EXPECT(ValueOf(ParseJson(json))["signatures"].size() == model->graphs[0].signatures.size());
  CheckSchema(*model, "");
  for (const auto& signature : model->graphs[0].signatures) CheckSchema(*model, signature.first);
}

constexpr std::string_view kParsing = R"(
  meta_info_def { tags: 'serve' }
  graph_def {
    node { name: 'keys' op: 'Const' attr { key: 'value' value { tensor { string_val: 'a' } } } }
    node { name: 'zero' op: 'Const' attr { key: 'value' value { tensor {
      tensor_shape { dim { size: 3 } } float_val: [1, 2] } } } }
    node { name: 'fill' op: 'Reshape' input: 'zero' }
    node { name: 'parse' op: 'OP' input: INPUTS
      attr { key: 'Tdense' value { list { type: DT_FLOAT } } }
      attr { key: 'dense_keys' value { list { s: 'a' } } }
      attr { key: 'dense_shapes' value { list { shape { dim { size: 3 } } } } } } }
  signature_def { key: 'serving_default' value {
    inputs { key: 'examples' value { name: 'x:0' dtype: DT_STRING } }
    outputs { key: 'y' value { name: 'parse:0' } } } })";

constexpr std::string_view kCalling = R"(
  graph_def {
    node { name: 'call' op: 'PartitionedCall' input: ['x', 'y', 'z']
      attr { key: 'f' value { func { name: 'f' } } } }
    library { function { signature { name: 'f' input_arg [{name: 'a'}, {name: 'b'}, {name: 'c'}] }
      node_def { name: 'again' op: 'f' input: 'a' } } } }
  signature_def { key: 's' value {
    inputs { key: 'x' value { name: 'x:0' dtype: DT_INT64 } }
    inputs { key: 'y' value { name: 'y:0' dtype: DT_HALF tensor_shape { dim { size: -1 } } } }
    inputs { key: 'z' value { name: 'z:0' dtype: DT_INT64 } }
    outputs { key: 'o' value { coo_sparse { values_tensor_name: 'call:1' } } } } }
  asset_file_def { filename: 'words' }
  object_graph_def {
    nodes { children { node_id: 1 local_name: 'v' } }
    nodes { variable { name: 'v' dtype: DT_FLOAT } }
    nodes { asset {} }
    concrete_functions { key: 'f' value { bound_inputs: [1, 2]
      canonicalized_input_signature { dict_value { fields { key: 'k' value { type_spec_value {
        type_spec_class: SPARSE_TENSOR_SPEC type_state { tuple_value {
          values { tensor_shape_value { dim { size: -1 } dim { size: 2 } } }
          values { tensor_dtype_value: DT_FLOAT } values { int64_value: 2 } } } } } } } }
      output_signature { named_tuple_value { name: 'Out' values { key: 'n' value { list_value {
        values [{ float64_value: 1 }, { string_value: 's' }, { bool_value: true }, { none_value {} },
                { tensor_spec_value { dtype: DT_BOOL } }, { numpy_value {} }] } } } } } } } })";

std::string ModelBytes(const std::string& graph) {
  tf::SavedModel model;
  EXPECT(google::protobuf::TextFormat::ParseFromString(graph, model.add_meta_graphs()));
  return model.SerializeAsString();
}

Strings Seeds() {
  Strings seeds = SharedFiles("corpus/saved_model");
  seeds.push_back(ModelBytes(std::string(kCalling)));
  for (const auto& [op, inputs] : {std::pair{"ParseExample", "['x', '', 'keys', 'fill']"},
                                   {"ParseExampleV2", "['x', '', '', 'keys', '', 'fill']"},
                                   {"ParseSingleExample", "['x', 'fill']"}}) {
    std::string graph(kParsing);
    graph.replace(graph.find("OP"), 2, op).replace(graph.find("INPUTS"), 6, inputs);
    seeds.push_back(ModelBytes(graph));
  }
  return seeds;
}

}  // namespace

const Target kModels = {Check, Seeds,
                        "ParseSequenceExample ParseSequenceExampleV2 Tcontext_dense context_ "
                        "sparse_types sparse_keys ragged_value_types Identity Fill If Case TFL3",
                        true};

}  // namespace exampled::fuzz
