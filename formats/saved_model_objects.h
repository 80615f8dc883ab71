// The Python objects that a model saved by TensorFlow 2 was made of.
#pragma once

#include "formats/saved_model.h"
#include "formats/saved_model_graph.h"

namespace exampled {

namespace tf {
class MetaGraphDef;
}  // namespace tf

// Fills in the concrete functions, and the objects that they are bound to.
void ReadObjectGraph(const tf::MetaGraphDef& from, MetaGraph& to, StepBudget& budget);

}  // namespace exampled
