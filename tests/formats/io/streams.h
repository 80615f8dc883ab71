// Compressed data and pipes, for the tests of readers and writers.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>

#include <zlib.h>

#include "formats/io/compression.h"
#include "formats/io/input.h"
#include "tests/support/test.h"

namespace exampled {

// Made by zlib directly, so that no reader is checked only against our own writer.
inline std::string Compress(std::string bytes, Compression compression) {
  if (compression == Compression::kNone) return bytes;
  z_stream stream = {};
  deflateInit2(&stream, 6, Z_DEFLATED, compression == Compression::kGzip ? 31 : 15, 8, 0);
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = result.size();
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  result.resize(stream.total_out);
  deflateEnd(&stream);
  return result;
}

// A reader that waited for more than was sent would hang its test.
struct Pipe {
  Pipe() {
    std::array<int, 2> ends;
    REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }

  Input TakeInput() { return {std::move(reading), "pipe"}; }
  void Send(std::string_view bytes) const {
    REQUIRE(::write(writing.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  }

  Descriptor reading;
  Descriptor writing;
};

// An input whose bytes arrive one by one, so that a buffer ends at every possible place.
inline Input Trickle(std::string_view bytes) {
  struct OneByte : Input::Decoder {
    StatusOr<size_t> Decode(Input& from, std::span<char> to) override {
      const size_t count = from.buffered().copy(to.data(), 1);
      from.Consume(count);
      return count;
    }
  };
  Input input = Input::FromBytes(bytes);
  input.DecodeWith(std::make_unique<OneByte>());
  return input;
}

}  // namespace exampled
