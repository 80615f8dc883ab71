#include "ipc/frames.h"

#include "base/wire_format.h"
#include "exampled/proto/protocol.pb.h"
#include "tests/support/fields.h"
#include "tests/support/test.h"

namespace exampled {
namespace {

std::string AppendOf(std::string_view record) {
  return Field(wire::Request::kAppendFieldNumber, Field(1, record));
}

}  // namespace

TEST_CASE("A request's records go with an append that a later body replaces") {
  const std::string first = AppendOf(Field(2, "first"));
  const std::string hello = Field(wire::Request::kHelloFieldNumber, "");
  wire::Request request;
  std::vector<RecordView> records;
  REQUIRE_OK(ParseRequest(first + hello, request, records));
  CHECK(request.has_hello());
  CHECK(records.empty());

  const std::string body = first + hello + AppendOf(Field(2, "second")) + Field(99, "unknown");
  REQUIRE_OK(ParseRequest(body, request, records));
  REQUIRE(records.size() == 1);
  CHECK(records[0].token == "second");
}

TEST_CASE("Producers' tokens stay with their records in a batch of several parts") {
  const auto part = [](std::string_view token) {
    return Field(wire::Reply::kBatchFieldNumber,
                 Field(1, "") + Field(wire::RecordBatch::kProducerTokensFieldNumber, token));
  };
  const std::string body = part("a") + part("b");
  wire::Reply reply;
  std::vector<RecordView> records;
  REQUIRE_OK(ParseReply(body, reply, records));
  REQUIRE(records.size() == 2);
  CHECK(records[0].producer_token == "a");
  CHECK(records[1].producer_token == "b");
}

TEST_CASE("Groups in a record may nest exactly as deep as protobuf allows") {
  const int levels = GENERATE(98, 99);
  const std::string body = AppendOf(std::string(levels, Tag(14, WireType::kStartGroup)) +
                                    std::string(levels, Tag(14, WireType::kEndGroup)));
  wire::Request request;
  std::vector<RecordView> records;
  CHECK(request.ParseFromString(body) == (levels == 98));
  CHECK(ParseRequest(body, request, records).ok() == (levels == 98));
}

}  // namespace exampled
