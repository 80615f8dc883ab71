// Short ways to write schemas, and the examples of real files, for the tests that need both.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <exampled/limits.h>

#include "formats/tensor/schema.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {

inline std::string FixedText(std::string_view key, std::string_view fields) {
  return fmt::format("feature_map {{ key: '{}' value {{ fixed_len_feature {{ {} }} }} }}\n", key,
                     fields);
}

inline std::string VarLenText(std::string_view key, std::string_view fields) {
  return fmt::format("feature_map {{ key: '{}' value {{ var_len_feature {{ {} }} }} }}\n", key,
                     fields);
}

// "a: float[2, 3] or default, b: int64 list"
inline std::string Outline(const Schema& schema) {
  std::string text;
  for (const SchemaFeature& feature : schema.features) {
    text += fmt::format("{}{}: {}{}{}", text.empty() ? "" : ", ", feature.key,
                        KindName(feature.kind), feature.fixed ? ShapeText(feature.shape) : " list",
                        feature.default_value ? " or default" : "");
  }
  return text;
}

inline std::vector<std::string> CorpusExamples(const std::string& name) {
  Input input = VALUE(Input::Open(SharedPath("corpus/tfrecord/" + name)));
  TfRecordReader reader = VALUE(TfRecordReader::Open(std::move(input), kMaxExampleBytes));
  std::vector<std::string> examples;
  while (reader.Next()) examples.emplace_back(reader.record().data);
  REQUIRE(!examples.empty());
  return examples;
}

}  // namespace exampled
