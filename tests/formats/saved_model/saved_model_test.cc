#include "formats/saved_model/saved_model.h"

#include <filesystem>
#include <random>

#include "base/wire_format.h"
#include "formats/json/json.h"
#include "tests/formats/saved_model/models.h"

namespace exampled {
namespace {

constexpr char kGraph[] = R"(
  meta_info_def { tags: 'serve' tensorflow_version: '2.19.1' }
  signature_def { key: '__saved_model_init_op' }
  signature_def { key: 'go\033' value {
    inputs { key: 'x' value { name: 'x:0' dtype: DT_HALF tensor_shape { dim { size: -1 } } } }
    outputs { key: 'y' value { coo_sparse {} dtype: DT_BOOL tensor_shape { unknown_rank: true } } }
  } }
  asset_file_def { filename: 'words.txt' }
  object_graph_def {
    nodes { children { node_id: 1 local_name: 'layer' } children { node_id: 77 } }
    nodes { children { node_id: 0 } children { node_id: 2 local_name: 'kernel' } }
    nodes { variable { name: 'dense/kernel' dtype: DT_FLOAT shape { dim { size: 4 } } } }
    nodes { asset {} }
    concrete_functions { key: 'f' value {
      bound_inputs: [2, 3, 9]
      canonicalized_input_signature { tuple_value {
        values { tuple_value { values { tensor_spec_value { name: 'x' dtype: DT_STRING } } } }
        values { dict_value {
          fields { key: 'rate' value { float64_value: 1 } }
          fields { key: 'mode' value { string_value: "it's" } }
        } }
      } }
      output_signature { named_tuple_value { name: 'Out'
        values { key: 'b' value { list_value { values { none_value {} } values { bool_value: true } } } }
        values { key: 'a' value { type_spec_value { type_spec_class: RAGGED_TENSOR_SPEC
          type_state { tuple_value {
            values { tensor_shape_value { dim { size: 2 } dim { size: -1 } } }
            values { tensor_dtype_value: DT_INT32 }
            values { int64_value: 1 }
          } }
        } } }
      } }
    } }
  })";

// Ours may say more about a function, and leaves out the entries that are no signatures.
void CheckAgrees(const JsonValue& ours, const JsonValue& expected, bool may_say_more = false) {
  CAPTURE(expected.key());
  REQUIRE(ours.kind() == expected.kind());
  CHECK(ours.text() == expected.text());
  size_t compared = 0;
  for (const JsonValue& item : expected.items()) {
    if (item.key() == "__saved_model_init_op") continue;
    CheckAgrees(expected.is_array() ? ours[compared] : ours[item.key()], item,
                expected.key() == "concrete_functions");
    ++compared;
  }
  CHECK((may_say_more || ours.size() == compared));
}

std::string WithNestedLists(int levels) {
  tf::SavedModel model;
  auto& function = *model.add_meta_graphs()->mutable_object_graph_def()->add_concrete_functions();
  tf::StructuredValue* value = function.mutable_value()->mutable_output_signature();
  for (; levels > 0; --levels) value = value->mutable_list_value()->add_values();
  return model.SerializeAsString();
}

}  // namespace

TEST_CASE("A model is shown as a Python user would know it") {
  CHECK(ModelText(ModelOf(kGraph)) == R"(Tags: serve
TensorFlow: 2.19.1

Signature go\x1b
  input x: TensorSpec(shape=(None,), dtype=tf.float16)
  output y: SparseTensorSpec(TensorShape(None), tf.bool)

Function f
  takes ((TensorSpec(shape=(), dtype=tf.string, name='x'),), {'mode': 'it\'s', 'rate': 1.0})
  returns Out(b=[None, True], a=RaggedTensorSpec(TensorShape([2, None]), tf.int32, 1))
  bound input 2: variable layer.kernel (dense/kernel): TensorSpec(shape=(4,), dtype=tf.float32)
  bound input 3: asset (words.txt)
  bound input 9: missing
)");
}

TEST_CASE("A model's JSON resolves bound inputs and keeps further graphs apart") {
  const std::string bytes = ModelBytes(kGraph) + ModelBytes("meta_info_def { tags: 'train' }");
  const std::string text = ModelJson(VALUE(ParseSavedModel(bytes)));
  CHECK_THAT(text, Contains(R"("bound_inputs":[2,3,9],"bound_objects":[{"id":2,"kind":"variable",)"
                            R"("path":"layer.kernel","name":"dense/kernel","dtype":"DT_FLOAT",)"));
  CHECK_THAT(text, Contains(R"("y":{"dtype":"DT_BOOL","shape":null,"encoding":"coo_sparse"})"));
  CHECK(VALUE(ParseJson(text))["other_meta_graphs"][0]["tags"][0].text() == "train");
}

