#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "formats/tensor/schema_check.h"
#include "storage/writer.h"

namespace exampled::daemon {

// The checks that every example passes on its way in, whoever brings it. For the writing thread.
class ExampleValidator {
 public:
  class Check {
   public:
    // The message reads on from the record's name.
    Status operator()(std::string_view example) const;

   private:
    friend class ExampleValidator;
    SchemaChecker* schema_ = nullptr;
  };

  // Lasts until the next call.
  StatusOr<Check> For(storage::Writer& writer, const std::string& collection);

 private:
  // Parsed schemas, by their ids in the store.
  std::map<uint64_t, SchemaChecker> checkers_;
};

uint64_t ExampleBytes(std::span<const RecordView> records);

}  // namespace exampled::daemon
