package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.CommitCursor;
import exampled.wire.Reply;
import exampled.wire.Request;
import exampled.wire.StatePart;
import exampled.wire.UploadState;
import java.util.List;
import java.util.UUID;

/** Committing a cursor, with a state of any size. */
final class Commits {
  private static final int MAX_INLINE_STATE_BYTES = 4 << 20;
  private static final int STATE_PART_BYTES = 1 << 20;

  private Commits() {}

  /** Moves the cursor to the tokens. If the state is null, the cursor keeps the one it has. */
  static Reply commit(
      Channel channel, String collection, String cursor, List<ByteString> tokens, byte[] state) {
    if (tokens.isEmpty()) {
      throw new IllegalArgumentException("a commit needs at least one token");
    }
    CommitCursor.Builder commit =
        CommitCursor.newBuilder().setCollection(collection).setCursor(cursor).addAllTokens(tokens);
    if (state != null && state.length <= MAX_INLINE_STATE_BYTES) {
      commit.setState(ByteString.copyFrom(state));
    } else if (state != null) {
      commit.setUploadedState(upload(channel, commit, state));
    }
    return channel.call(Request.newBuilder().setCommitCursor(commit));
  }

  /** Sends a state in parts, and returns the id under which it can be committed. */
  private static long upload(Channel channel, CommitCursor.Builder commit, byte[] state) {
    long id = UUID.randomUUID().getLeastSignificantBits();
    for (int offset = 0; offset < state.length; offset += STATE_PART_BYTES) {
      int size = Math.min(STATE_PART_BYTES, state.length - offset);
      StatePart.Builder part =
          StatePart.newBuilder()
              .setId(id)
              .setTotalBytes(state.length)
              .setOffset(offset)
              .setData(ByteString.copyFrom(state, offset, size));
      UploadState.Builder upload =
          UploadState.newBuilder()
              .setCollection(commit.getCollection())
              .setCursor(commit.getCursor())
              .setToken(commit.getTokens(0))
              .setPart(part);
      channel.call(Request.newBuilder().setUploadState(upload));
    }
    return id;
  }
}
