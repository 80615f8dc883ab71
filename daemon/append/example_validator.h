#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "formats/tensor/schema_check.h"
#include "storage/writer.h"

namespace exampled::daemon {

// A validator for incoming examples, from clients and workers alike. An example must be a
// well-formed tf.Example and must fit its collection's schema, if there is one. Only the write
// thread may use this class.
class ExampleValidator {
 public:
  // A function object that validates the examples of one collection.
  class Check {
   public:
    // An error's message continues a sentence that starts with the record's name.
    Status operator()(std::string_view example) const;

   private:
    friend class ExampleValidator;
    SchemaChecker* schema_ = nullptr;
  };

  // It keeps parsed schemas whose serialized sizes add up to `cache_bytes`, and at least one.
  explicit ExampleValidator(size_t cache_bytes) : cache_bytes_(cache_bytes) {}

  // Returns the check for `collection`. It is valid until the next call to For().
  StatusOr<Check> For(storage::Writer& writer, const std::string& collection);

 private:
  // A cache of parsed schemas, keyed by their ids in the store.
  std::map<uint64_t, SchemaChecker> checkers_;
  size_t cache_bytes_;
  size_t cached_bytes_ = 0;
};

uint64_t ExampleBytes(std::span<const RecordView> records);

}  // namespace exampled::daemon
