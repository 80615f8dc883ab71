// What a fuzz target is, and what targets share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/io/input.h"

namespace exampled::fuzz {

using Strings = std::vector<std::string>;

struct Target {
  // Aborts if a property does not hold for this input.
  void (*check)(std::string_view input);
  Strings (*seeds)();
  // Words that the fuzzer would be slow to find, with spaces between them.
  std::string_view words = {};
  // Most mutations then change one field, and put right the lengths around it.
  bool protobuf = false;
};

extern const Target kEvents;
extern const Target kExamples;
extern const Target kFrames;
extern const Target kJson;
extern const Target kModels;
extern const Target kOptions;
extern const Target kSchemas;
extern const Target kTables;
extern const Target kTfRecords;

[[noreturn]] void Fail(const char* property, const char* file, int line);

// Aborts on an error.
void ExpectOk(const Status& status);
template <typename T>
T ValueOf(StatusOr<T> result) {
  ExpectOk(result.status());
  return *std::move(result);
}

// Aborts unless the text is UTF-8 with no control character but line breaks.
void ExpectPrintable(std::string_view text);

// True for OK. An error must have a message that is safe in a terminal.
bool Accepted(const Status& status);

// A length-delimited field.
std::string Field(uint32_t number, std::string_view bytes);

// Empty groups of an unknown field, inside one another.
std::string NestedGroups(int levels);

// An input whose bytes arrive at most `step` at a time.
Input InSteps(std::string_view bytes, size_t step);

// Valid examples with every kind of feature, in the usual encodings and in odd ones.
const Strings& SampleExamples();

// The content of the files below a folder of the optional collection of real files.
Strings SharedFiles(std::string_view folder);
// The first records of each of the TFRecord files there.
Strings SharedRecords(std::string_view folder);

}  // namespace exampled::fuzz

#define EXPECT(...) \
  ((__VA_ARGS__) ? void() : ::exampled::fuzz::Fail(#__VA_ARGS__, __FILE__, __LINE__))
