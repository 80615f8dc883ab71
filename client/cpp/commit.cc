#include "client/cpp/commit.h"

#include "base/bytes.h"
#include "base/names.h"

namespace exampled {
namespace {

Status ToWire(const CursorTokens& cursor, wire::CommitCursor& commit) {
  RETURN_IF_ERROR(CheckName("collection", cursor.collection));
  RETURN_IF_ERROR(CheckName("cursor", cursor.cursor));
  if (cursor.tokens.empty()) return InvalidArgument("a commit needs at least one token");
  commit.set_collection(cursor.collection);
  commit.set_cursor(cursor.cursor);
  for (const std::string& token : cursor.tokens) commit.add_tokens(token);
  return OkStatus();
}

Status UploadState(Channel& channel, std::string_view state, wire::CommitCursor& commit) {
  commit.set_uploaded_state(RandomId());
  wire::Request request;
  wire::UploadState& upload = *request.mutable_upload_state();
  upload.set_collection(commit.collection());
  upload.set_cursor(commit.cursor());
  upload.set_token(commit.tokens(0));
  wire::StatePart& part = *upload.mutable_part();
  part.set_id(commit.uploaded_state());
  part.set_total_bytes(state.size());
  for (size_t offset = 0; offset < state.size(); offset += kStatePartBytes) {
    part.set_offset(offset);
    part.mutable_data()->assign(state.substr(offset, kStatePartBytes));
    RETURN_IF_ERROR(channel.Call(request, Channel::Retry::kAlsoIfSlow).status());
  }
  return OkStatus();
}

}  // namespace

Status CommitCursors(Channel& channel, std::span<const CursorTokens> cursors,
                     std::optional<std::string_view> state) {
  if (cursors.empty()) return InvalidArgument("a commit needs at least one cursor");
  wire::Request request;
  // One cursor is committed with the request that every daemon knows.
  wire::CommitCursor& first = cursors.size() == 1
                                  ? *request.mutable_commit_cursor()
                                  : *request.mutable_commit_cursors()->add_commits();
  RETURN_IF_ERROR(ToWire(cursors.front(), first));
  for (const CursorTokens& cursor : cursors.subspan(1))
    RETURN_IF_ERROR(ToWire(cursor, *request.mutable_commit_cursors()->add_commits()));
  if (state && state->size() > kMaxCursorStateBytes) {
    RETURN_IF_ERROR(UploadState(channel, *state, first));
  } else if (state) {
    first.set_state(std::string(*state));
  }
  return channel.Call(request, Channel::Retry::kAlsoIfSlow).status();
}

}  // namespace exampled
