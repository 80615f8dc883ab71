// Following tensors through a model's graph and the functions that it calls.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "exampled/proto/graph.pb.h"
#include "formats/saved_model.h"

namespace exampled {

// Bounds work that can outgrow the file, as when many signatures share one large graph. A step is
// an edge followed, or a byte that is kept or reported. Once they are spent, results are
// incomplete.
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

// A line of a report, without the names in it.
inline constexpr size_t kReportLineBytes = 64;

// The main graph, or one function.
struct GraphScope {
  struct Use {
    const tf::NodeDef* node;
    int input;
  };

  // The node that makes a tensor such as "a/b:output:0", or null.
  const tf::NodeDef* Source(std::string_view tensor) const;

  const tf::FunctionDef* function = nullptr;
  absl::flat_hash_map<std::string_view, const tf::NodeDef*> nodes;
  // By the name of a node or an argument.
  absl::flat_hash_map<std::string_view, std::vector<Use>> uses;
};

// An empty value if the node has no such attribute.
const tf::AttrValue& Attribute(const tf::NodeDef& node, std::string_view name);

// Absent unless the node parses examples.
std::optional<ParseNode> ReadParseNode(const tf::NodeDef& node, const GraphScope& scope,
                                       StepBudget& budget);

// Cycles and names that lead nowhere are harmless. The arguments must outlast it.
class ModelGraph {
 public:
  using NodeSet = absl::flat_hash_set<const tf::NodeDef*>;

  struct Argument {
    std::string_view function;
    size_t index;
  };

  // Appends every node that parses examples to `parse_nodes`.
  ModelGraph(const tf::GraphDef& graph, std::vector<ParseNode>& parse_nodes, StepBudget& budget);

  // The nodes of the main graph that run to make these tensors.
  NodeSet Needed(std::vector<std::string_view> tensors);

  // The indexes of the parse nodes whose examples come from this tensor of the main graph, by way
  // of `needed` nodes.
  std::vector<size_t> ParseNodesFed(std::string_view tensor, const NodeSet& needed);

  // The functions' arguments that are this very tensor, outermost first.
  std::vector<Argument> ArgumentsFed(std::string_view tensor);

 private:
  using Value = std::pair<const GraphScope*, std::string_view>;

  // Calls `visit(const GraphScope&, size_t argument)` for what the use passes to functions.
  template <typename Visit>
  void ForEachCallee(const GraphScope::Use& use, Visit&& visit);
  // Calls `visit(const GraphScope&, const GraphScope::Use&, follow)` for each use of the tensor,
  // and then of each Value that was given to `follow`.
  template <typename Visit>
  void Walk(std::string_view tensor, Visit&& visit);

  StepBudget& budget_;
  GraphScope main_;
  absl::flat_hash_map<std::string_view, GraphScope> functions_;
  absl::flat_hash_map<const tf::NodeDef*, size_t> parse_nodes_;
};

}  // namespace exampled
