// TFRecord files. The input is tried as a file, and as the recipe for one with right checksums,
// which is then compressed, cut or damaged.
#include <algorithm>

#include <zlib.h>

#include "base/bytes.h"
#include "base/crc32c.h"
#include "formats/tfrecord/tfrecord.h"
#include "tests/fuzz/target.h"

namespace exampled::fuzz {
namespace {

constexpr size_t kLongestRecord = 200;
constexpr size_t kFramingBytes = 16;

// A record that is too long or damaged is absent.
using Records = std::vector<std::optional<std::string>>;

struct Reading {
  bool operator==(const Reading&) const = default;

  Records records;
  bool whole = false;
};

Reading Read(Input input) {
  StatusOr<TfRecordReader> reader = TfRecordReader::Open(std::move(input), kLongestRecord);
  if (!Accepted(reader.status())) return {};
  Reading reading;
  for (uint64_t offset = 0; reader->Next(); offset += kFramingBytes + reader->record().length) {
    const TfRecord& record = reader->record();
    EXPECT(record.index == reading.records.size() && record.offset == offset);
    auto& data = reading.records.emplace_back();
    if (Accepted(record.problem)) data = record.data;
  }
  reading.whole = Accepted(reader->status());
  EXPECT(reading.whole || !reader->Next());
  return reading;
}

std::string Compressed(std::string bytes, Compression compression) {
  if (compression == Compression::kNone) return bytes;
  z_stream stream = {};
  deflateInit2(&stream, 1, Z_DEFLATED, compression == Compression::kGzip ? 25 : 9, 1, 0);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = result.size();
  EXPECT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  result.resize(stream.total_out);
  deflateEnd(&stream);
  return result;
}

struct Recipe {
  enum Harm : uint8_t { kNone, kCut, kFlip, kFalseLength, kHarms };

  uint64_t length;
  uint16_t member;  // Where a second member of gzip or zlib starts.
  uint16_t place;
  uint8_t compression;
  uint8_t harm;
  uint8_t step;
  uint8_t bit;
};

// What follows the recipe is records, each after a byte that gives its length.
void CheckRecipe(const Recipe& recipe, std::string_view rest) {
  std::string plain;
  Records written;
  while (!rest.empty()) {
    const std::string_view data = rest.substr(1, static_cast<uint8_t>(rest[0]));
    rest.remove_prefix(1 + data.size());
    AppendTfRecord(data, plain);
    written.emplace_back(data);
    if (data.size() > kLongestRecord) written.back().reset();
  }
  const int harm = recipe.harm % Recipe::kHarms;
  if (harm == Recipe::kFalseLength) {
    // A length's checksum is made like a record's.
    std::string header;
    AppendTfRecord({reinterpret_cast<const char*>(&recipe.length), sizeof recipe.length}, header);
    plain += header.substr(12);
  }
  const auto compression = static_cast<Compression>(recipe.compression % 3);
  const size_t split = std::min<size_t>(recipe.member, plain.size());
  std::string file = Compressed(plain.substr(0, split), compression);
  if (split < plain.size()) file += Compressed(plain.substr(split), compression);
  const size_t place = recipe.place % file.size();
  if (harm == Recipe::kCut) file.resize(place);
  if (harm == Recipe::kFlip) file[place] ^= static_cast<char>(1 << recipe.bit % 8);

  const Reading reading = Read(InSteps(file, 1 + recipe.step));
  if (harm == Recipe::kNone || harm == Recipe::kFalseLength) {
    EXPECT(reading == Reading{written, harm == Recipe::kNone});
  } else if (harm == Recipe::kCut) {
    EXPECT(reading.records.size() <= written.size());
    EXPECT(std::equal(reading.records.begin(), reading.records.end(), written.begin()));
  } else if (compression == Compression::kNone) {
    // A flipped bit changes no record unseen, and hides none unseen.
    EXPECT(!reading.whole || reading.records.size() == written.size());
    for (size_t i = 0; i < reading.records.size(); ++i) {
      EXPECT(!reading.records[i] || reading.records[i] == written.at(i));
    }
  } else {
    // Damaged compression can repeat whole records, but then fails its own checksum.
    EXPECT(!reading.whole || reading.records == written);
  }
}

void Check(std::string_view input) {
  EXPECT(Read(Input::FromBytes(input)) == Read(InSteps(input, 1 + Crc32c(input) % 64)));
  if (input.size() <= sizeof(Recipe)) return;
  CheckRecipe(Load<Recipe>(input.data()), input.substr(sizeof(Recipe)));
}

Strings Seeds() {
  std::string plain;
  for (const std::string& example : SampleExamples()) AppendTfRecord(example, plain);
  Strings seeds = SharedFiles("corpus/tfrecord");
  for (uint8_t compression = 0; compression < 3; ++compression) {
    seeds.push_back(Compressed(plain, Compression{compression}));
    for (uint8_t harm = 0; harm < Recipe::kHarms; ++harm) {
      AppendFixed(Recipe{UINT64_MAX, 20, 30, compression, harm, 5, 0}, seeds.emplace_back());
      seeds.back() += "\3one\5three";
    }
  }
  return seeds;
}

}  // namespace

const Target kTfRecords = {Check, Seeds, "\x1f\x8b\x08 \x78\x9c PK\x03\x04 \x89HDF \xff\xfe"};

}  // namespace exampled::fuzz
