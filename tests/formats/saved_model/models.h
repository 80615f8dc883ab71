// Models for tests: small ones written as text, and real ones.
#pragma once

#include <string>

#include <google/protobuf/text_format.h>

#include "exampled/proto/saved_model.pb.h"
#include "formats/saved_model/saved_model.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {

// The file of a model whose MetaGraphDef has this text.
inline std::string ModelBytes(const std::string& graph) {
  tf::SavedModel model;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(graph, model.add_meta_graphs()));
  return model.SerializeAsString();
}

inline SavedModel ModelOf(const std::string& graph) {
  return VALUE(ParseSavedModel(ModelBytes(graph)));
}

inline SavedModel CorpusModel(const std::string& name) {
  return VALUE(LoadSavedModel(SharedPath("corpus/saved_model/" + name)));
}

}  // namespace exampled
