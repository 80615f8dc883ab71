#include "formats/saved_model/saved_model_objects.h"

#include "base/text.h"
#include "exampled/proto/saved_model.pb.h"

namespace exampled {
namespace {

// Long names are truncated, because they are repeated for each function that captured the object.
constexpr size_t kLongestName = 512;

// The edge by which a breadth-first search from the root first reaches an object.
struct Link {
  int parent = -1;
  std::string_view name;
};

std::vector<Link> FindLinks(const tf::SavedObjectGraph& graph) {
  std::vector<Link> links(graph.nodes_size());
  std::vector<int> queue;
  if (!links.empty()) queue.push_back(0);
  for (size_t i = 0; i < queue.size(); ++i) {
    for (const auto& child : graph.nodes(queue[i]).children()) {
      const int id = child.node_id();
      if (id <= 0 || id >= graph.nodes_size() || links[id].parent >= 0) continue;
      links[id] = {queue[i], child.local_name()};
      queue.push_back(id);
    }
  }
  return links;
}

std::string PathOf(int id, const std::vector<Link>& links) {
  std::string path;
  for (; links[id].parent >= 0; id = links[id].parent) {
    if (path.size() + links[id].name.size() > kLongestName) return ".." + path;
    path.insert(0, links[id].name).insert(0, 1, '.');
  }
  return path.erase(0, 1);
}

BoundObject Describe(const tf::SavedObject& object, const tf::MetaGraphDef& graph) {
  const auto named = [](std::string_view kind, const std::string& name) {
    return BoundObject{.kind = kind, .name = name.substr(0, kLongestName)};
  };
  switch (object.kind_case()) {
    case tf::SavedObject::kVariable: {
      BoundObject variable = named("variable", object.variable().name());
      const tf::TensorShapeProto& shape = object.variable().shape();
      constexpr int kMaxDimensions = 254;  // TensorFlow's own limit.
      variable.spec = {.kind = Structure::Kind::kTensorSpec,
                       .dtype = object.variable().dtype(),
                       .shape = shape.dim_size() > kMaxDimensions ? Shape() : ShapeFromProto(shape),
                       .tensors = 1};
      return variable;
    }
    case tf::SavedObject::kAsset: {
      const int index = object.asset().asset_file_def_index();
      if (index < 0 || index >= graph.asset_file_def_size()) return {.kind = "asset"};
      return named("asset", graph.asset_file_def(index).filename());
    }
    case tf::SavedObject::kConstant:
      return named("constant", object.constant().name());
    case tf::SavedObject::kCapturedTensor:
      return named("tensor", object.captured_tensor().name());
    case tf::SavedObject::kResource:
      return {.kind = "resource"};
    case tf::SavedObject::kFunction:
    case tf::SavedObject::kBareConcreteFunction:
      return named("function", object.bare_concrete_function().name());
    default:
      return named("object", object.user_object().name());
  }
}

// Returns an upper bound on an object's size in a report, which repeats it for each function that
// captured it.
size_t ReportedSize(const BoundObject& object) {
  constexpr size_t kLongestEscape = 6;
  constexpr size_t kLongestDimension = 22;
  const std::string names = object.path + object.name;
  const bool plain = names.find_first_of("\"\\") == std::string::npos && Printable(names) == names;
  const size_t rank = object.spec && object.spec->shape ? object.spec->shape->size() : 0;
  return kReportLineBytes + names.size() * (plain ? 1 : kLongestEscape) + rank * kLongestDimension;
}

}  // namespace

void ReadObjectGraph(const tf::MetaGraphDef& from, MetaGraph& to, StepBudget& budget) {
  const tf::SavedObjectGraph& graph = from.object_graph_def();
  const std::vector<Link> links = FindLinks(graph);
  for (const auto& entry : graph.concrete_functions()) {
    const tf::SavedConcreteFunction& function = entry.value();
    to.concrete_functions[entry.key()] = {
        .bound_inputs = {function.bound_inputs().begin(), function.bound_inputs().end()},
        .input_signature = StructureFromProto(function.canonicalized_input_signature()),
        .output_signature = StructureFromProto(function.output_signature())};
    for (const int32_t id : function.bound_inputs()) {
      const auto [place, fresh] = to.bound_objects.try_emplace(id, BoundObject{.kind = "missing"});
      BoundObject& object = place->second;
      if (fresh && id >= 0 && id < graph.nodes_size()) {
        object = Describe(graph.nodes(id), from);
        object.path = PathOf(id, links);
      }
      if (!budget.Spend(ReportedSize(object) + (fresh ? sizeof object : 0))) return;
    }
  }
}

}  // namespace exampled
