// Encoding and parsing of frames, the length-prefixed requests and replies of the protocol. For
// speed, records are read and written in place and never become protobuf objects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <exampled/record_view.h>

#include "base/message_declarations.h"
#include "base/status.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace exampled {

inline constexpr uint32_t kProtocolVersion = 1;
inline constexpr size_t kFrameHeaderBytes = 4;

// Returns a message as a whole frame, including the length prefix.
std::string EncodeFrame(const google::protobuf::MessageLite& message);

// These parse a frame's body. The records of an Append or a RecordBatch are left out of the
// message, and put in `records` as views of `body`.
Status ParseRequest(std::string_view body, wire::Request& request,
                    std::vector<RecordView>& records);
Status ParseReply(std::string_view body, wire::Reply& reply, std::vector<RecordView>& records);

// Parses what a series of calls to EncodeRecord wrote.
Status ParseRecords(std::string_view encoded, std::vector<RecordView>& records);

// Adds a record to the `records` field of an Append or a RecordBatch that is being written.
void EncodeRecord(const RecordView& record, std::string& to);

// These write a frame in place, for a body that is too large to build first and then copy:
//
//   const size_t frame = BeginFrame(Request::kAppendFieldNumber, out);
//   EncodeRecord(record, out); ...
//   EndFrame(frame, id, append, out);
size_t BeginFrame(int body_field, std::string& to);
void EndFrame(size_t frame, uint64_t id, const google::protobuf::MessageLite& rest_of_body,
              std::string& to);

void ToWire(const Status& status, wire::Error& error);
Status FromWire(const wire::Error& error);

}  // namespace exampled
