package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.Append;
import exampled.wire.AppendCounts;
import exampled.wire.ClaimSource;
import exampled.wire.Request;
import exampled.wire.Source;
import exampled.wire.SourceClaimed;
import java.io.Closeable;
import java.util.Objects;

/**
 * A queue of records that a background thread stores. It is safe to use from several threads.
 *
 * <p>If the daemon restarts, each record is still stored once. A record that the daemon refuses
 * stops the writer for good, with the records before it stored. A full disk, or a daemon that stays
 * away past retryFor, stops it with its queue intact, and the next {@link #flush} tries again.
 * While it is stopped, appending throws the reason.
 *
 * <p>An interrupted call throws Cancelled, and leaves the writer usable. An append that throws has
 * not queued its record. A writer that is open when the JVM exits flushes, and prints any failure.
 */
public final class RecordWriter implements Closeable {
  private final Channel channel;
  private final RecordQueue queue;
  private final BatchSender sender;
  private final Thread atExit = new Thread(this::flush, "exampled writer at exit");
  private ByteString startPosition = ByteString.EMPTY;

  RecordWriter(Endpoint endpoint, String collection, WriterOptions options) {
    channel = new Channel(endpoint);
    queue = new RecordQueue(options, channel::wakeUp);
    Append header =
        Append.newBuilder().setCollection(collection).setSkipInvalid(options.skipInvalid).build();
    SourceState source =
        options.source == null ? SourceState.anonymous() : claim(collection, options.source);
    sender = new BatchSender(channel, queue, header, source, options.onRefusal);
    Thread thread = new Thread(this::send, "exampled writer");
    thread.setDaemon(true);
    thread.start();
    changeShutdownHook(() -> Runtime.getRuntime().addShutdownHook(atExit));
  }

  /** Queues a record, and waits while the queue is full. A named source's offset becomes empty. */
  public void append(TrainingExampleRecord record) {
    queue.push(Objects.requireNonNull(record), ByteString.EMPTY, true);
  }

  /** Queues a record together with the source's offset after it. */
  public void append(TrainingExampleRecord record, byte[] position) {
    queue.push(Objects.requireNonNull(record), offset(position), true);
  }

  /** Works like append, but returns false instead of waiting if the queue is full. */
  public boolean tryAppend(TrainingExampleRecord record, byte... position) {
    return queue.push(Objects.requireNonNull(record), offset(position), false);
  }

  /** Moves the source's offset without a record, as after input that gave no example. */
  public void setPosition(byte[] position) {
    queue.push(null, offset(position), true);
  }

  /** Returns the named source's offset when this writer took it over, or none for a new source. */
  public byte[] startPosition() {
    return startPosition.toByteArray();
  }

  /** Returns what became of the records that the daemon has acknowledged so far. */
  public AppendCounts counts() {
    return sender.counts();
  }

  /** Returns once everything appended so far would survive a power cut. */
  public void flush() {
    queue.flush();
  }

  /**
   * Flushes, and ends the writer's thread. If the flush fails, what was queued is given up. If it
   * is interrupted, the writer finishes in the background, and {@link #flush} waits for that.
   */
  @Override
  public void close() {
    queue.close();
  }

  private void send() {
    sender.run();
    changeShutdownHook(() -> Runtime.getRuntime().removeShutdownHook(atExit));
  }

  private SourceState claim(String collection, String source) {
    ByteString name = ByteString.copyFromUtf8(source);
    ClaimSource.Builder claim = ClaimSource.newBuilder().setCollection(collection).setName(name);
    SourceClaimed claimed;
    try {
      claimed = channel.call(Request.newBuilder().setClaimSource(claim)).getSourceClaimed();
    } catch (RuntimeException e) {
      channel.disconnect();
      throw e;
    }
    startPosition = claimed.getPosition();
    return new SourceState(
        Source.newBuilder()
            .setName(name)
            .setSequence(claimed.getSequence())
            .setLease(claimed.getLease()),
        claimed.getCounts());
  }

  private static ByteString offset(byte[] position) {
    Limits.checkSize("the position", position.length, Limits.MAX_TOKEN_BYTES);
    return ByteString.copyFrom(position);
  }

  private static void changeShutdownHook(Runnable change) {
    try {
      change.run();
    } catch (IllegalStateException expected) {
      // The JVM is exiting already, so one of the application's own hooks is using this writer.
    }
  }
}
