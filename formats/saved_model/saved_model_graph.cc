#include "formats/saved_model/saved_model_graph.h"

#include <algorithm>

namespace exampled {
namespace {

std::string_view NodeName(std::string_view tensor) {
  if (tensor.starts_with('^')) tensor.remove_prefix(1);
  return tensor.substr(0, tensor.find(':'));
}

std::string_view ArgumentName(const GraphScope& scope, size_t index) {
  return scope.function->signature().input_arg(static_cast<int>(index)).name();
}

// A branch's first input is its condition or case number. Its functions' arguments follow that.
bool IsBranch(std::string_view op) {
  return op == "If" || op == "StatelessIf" || op == "Case" || op == "StatelessCase";
}

}  // namespace

const tf::NodeDef* GraphScope::Source(std::string_view tensor) const {
  const auto found = nodes.find(NodeName(tensor));
  return found == nodes.end() ? nullptr : found->second;
}

const tf::AttrValue& Attribute(const tf::NodeDef& node, std::string_view name) {
  for (const auto& attribute : node.attr()) {
    if (attribute.key() == name) return attribute.value();
  }
  return tf::AttrValue::default_instance();
}

ModelGraph::ModelGraph(const tf::GraphDef& graph, std::vector<ParseNode>& parse_nodes,
                       StepBudget& budget)
    : budget_(budget) {
  const auto index = [&](const auto& nodes, GraphScope& scope) {
    for (const tf::NodeDef& node : nodes) {
      scope.nodes.emplace(node.name(), &node);
      for (int i = 0; i < node.input_size(); ++i) {
        const std::string& input = node.input(i);
        if (!input.starts_with('^')) scope.uses[NodeName(input)].push_back({&node, i});
      }
    }
    for (const tf::NodeDef& node : nodes) {
      std::optional<ParseNode> parse = ReadParseNode(node, scope, budget);
      if (!parse) continue;
      parse_nodes_.emplace(&node, parse_nodes.size());
      parse_nodes.push_back(*std::move(parse));
    }
  };
  index(graph.node(), main_);
  for (const tf::FunctionDef& function : graph.library().function()) {
    GraphScope& scope = functions_[function.signature().name()];
    scope = {.function = &function};
    index(function.node_def(), scope);
  }
}

ModelGraph::NodeSet ModelGraph::NodesNeededFor(std::vector<std::string_view> tensors) {
  NodeSet needed;
  while (!tensors.empty() && budget_.Spend(1)) {
    const tf::NodeDef* const node = main_.Source(tensors.back());
    tensors.pop_back();
    if (node == nullptr || !needed.insert(node).second) continue;
    tensors.insert(tensors.end(), node->input().begin(), node->input().end());
  }
  return needed;
}

template <typename Visit>
void ModelGraph::ForEachCallee(const GraphScope::Use& use, Visit&& visit) {
  const int argument = use.input - (IsBranch(use.node->op()) ? 1 : 0);
  const auto call = [&](std::string_view name) {
    if (!budget_.Spend(1)) return;
    const auto callee = functions_.find(name);
    if (callee == functions_.end() || argument < 0) return;
    if (argument < callee->second.function->signature().input_arg_size()) {
      visit(callee->second, argument);
    }
  };
  call(use.node->op());
  budget_.Spend(use.node->attr_size());
  for (const auto& attribute : use.node->attr()) {
    if (attribute.value().has_func()) call(attribute.value().func().name());
    for (const auto& branch : attribute.value().list().func()) call(branch.name());
  }
}

template <typename Visit>
void ModelGraph::Walk(std::string_view tensor, Visit&& visit) {
  std::vector<Value> queue;
  absl::flat_hash_set<Value> seen;
  const auto follow = [&](const Value& value) {
    const bool fresh = seen.insert(value).second;
    if (fresh) queue.push_back(value);
    return fresh;
  };
  follow({&main_, NodeName(tensor)});
  for (size_t i = 0; i < queue.size(); ++i) {
    const GraphScope& scope = *queue[i].first;
    const auto uses = scope.uses.find(queue[i].second);
    if (uses == scope.uses.end()) continue;
    for (const GraphScope::Use& use : uses->second) {
      if (!budget_.Spend(1)) return;
      visit(scope, use, follow);
    }
  }
}

std::vector<size_t> ModelGraph::ParseNodesFedBy(std::string_view tensor, const NodeSet& needed) {
  std::vector<size_t> fed;
  Walk(tensor, [&](const GraphScope& scope, const GraphScope::Use& use, const auto& follow) {
    if (&scope == &main_ && !needed.contains(use.node)) return;
    if (const auto parse = parse_nodes_.find(use.node); parse != parse_nodes_.end()) {
      if (use.input == 0) fed.push_back(parse->second);
      return;
    }
    follow({&scope, use.node->name()});
    ForEachCallee(use, [&](const GraphScope& callee, size_t argument) {
      follow({&callee, ArgumentName(callee, argument)});
    });
  });
  std::sort(fed.begin(), fed.end());
  return fed;
}

std::vector<ModelGraph::Argument> ModelGraph::ArgumentsFedBy(std::string_view tensor) {
  std::vector<Argument> fed;
  Walk(tensor, [&](const GraphScope& scope, const GraphScope::Use& use, const auto& follow) {
    if (use.node->op() == "Identity") follow({&scope, use.node->name()});
    ForEachCallee(use, [&](const GraphScope& callee, size_t argument) {
      if (!follow({&callee, ArgumentName(callee, argument)})) return;
      fed.push_back({callee.function->signature().name(), argument});
    });
  });
  return fed;
}

}  // namespace exampled