TEST_CASE("A model is found by its folder or its file") {
  const Scratch scratch;
  REQUIRE_OK(LoadSavedModel(scratch.Write("export/17/saved_model.pb", ModelBytes(kGraph))));
  REQUIRE_OK(LoadSavedModel(scratch.Path("export/17")));
  CHECK_ERROR(LoadSavedModel(scratch.Path("export")), kNotFound,
              "try " + scratch.Path("export/17"));
  CHECK_ERROR(LoadSavedModel(scratch.Path("none")), kNotFound, "No such file");
  scratch.Write("text/saved_model.pbtxt", "");
  CHECK_ERROR(LoadSavedModel(scratch.Path("text")), kNotFound, "without as_text");
}

TEST_CASE("Other kinds of model file are named") {
  using std::string_literals::operator""s;
  const auto [content, message] = GENERATE(table<std::string, std::string>({
      {"\x1c\0\0\0TFL3\x14\0"s, ".tflite"},
      {"\x08\0\0\0TFL3\x14\0"s, ".tflite"},
      {"PK\x03\x04 metadata.json", "a Keras archive (.keras)"},
      {"\x89HDF\r\n", ".h5"},
      {"saved_model_schema_version: 1\n", ".pbtxt"},
      {"\x0a\x03\x0a\x01x", "a frozen GraphDef"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"", "model.bin is empty"},
  }));
  const Scratch scratch;
  CHECK_ERROR(LoadSavedModel(scratch.Write("model.bin", content)), kInvalidArgument, message);
}

TEST_CASE("A model that is cut anywhere is reported as cut") {
  const std::string bytes = "\x08\x01" + ModelBytes(kGraph);
  for (size_t size = 2; size < bytes.size(); ++size) {
    CHECK_ERROR(ParseSavedModel(bytes.substr(0, size)), kDataLoss, "cut short");
  }
}

TEST_CASE("A model past a limit is refused with that limit") {
  REQUIRE_OK(ParseSavedModel(WithNestedLists(47)));
  CHECK_ERROR(ParseSavedModel(WithNestedLists(48)), kInvalidArgument, "the limit is 100 levels");

  std::string many;
  for (size_t i = 0; i <= kMaxModelFields; ++i) many.append("\x12", 2);
  CHECK_ERROR(ParseSavedModel(many), kResourceExhausted, "8,000,000");

  std::string ids = "0";
  for (int i = 0; i < 200'000; ++i) ids += ",0";
  const std::string bound = fmt::format(
      "object_graph_def {{ nodes {{ constant {{ name: '{}' }} }} "
      "concrete_functions {{ value {{ bound_inputs: [{}] }} }} }}",
      std::string(500, 'n'), ids);
  CHECK_ERROR(ParseSavedModel(ModelBytes(bound)), kResourceExhausted, "100,000,000 steps");

  const Scratch scratch;
  const std::string path = scratch.Write("saved_model.pb", "");
  std::filesystem::resize_file(path, kMaxModelBytes + 1);
  CHECK_ERROR(LoadSavedModel(path), kResourceExhausted, "over the limit of 1.0 GiB");
}

TEST_CASE("Every real model agrees with what TensorFlow reads in it") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const JsonValue corpus = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  size_t models = 0;
  for (const JsonValue& expected : corpus.items()) {
    if (!expected.key().starts_with("saved_model/")) continue;
    const SavedModel model = VALUE(LoadSavedModel(SharedPath("corpus/" + expected.key())));
    CheckAgrees(VALUE(ParseJson(ModelJson(model))), expected);
    CHECK_THAT(ModelText(model), !Contains(": missing"));
    ++models;
  }
  CHECK(models >= 9);
}

TEST_CASE("A real model with flipped bits is refused or still described") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const std::string whole =
      ReadFile(SharedPath("corpus/saved_model/half_plus_two_tf2/saved_model.pb"));
  std::mt19937_64 random(1);
  size_t described = 0;
  for (int i = 0; i < 300; ++i) {
    std::string bytes = whole;
    for (int n = 0; n < 4; ++n)
      bytes[random() % bytes.size()] ^= static_cast<char>(1 << random() % 8);
    const StatusOr<SavedModel> model = ParseSavedModel(bytes);
    if (!model.ok()) continue;
    REQUIRE_OK(ParseJson(ModelJson(*model)));
    described += ModelSchema(*model, "regress_x_to_y").ok();
  }
  CHECK(described > 30);
}

}  // namespace exampled
