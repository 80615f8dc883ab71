#include <absl/strings/str_join.h>

#include "formats/tensor/schema_check.h"
#include "tests/formats/saved_model/models.h"
#include "tests/formats/tensor/schemas.h"

namespace exampled {
namespace {

std::string Notes(const ProposedSchema& proposal) { return absl::StrJoin(proposal.notes, "\n"); }

std::string Dims(const std::vector<int>& sizes) {
  std::string text;
  for (const int size : sizes) text += fmt::format("dim {{ size: {} }} ", size);
  return text;
}

std::string InputText(std::string_view name, std::string_view dtype, const std::string& shape,
                      std::string_view encoding = "") {
  return fmt::format("inputs {{ key: '{}' value {{ {} dtype: {} tensor_shape {{ {} }} }} }}", name,
                     encoding.empty() ? fmt::format("name: '{}:0'", name) : encoding, dtype, shape);
}

std::string SignatureText(std::string_view name, const std::string& inputs,
                          std::string_view output = "") {
  return fmt::format(
      "signature_def {{ key: '{}' value {{ {} outputs {{ value {{ name: '{}:0' }} }} }} }}", name,
      inputs, output);
}

std::string Constant(std::string_view name, std::string_view tensor) {
  return fmt::format(
      "{{ name: '{}' op: 'Const' attr {{ key: 'value' value {{ tensor {{ {} }} }} }} }}", name,
      tensor);
}

// The nodes that parse "in" into one float feature of three values. Its default is node "default".
std::string ParserNodes(const std::string& field, const std::string& key) {
  return field + Constant(key + "/keys", "string_val: '" + key + "'") + field + "{ name: '" + key +
         "' op: 'ParseExampleV2' input: ['in', '', '', '" + key + R"(/keys', '', 'default']
         attr { key: 'Tdense' value { list { type: DT_FLOAT } } }
         attr { key: 'dense_shapes' value { list { shape { dim { size: 3 } } } } } })";
}

const std::string kExamples = InputText("in", "DT_STRING", Dims({-1}));

ProposedSchema WithDefault(const std::string& nodes) {
  return VALUE(ModelSchema(ModelOf(SignatureText("s", kExamples, "a") + "graph_def {" +
                                   ParserNodes("node", "a") + nodes + "}")));
}

}  // namespace

TEST_CASE("Inputs become features of the nearest kind under their own names") {
  const ProposedSchema proposal = VALUE(ModelSchema(ModelOf(SignatureText(
      "only", InputText("a", "DT_DOUBLE", Dims({-1, 2, 3})) + InputText("b", "DT_BOOL", Dims({8})) +
                  InputText("c", "DT_INT64", Dims({-1, -1})) + InputText("d", "DT_STRING", "") +
                  InputText("e", "DT_RESOURCE", "") +
                  InputText("f", "DT_FLOAT", Dims({-1, -1}), "coo_sparse {}") +
                  InputText("g", "DT_FLOAT", Dims({-1, 4, 4}), "coo_sparse {}")))));
  CHECK(Outline(proposal.schema) ==
        "a: float[2, 3], b: int64[], c: int64 list, d: bytes[], f: float list");
  CHECK(proposal.schema.features[0].values_name == "a");
  for (const char* note :
       {"\"a\" is read as float: cast it to float64", "\"b\" takes batches of exactly 8",
        "\"c\" has the shape [-1, -1]", "\"d\" is a scalar", "\"e\" is left out", "\"f\" is sparse",
        "\"g\" is left out"}) {
    CHECK_THAT(Notes(proposal), Contains(note));
  }
}

TEST_CASE("The signature is the named one or else the default") {
  const std::string two = SignatureText("a", kExamples) + SignatureText("b", "");
  CHECK_ERROR(ModelSchema(ModelOf(two)), kNotFound, "choose one with --signature: a, b");
  CHECK_ERROR(ModelSchema(ModelOf(two), "c"), kNotFound, "no signature \"c\"");
  CHECK_ERROR(ModelSchema(ModelOf(two), "b"), kFailedPrecondition, "it takes nothing");
  CHECK_ERROR(ModelSchema(ModelOf("graph_def {}")), kNotFound, "no signatures");
  const SavedModel model =
      ModelOf(two + SignatureText("serving_default", InputText("x", "DT_FLOAT", Dims({-1}))));
  CHECK(Outline(VALUE(ModelSchema(model)).schema) == "x: float[]");
  CHECK(Outline(VALUE(ModelSchema(model, "a")).schema) == "in: bytes[]");
}

