// libFuzzer's entry points. One program holds every target:
//
//   fuzz --target=NAME --prepare=DIR    writes DIR/seeds/ and DIR/words, and exits
//   fuzz --target=NAME [-FLAG=VALUE]... [FOLDER or FILE]...
//   fuzz --list
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include <absl/strings/str_split.h>

#include "base/protobuf.h"
#include "base/wire_format.h"
#include "tests/fuzz/target.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace exampled::fuzz {
namespace {

constexpr std::pair<std::string_view, const Target*> kTargets[] = {
    {"events", &kEvents},   {"examples", &kExamples}, {"frames", &kFrames},
    {"json", &kJson},       {"models", &kModels},     {"options", &kOptions},
    {"schemas", &kSchemas}, {"tables", &kTables},     {"tfrecords", &kTfRecords}};

const Target* chosen = nullptr;

void Prepare(const Target& target, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder / "seeds");
  int count = 0;
  for (const std::string& seed : target.seeds()) {
    std::ofstream(folder / "seeds" / std::to_string(count++)) << seed;
  }
  std::ofstream words(folder / "words");
  words << "# libFuzzer refuses an empty file.\n";
  for (const auto& word : absl::StrSplit(std::string(target.words), ' ', absl::SkipEmpty())) {
    words << '"';
    for (const uint8_t byte : word) words << fmt::format("\\x{:02x}", byte);
    words << "\"\n";
  }
}

// libFuzzer passes over arguments that start with two dashes.
void Start(std::span<char*> arguments) {
  exampled::SilenceProtobufLog();
  for (const std::string_view argument : arguments) {
    for (const auto& [name, target] : kTargets) {
      if (argument == "--list") fmt::print("{}\n", name);
      if (argument == fmt::format("--target={}", name)) chosen = target;
    }
    if (argument == "--list") std::exit(0);
    if (chosen != nullptr && argument.starts_with("--prepare=")) {
      Prepare(*chosen, argument.substr(argument.find('=') + 1));
      std::exit(0);
    }
  }
  if (chosen != nullptr) return;
  fmt::print(stderr, "fuzz: give --target=NAME, with a name from --list\n");
  std::exit(2);
}

std::string MutateBytes(std::string_view bytes) {
  constexpr size_t kGrowth = 32;
  std::string room = std::string(bytes) + std::string(kGrowth, 0);
  room.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(room.data()), bytes.size(), room.size()));
  return room;
}

// Drops, repeats or moves a field at any depth, or changes the bytes of one.
std::string MutateMessage(std::string_view message, std::minstd_rand& random) {
  std::vector<std::string_view> fields;
  FieldReader reader(message);
  for (std::string_view rest = message; reader.Next(); rest = reader.rest()) {
    fields.push_back(rest.substr(0, rest.size() - reader.rest().size()));
  }
  if (!reader.ok() || fields.empty()) return MutateBytes(message);
  std::string_view& field = fields[random() % fields.size()];
  std::string_view& other = fields[random() % fields.size()];
  FieldReader parts(field);
  parts.Next();
  const uint32_t number = parts.tag() >> 3;
  std::string changed;
  const auto choice = random() % 24;
  if (choice == 0) {
    changed = other;
    other = field;
  } else if (choice == 1) {
    changed = std::string(field).append(other);
  } else if (choice == 2) {
    changed = Field(1 + random() % 16, parts.bytes());
  } else if (choice != 3) {
    const bool inside = choice > 4 && parts.tag() == Tag(number);
    changed = inside ? Field(number, MutateMessage(parts.bytes(), random)) : MutateBytes(field);
  }
  field = changed;
  std::string result;
  for (const std::string_view each : fields) result += each;
  return result;
}

}  // namespace
}  // namespace exampled::fuzz

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  exampled::fuzz::Start({*argv, static_cast<size_t>(*argc)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  exampled::fuzz::chosen->check({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (!exampled::fuzz::chosen->protobuf || random() % 4 == 0) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  char* const bytes = reinterpret_cast<char*>(data);
  return exampled::fuzz::MutateMessage({bytes, size}, random).copy(bytes, max_size);
}
