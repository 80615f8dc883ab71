package exampled;

import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * How a {@link RecordWriter} batches records and reports problems.
 */
public final class WriterOptions {
  String source;
  boolean skipInvalid;
  Consumer<Refusal> onRefusal = refusal -> {};
  Duration maxDelay = Duration.ofMillis(10);
  long maxQueuedBytes = 8 << 20;

  /** Starts with the defaults. */
  public WriterOptions() {}

  /**
   * Names the input that the records come from, so that a later run can continue from this run's
   * offset; see {@link RecordWriter#startPosition}. It fences out any other writer of that source.
   */
  public WriterOptions source(String name) {
    source = Objects.requireNonNull(name);
    return this;
  }

  /** Skips a record that the daemon refuses, instead of stopping the writer there. */
  public WriterOptions skipInvalid() {
    skipInvalid = true;
    return this;
  }

  /**
   * Receives the records that the daemon refuses, up to 100 in each batch. It runs on the writer's
   * own thread, and may not call the writer. What it throws is logged.
   */
  public WriterOptions onRefusal(Consumer<Refusal> receiver) {
    onRefusal = Objects.requireNonNull(receiver);
    return this;
  }

  /** Sets how long a record may wait for others to share its disk sync. The default is 10 ms. */
  public WriterOptions maxDelay(Duration delay) {
    maxDelay = Objects.requireNonNull(delay);
    return this;
  }

  /** Sets how many bytes may be unacknowledged before appending waits. The default is 8 MiB. */
  public WriterOptions maxQueuedBytes(long bytes) {
    maxQueuedBytes = Math.max(bytes, 1);
    return this;
  }
}
