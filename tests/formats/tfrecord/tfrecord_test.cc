#include "formats/tfrecord/tfrecord.h"

#include <algorithm>
#include <vector>

#include <exampled/limits.h>

#include "formats/json/json.h"
#include "formats/tfrecord/shard_paths.h"
#include "tests/formats/io/streams.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

using Strings = std::vector<std::string>;

std::string Framed(const Strings& records) {
  std::string file;
  for (const std::string& record : records) AppendTfRecord(record, file);
  return file;
}

// Each record's data, or the message of its problem.
StatusOr<Strings> Records(Input input) {
  ASSIGN_OR_RETURN(auto reader, TfRecordReader::Open(std::move(input), kMaxExampleBytes));
  Strings records;
  while (reader.Next()) {
    const TfRecord& record = reader.record();
    records.emplace_back(record.problem.ok() ? record.data : Message(record.problem));
  }
  CHECK_FALSE(reader.Next());
  RETURN_IF_ERROR(reader.status());
  return records;
}

StatusOr<Strings> Records(std::string_view file) { return Records(Input::FromBytes(file)); }

TEST_CASE("Records read back in every compression however the bytes arrive") {
  const Compression compression =
      GENERATE(Compression::kNone, Compression::kGzip, Compression::kZlib);
  const Strings records = {"one", "", std::string(300, '\0'), "last"};
  const std::string file = Compress(Framed(records), compression);
  CHECK(VALUE(Records(file)) == records);
  CHECK(VALUE(Records(Trickle(file))) == records);
  CHECK(VALUE(Records(Compress("", compression))).empty());
}

TEST_CASE("A plain file whose first length looks like gzip or zlib is read as plain") {
  const Strings records = {std::string(GENERATE(35'615, 40'056), 'x')};
  REQUIRE(GuessCompression(Framed(records)) != Compression::kNone);
  CHECK((VALUE(Records(Framed(records))) == records));
}

TEST_CASE("A record written to a pipe is read before the next is written") {
  Pipe pipe;
  Output output(pipe.writing.get(), "pipe");
  REQUIRE_OK(WriteTfRecord("first", output));
  REQUIRE_OK(output.Flush());
  TfRecordReader reader = VALUE(TfRecordReader::Open(pipe.TakeInput(), kMaxExampleBytes));
  REQUIRE(reader.Next());
  CHECK(reader.record().data == "first");
  pipe.Send(Framed({"second"}));
  REQUIRE(reader.Next());
  CHECK(reader.record().index == 1);
  CHECK(reader.record().offset == 21);
  CHECK(reader.record().length == 6);
}

