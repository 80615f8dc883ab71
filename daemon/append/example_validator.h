#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "daemon/runtime/memory_limits.h"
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

  explicit ExampleValidator(const MemoryLimits& limits) : limits_(limits) {}

  // Returns the check for `collection`. It is valid until the next call to For().
  StatusOr<Check> For(storage::Writer& writer, const std::string& collection);

 private:
  const MemoryLimits& limits_;
  // A cache of parsed schemas, keyed by their ids in the store.
  std::map<uint64_t, SchemaChecker> checkers_;
  // The serialized size of those schemas, which is at most that of the largest allowed.
  size_t cached_bytes_ = 0;
};

uint64_t ExampleBytes(std::span<const RecordView> records);

}  // namespace exampled::daemon
