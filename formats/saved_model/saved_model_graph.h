// Data-flow analysis of a model's graph and of the functions that it calls.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "exampled/proto/graph.pb.h"
#include "formats/saved_model/saved_model.h"

namespace exampled {

// A limit on the work of analysing a model. That work can far exceed the file's size, as when many
// signatures share one large graph. Following an edge costs one step, and so does each byte that is
// kept or reported. Once the budget is exhausted, results are incomplete.
class StepBudget {
 public:
  static constexpr size_t kSteps = 100'000'000;

  bool Spend(size_t steps) {
    spent_ += steps;
    return !exhausted();
  }
  bool exhausted() const { return spent_ > kSteps; }

 private:
  size_t spent_ = 0;
};

// The steps to charge for one line of a report, not counting the names in it.
inline constexpr size_t kReportLineBytes = 64;

// An index of the nodes of the main graph, or of one function.
struct GraphScope {
  // One input of one node.
  struct Use {
    const tf::NodeDef* node;
    int input;
  };

  // Returns the node that produces a tensor such as "a/b:output:0", or null.
  const tf::NodeDef* Source(std::string_view tensor) const;

  const tf::FunctionDef* function = nullptr;
  absl::flat_hash_map<std::string_view, const tf::NodeDef*> nodes;
  // The consumers of each node or function argument, by its name.
  absl::flat_hash_map<std::string_view, std::vector<Use>> uses;
};

// Returns a node's attribute, or an empty value if it has none of that name.
const tf::AttrValue& Attribute(const tf::NodeDef& node, std::string_view name);

// Describes a node that parses examples. Returns nothing for any other node.
std::optional<ParseNode> ReadParseNode(const tf::NodeDef& node, const GraphScope& scope,
                                       StepBudget& budget);

// A model's graph, indexed to answer where its inputs go. It tolerates cycles and dangling names.
// The constructor's arguments must outlive it.
class ModelGraph {
 public:
  using NodeSet = absl::flat_hash_set<const tf::NodeDef*>;

  struct Argument {
    std::string_view function;
    size_t index;
  };

  // Appends every node that parses examples to `parse_nodes`.
  ModelGraph(const tf::GraphDef& graph, std::vector<ParseNode>& parse_nodes, StepBudget& budget);

  // Returns the nodes of the main graph that must run to produce these tensors.
  NodeSet NodesNeededFor(std::vector<std::string_view> tensors);

  // Returns the indexes of the parse nodes that get their examples from this tensor of the main
  // graph. Only paths through `needed` nodes count.
  std::vector<size_t> ParseNodesFedBy(std::string_view tensor, const NodeSet& needed);

  // Returns the function arguments to which this tensor is passed unchanged, outermost first.
  std::vector<Argument> ArgumentsFedBy(std::string_view tensor);

 private:
  using Value = std::pair<const GraphScope*, std::string_view>;

  // Calls `visit(const GraphScope&, size_t argument)` for each function argument that `use` feeds.
  template <typename Visit>
  void ForEachCallee(const GraphScope::Use& use, Visit&& visit);
  // Calls `visit(const GraphScope&, const GraphScope::Use&, follow)` for each use of the tensor.
  // The visitor may call `follow` with a Value, whose uses are then visited too.
  template <typename Visit>
  void Walk(std::string_view tensor, Visit&& visit);

  StepBudget& budget_;
  GraphScope main_;
  absl::flat_hash_map<std::string_view, GraphScope> functions_;
  absl::flat_hash_map<const tf::NodeDef*, size_t> parse_nodes_;
};

}  // namespace exampled
