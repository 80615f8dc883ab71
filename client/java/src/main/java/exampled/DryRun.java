package exampled;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;

/**
 * A stand-in for the daemon, which makes the same checks and prints records as JSON Lines. Like the
 * daemon, it holds records back until a token follows them, so it prints what a run would store.
 */
final class DryRun implements WorkerOutput {
  private static final ByteString MINTED_PREFIX = ByteString.copyFromUtf8("ex1.");

  private final OutputStream out =
      new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
  private final boolean ignoreTokens;
  // A digest of each token's record, with which a repeat is told from a clash.
  private final Map<ByteString, UUID> digests = new HashMap<>();
  private final List<String> waiting = new ArrayList<>();
  private long waitingBytes;
  private long index = -1;

  DryRun(boolean ignoreTokens) {
    this.ignoreTokens = ignoreTokens;
  }

  @Override
  public void add(exampled.wire.TrainingExampleRecord message) throws IOException {
    try {
      check(message);
    } catch (ExampledException e) {
      flush();
      throw e;
    }
  }

  private void check(exampled.wire.TrainingExampleRecord message) throws IOException {
    index++;
    ByteString example = message.hasTrainingExample() ? message.getTrainingExample() : null;
    ByteString token = message.getResumptionToken();
    if (ignoreTokens || token.startsWith(MINTED_PREFIX)) {
      token = ByteString.EMPTY;
    }
    if (example == null && token.isEmpty()) {
      if (ignoreTokens) {
        return;
      }
      throw new ExampledException.InvalidArgument(name() + " has no example and no token");
    }
    if (token.isEmpty() || !isDuplicate(token, message)) {
      try {
        waiting.add(RecordJson.format(example, token) + "\n");
      } catch (InvalidProtocolBufferException e) {
        throw new ExampledException.InvalidArgument(name() + " is not a valid tf.Example");
      }
      waitingBytes += message.getTrainingExample().size();
    }
    if (ignoreTokens || !token.isEmpty()) {
      out.write(String.join("", waiting).getBytes(StandardCharsets.UTF_8));
      waiting.clear();
      waitingBytes = 0;
    } else if (waiting.size() == Limits.MAX_BATCH_RECORDS
        || waitingBytes > Limits.MAX_BATCH_BYTES) {
      throw new ExampledException.FailedPrecondition(
          "at most 16,383 records and 4 MiB may wait for a token; send a token or a marker more"
              + " often, or set replace = true");
    }
  }

  @Override
  public void flush() throws IOException {
    out.flush();
  }

  @Override
  public void end(OptionalInt errorCode) throws IOException {
    flush();
    if (errorCode.isPresent()) {
      throw new ExampledException.Aborted("failed with error code " + errorCode.getAsInt());
    }
    if (!waiting.isEmpty()) {
      throw new ExampledException.FailedPrecondition(
          "the next run would repeat the records after the last token; end with a token or a"
              + " marker, or set replace = true");
    }
  }

  private boolean isDuplicate(ByteString token, exampled.wire.TrainingExampleRecord message) {
    UUID digest = UUID.nameUUIDFromBytes(message.toByteArray());
    UUID earlier = digests.putIfAbsent(token, digest);
    if (earlier != null && !earlier.equals(digest)) {
      throw new ExampledException.AlreadyExists(
          name() + " has the token " + RecordJson.bytes(token) + ", as a different record does");
    }
    return earlier != null;
  }

  private String name() {
    return String.format(Locale.ROOT, "record %,d", index);
  }
}