TEST_CASE("An oversized or damaged record is named and reading goes on") {
  std::string file = Framed({"bad", std::string(51'200, 'x'), std::string(51'201, 'x'), "end"});
  file[12] ^= 1;
  const Strings records = VALUE(Records(file));
  REQUIRE(records.size() == 4);
  CHECK(records[0] == "input: record 0 at byte 0 is damaged: its checksum does not match");
  CHECK(records[1].size() == 51'200);
  CHECK(records[2] == "input: record 2 at byte 51,235 is 51,201 bytes; the limit is 51,200");
  CHECK(records[3] == "end");
}

TEST_CASE("A TFRecord file that is cut inside a record names that record") {
  const std::string file = Framed({"one", "two"});
  for (size_t size = 20; size < file.size(); ++size) {
    CHECK_ERROR(Records(file.substr(0, size)), kDataLoss, "record 1 at byte 19 is cut short");
  }
  CHECK_ERROR(Records(file.substr(0, 5)), kDataLoss, "record 0 at byte 0 is cut short");
  CHECK_ERROR(Records(Framed({std::string(60'000, 'x')}).substr(0, 55'000)), kDataLoss,
              "the file ends 55,000 bytes into it");
  const std::string packed = Compress(file, Compression::kGzip);
  CHECK_ERROR(Records(packed.substr(0, packed.size() - 1)), kDataLoss,
              "record 2 at decompressed byte 38: the gzip data is cut short");
}

TEST_CASE("A damaged length ends the reading") {
  for (size_t byte = 19; byte < 31; ++byte) {
    std::string file = Framed({"one", "two", "three"});
    file[byte] ^= 0x40;
    CHECK_ERROR(Records(file), kDataLoss, "record 1 at byte 19 has a damaged length");
  }
}

TEST_CASE("A file that is no TFRecord is said to be what it seems") {
  const auto check = [](const std::string& file, std::string_view kind) {
    CHECK_ERROR(Records(file), kInvalidArgument, kind);
    CHECK_ERROR(Records(Compress(file, Compression::kGzip)), kInvalidArgument, kind);
  };
  check("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull");
  check("a,b\n1,2\n", "seems to be CSV");
  check("HK,price\n1,2\n", "seems to be CSV");  // A valid zlib header.
  check("\xef\xbb\xbf{\"label\": 1}\n", "seems to be JSON");
  check("<!DOCTYPE html><html>", "HTML");
  check("PK\x03\x04 and the rest", "zip archive");
  check("PAR1\x15\x04\x15\x10", "Parquet");
  check("\x28\xb5\x2f\xfd\x04", "zstd");
  check(std::string(40, '\x01'), "is not a TFRecord file, or its first bytes are damaged");
  CHECK_ERROR(Records(Compress(Compress(Framed({"x"}), Compression::kGzip), Compression::kGzip)),
              kInvalidArgument, "compressed again");
}

TEST_CASE("Real TFRecord and event files read as in TensorFlow and frame back to the same bytes") {
  SKIP_UNLESS(!SharedPath("corpus").empty(), "no corpus");
  const JsonValue files = VALUE(ParseJson(ReadFile(SharedPath("corpus/expected.json"))));
  for (const JsonValue& expected : files.items()) {
    const bool events = expected.key().starts_with("events/");
    if (!events && !expected.key().starts_with("tfrecord/")) continue;
    INFO(expected.key());
    const std::string path = SharedPath("corpus/" + expected.key());
    TfRecordReader reader = VALUE(TfRecordReader::Open(VALUE(Input::Open(path)), 1 << 20));
    int64_t count = 0;
    int64_t longest = 0;
    std::string framed;
    for (; reader.Next(); ++count) {
      longest = std::max<int64_t>(longest, reader.record().length);
      AppendTfRecord(reader.record().data, framed);
    }
    REQUIRE_OK(reader.status());
    CHECK(count == expected[events ? "events" : "records"].AsInt());
    CHECK(longest == expected["longest_record"].AsInt());
    if (reader.compression() == Compression::kNone) CHECK((framed == ReadFile(path)));
    if (events) continue;
    CHECK(CompressionName(reader.compression()) == expected["compression"].text());
    const Strings records = VALUE(Records(VALUE(Input::Open(path))));
    CHECK(std::count_if(records.begin(), records.end(), [](const std::string& record) {
            return record.ends_with("the limit is 51,200");
          }) == expected["over_limit"].AsInt());
  }
}

TEST_CASE("A shard pattern expands to numbered paths") {
  CHECK(VALUE(ShardPaths("d/a@2")) == Strings{"d/a-00000-of-00002", "d/a-00001-of-00002"});
  CHECK(VALUE(ShardPaths("a@1.tfrecord.gz")) == Strings{"a-00000-of-00001.tfrecord.gz"});
  for (const char* plain : {"a", "-", "a@", "me@2/a", "a@2x.gz", "a@-1"}) {
    CHECK(VALUE(ShardPaths(plain)) == Strings{plain});
  }
  for (const char* wrong : {"a@0", "a@100000", "a@99999999999999999999"}) {
    CHECK_ERROR(ShardPaths(wrong), kInvalidArgument, "from 1 to 99,999");
  }
}

TEST_CASE("A missing shard is an error and a file named like a pattern is itself") {
  const Scratch scratch;
  const std::string first = scratch.Write("a-00000-of-00002", "");
  CHECK_ERROR(ExistingShardPaths(scratch.Path("a@2")), kNotFound,
              "lacks 1 of its 2 shards, starting with " + scratch.Path("a-00001-of-00002"));
  const std::string second = scratch.Write("a-00001-of-00002", "");
  CHECK(VALUE(ExistingShardPaths(scratch.Path("a@2"))) == Strings{first, second});
  const std::string literal = scratch.Write("take@2.tfrecord", "");
  CHECK(VALUE(ExistingShardPaths(literal)) == Strings{literal});
  CHECK(VALUE(ExistingShardPaths("-")) == Strings{"-"});
}

}  // namespace
}  // namespace exampled