TEST_CASE("Signatures that share an input each get their own parse node") {
  const SavedModel model =
      ModelOf(SignatureText("one", kExamples, "a") + SignatureText("two", kExamples, "call") +
              "graph_def {" + ParserNodes("node", "a") + "node" +
              Constant("default", "tensor_shape { dim {} }") + R"(
      node { name: 'call' op: 'If' input: ['test', 'in'] attr { value { func { name: 'outer' } } } }
      library {
        function { signature { name: 'outer' input_arg { name: 'x' } }
                   node_def { name: 'again' op: 'outer' input: 'x' }
                   node_def { name: 'on' op: 'inner' input: ['other', 'x'] } }
        function { signature { name: 'inner' input_arg { name: 'y' } input_arg { name: 'in' } })" +
              ParserNodes("node_def", "b") + "} } }");
  CHECK(Outline(VALUE(ModelSchema(model, "one")).schema) == "a: float[3]");
  CHECK(Outline(VALUE(ModelSchema(model, "two")).schema) == "b: float[3] or default");
}

TEST_CASE("A parse node's default is followed to its constant") {
  const auto floats = [](const ProposedSchema& proposal) {
    return proposal.schema.features[0].default_value.value().floats;
  };
  CHECK(floats(WithDefault("node { name: 'default' op: 'Reshape' input: 'c' } node" +
                           Constant("c", "tensor_shape { dim { size: 3 } } float_val: [1, 2]"))) ==
        std::vector<float>{1, 2, 2});
  CHECK(floats(WithDefault("node { name: 'default' op: 'Fill' input: ['size', 'c'] } node" +
                           Constant("c", "float_val: 7"))) == std::vector<float>{7});
  CHECK_THAT(Notes(WithDefault("node { name: 'default' op: 'Identity' input: 'default' }")),
             Contains("computes the default of feature \"a\""));
}

TEST_CASE("A default that is too large for any schema is not taken for zeros in silence") {
  const std::string content = "tensor_content: '" + std::string(kMaxSchemaBytes, 'x') + "'";
  CHECK_THAT(Notes(WithDefault("node" + Constant("default", content))),
             Contains("computes the default of feature \"a\""));
}

TEST_CASE("Other parse operations have their keys in other places") {
  const auto [node, outline] = GENERATE(table<std::string, std::string>({
      {"op: 'ParseExample' input: ['in', '', 'k'] attr { key: 'sparse_types'", "a: int64 list"},
      {"op: 'ParseSingleExample' input: 'in' attr { key: 'sparse_keys' value { list { s: 'b' } } } "
       "attr { key: 'sparse_types'",
       "b: int64 list"},
      {"op: 'ParseSequenceExampleV2' input: ['in', '', 'k'] attr { key: 'context_sparse_types'",
       "a: int64 list"},
  }));
  const SavedModel model = ModelOf(SignatureText("s", kExamples, "p") + "graph_def { node" +
                                   Constant("k", "string_val: 'a'") + "node { name: 'p' " + node +
                                   " value { list { type: DT_INT64 } } } } }");
  CHECK(Outline(VALUE(ModelSchema(model)).schema) == outline);
}

TEST_CASE("Keys that a model computes give no schema") {
  const SavedModel model = ModelOf(SignatureText("s", kExamples, "p") + R"(graph_def {
      node { name: 'p' op: 'ParseExampleV2' input: ['in', '', 'keys']
             attr { key: 'sparse_types' value { list { type: DT_INT64 } } } } })");
  CHECK_ERROR(ModelSchema(model), kFailedPrecondition, "known only when it runs");
  CHECK_THAT(ModelText(model), Contains("<computed>: VarLenFeature(tf.int64)"));
}

TEST_CASE("Real models give the schemas of their signatures") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  for (const char* name : {"half_plus_two_tf1", "half_plus_two_tf2"}) {
    const Schema schema = VALUE(ModelSchema(CorpusModel(name), "regress_x_to_y")).schema;
    CHECK(Outline(schema) == "x: float[1], x2: float[1] or default");
  }
  CHECK(Outline(VALUE(ModelSchema(CorpusModel("half_plus_two_tf1"))).schema) == "x: float[1]");
  CHECK(Outline(VALUE(ModelSchema(CorpusModel("regression_two_tags"))).schema) ==
        "x: float[], y: float[]");
  CHECK(VALUE(ModelSchema(CorpusModel("taxi_estimator"))).schema.features.size() == 17);
  CHECK_ERROR(ModelSchema(CorpusModel("vocab_no_signatures")), kNotFound, "no signatures");
}

TEST_CASE("A sparse argument that was split into three inputs is one feature again") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const Schema schema = VALUE(ModelSchema(CorpusModel("taxi_transform_tf2"))).schema;
  REQUIRE(schema.features.size() == 18);
  const SchemaFeature& first = schema.features[0];
  CHECK(std::vector{first.key, first.indices_name, first.values_name, first.shape_name} ==
        std::vector<std::string>{"company", "inputs", "inputs_1", "inputs_2"});
}

TEST_CASE("The penguin model takes penguin records and not taxi records") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const Schema schema = VALUE(ModelSchema(CorpusModel("keras_parse_example"))).schema;
  const auto check = [&](const std::string& file) {
    MisfitCollector collector(schema);
    for (const std::string& example : CorpusExamples(file)) collector.Add(example, "t");
    return collector.Result();
  };
  CHECK(check("penguins-00000-of-00001.gz").misfits.empty());
  const FitReport taxi = check("taxi-00000-of-00012.gz");
  REQUIRE(taxi.misfits.size() == 4);
  CHECK(taxi.misfits[0].misfit == Misfit::kMissing);
  CHECK(taxi.misfits[0].count == taxi.examples);
}

}  // namespace exampled
