#include <csignal>
#include <random>

#include "formats/io/input.h"
#include "formats/io/output.h"
#include "tests/formats/io/streams.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

StatusOr<std::string> ReadAll(Input input, Compression compression = Compression::kNone) {
  if (compression != Compression::kNone) input.DecodeWith(MakeInflater(compression));
  RETURN_IF_ERROR(input.Fill(SIZE_MAX).status());
  return std::string(input.buffered());
}

std::string Noise(size_t size) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST_CASE("An input names a missing file and a folder") {
  const Scratch scratch;
  CHECK_ERROR(Input::Open(scratch.Path("gone")), kNotFound, "gone: No such file");
  CHECK_ERROR(Input::Open(scratch.path()), kInvalidArgument, "is a folder");
}

TEST_CASE("An input gives what a pipe has delivered without waiting for more") {
  Pipe pipe;
  Input input = pipe.TakeInput();
  pipe.Send("first");
  CHECK(VALUE(input.Fill(1)));
  CHECK(input.buffered() == "first");
  CHECK_FALSE(input.raw_size().has_value());
  input.Consume(2);
  pipe.writing = {};
  CHECK_FALSE(VALUE(input.Fill(4)));
  CHECK(input.buffered() == "rst");
}

TEST_CASE("Progress counts the bytes of the file and offsets count the inflated ones") {
  const Scratch scratch;
  const std::string packed = Compress(std::string(8 << 20, 'x'), Compression::kGzip);
  Input input = VALUE(Input::Open(scratch.Write("big.gz", packed)));
  input.DecodeWith(MakeInflater(Compression::kGzip));
  CHECK(VALUE(input.Skip(4 << 20)));
  CHECK(input.offset() == 4 << 20);
  CHECK(input.raw_offset() < packed.size());
  CHECK(input.buffered().size() < 1 << 20);
  CHECK_FALSE(VALUE(input.Skip(UINT64_MAX)));
  CHECK(input.offset() == 8 << 20);
  CHECK(input.raw_offset() == packed.size());
  CHECK(input.raw_size() == packed.size());
}

TEST_CASE("Gzip of several members with padding reads as one stream") {
  const Compression gzip = Compression::kGzip;
  const std::string packed =
      Compress("one ", gzip) + Compress("", gzip) + Compress("two", gzip) + std::string(9, '\0');
  CHECK(VALUE(ReadAll(Input::FromBytes(packed), gzip)) == "one two");
  CHECK(VALUE(ReadAll(Trickle(packed), gzip)) == "one two");
  CHECK_ERROR(ReadAll(Input::FromBytes(packed + "junk"), gzip), kDataLoss, "gzip data is damaged");
}

TEST_CASE("Compressed data that is cut anywhere is an error") {
  const Compression compression = GENERATE(Compression::kGzip, Compression::kZlib);
  const std::string packed = Compress(Noise(40), compression);
  for (size_t size = 1; size < packed.size(); ++size) {
    CHECK_ERROR(ReadAll(Input::FromBytes(packed.substr(0, size)), compression), kDataLoss,
                "is cut short");
  }
}

TEST_CASE("An output keeps small and large writes in order") {
  const Compression compression =
      GENERATE(Compression::kNone, Compression::kGzip, Compression::kZlib);
  const Scratch scratch;
  const Descriptor file(::open(scratch.Write("out", "").c_str(), O_WRONLY));
  Output output(file.get(), "out", compression);
  const std::string large = Noise(700'000);
  REQUIRE_OK(output.Write("head"));
  REQUIRE_OK(output.Write(large));
  REQUIRE_OK(output.Write("tail"));
  REQUIRE_OK(output.Close());
  CHECK_ERROR(output.Write("late"), kFailedPrecondition, "already closed");
  const std::string read = VALUE(ReadAll(VALUE(Input::Open(scratch.Path("out"))), compression));
  CHECK((read == "head" + large + "tail"));
}

TEST_CASE("What is flushed into gzip can be read before the stream ends") {
  Pipe pipe;
  Output output(pipe.writing.get(), "pipe", Compression::kGzip);
  REQUIRE_OK(output.Write("early"));
  REQUIRE_OK(output.Flush());
  Input input = pipe.TakeInput();
  input.DecodeWith(MakeInflater(Compression::kGzip));
  CHECK(VALUE(input.Fill(5)));
  CHECK(input.buffered() == "early");
}

TEST_CASE("An output tells a reader that left from a full disk") {
  Pipe pipe;
  pipe.reading = {};
  Output piped(pipe.writing.get(), "pipe");
  REQUIRE_OK(piped.Write("x"));
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  CHECK_ERROR(piped.Close(), kCancelled, "has left");
  std::signal(SIGPIPE, handler);
  CHECK(piped.broken_pipe());

  const Descriptor device(::open("/dev/full", O_WRONLY));
  Output full(device.get(), "out");
  REQUIRE_OK(full.Write("x"));
  CHECK_ERROR(full.Flush(), kResourceExhausted, "cannot write out: No space left");
  CHECK_ERROR(full.Close(), kResourceExhausted, "No space left");
  CHECK_FALSE(full.broken_pipe());
}

}  // namespace
}  // namespace exampled
