// A reader for the object graph, in which TensorFlow 2 records a model's Python objects.
#pragma once

#include "formats/saved_model/saved_model.h"
#include "formats/saved_model/saved_model_graph.h"

namespace exampled {

namespace tf {
class MetaGraphDef;
}  // namespace tf

// Fills in the concrete functions of `to`, and the objects that they captured.
void ReadObjectGraph(const tf::MetaGraphDef& from, MetaGraph& to, StepBudget& budget);

}  // namespace exampled
