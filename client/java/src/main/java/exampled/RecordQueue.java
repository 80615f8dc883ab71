package exampled;

import com.google.protobuf.ByteString;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/** The bounded queue between the threads that call a writer and the thread that sends for it. */
final class RecordQueue {
  // This is large enough to spread the cost of a disk sync, and lets several batches be in flight.
  private static final int FULL_BATCH_BYTES = 512 << 10;
  // Each entry counts this much besides its bytes, so that empty records fill the queue too.
  private static final int ENTRY_BYTES = 32;

  private final long maxDelayNanos;
  private final long maxBytes;
  private final Runnable wakeSender;
  private final Deque<PendingBatch> unsent = new ArrayDeque<>();
  private long records;
  // These count bytes since the start: all that were queued, acknowledged, and asked to be flushed.
  private long queued;
  private long acknowledged;
  private long urgent;
  private long batched;
  private RuntimeException failure;
  private boolean resumable;
  private boolean closing;

  /**
   * The queue calls {@code wakeSender} when a batch is due sooner than the sender was told.
   */
  RecordQueue(WriterOptions options, Runnable wakeSender) {
    maxDelayNanos = Deadline.nanos(options.maxDelay);
    maxBytes = options.maxQueuedBytes;
    this.wakeSender = wakeSender;
  }

  /** Queues a record, or only an offset if it is null. Returns false if full and not to wait. */
  synchronized boolean push(TrainingExampleRecord entry, ByteString offset, boolean wait) {
    while (true) {
      throwIfStopped(closing);
      if (queued - acknowledged < maxBytes) {
        break;
      }
      hurry();
      if (!wait) {
        return false;
      }
      await();
    }
    PendingBatch batch = unsent.peekLast();
    boolean started = batch == null || isFull(batch);
    if (started) {
      batch = new PendingBatch(records, Deadline.after(maxDelayNanos));
      unsent.add(batch);
    }
    long bytes = ENTRY_BYTES + offset.size();
    batch.offset = offset;
    if (entry != null) {
      batch.records.add(entry.message());
      batch.offsets.add(offset);
      bytes += entry.message().getSerializedSize();
      records++;
    }
    batch.bytes += bytes;
    queued += bytes;
    if (started || isFull(batch)) {
      signal();
    }
    return true;
  }

  /** Waits until all that is queued now is stored. A sender that has stalled tries again. */
  synchronized void flush() {
    if (resumable) {
      failure = null;
      resumable = false;
      signal();
    }
    long target = queued;
    hurry();
    while (acknowledged < target) {
      throwIfStopped(false);
      await();
    }
    throwIfStopped(false);
  }

  /** Refuses further records. The sender ends once it has stored the others, or has failed. */
  synchronized void close() {
    if (!closing) {
      closing = true;
      signal();
      flush();
    }
  }

  // The methods below are for the sender's thread.

  /** Waits until there is something to send or to wait for. Returns false if there never will. */
  synchronized boolean awaitWork(boolean inFlight) throws InterruptedException {
    while (failure != null || (!inFlight && nanosUntilDue() > 0)) {
      if (closing && (failure != null || unsent.isEmpty())) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, failure != null ? Deadline.FOREVER : nanosUntilDue());
    }
    return true;
  }

  synchronized long nanosUntilDue() {
    PendingBatch batch = unsent.peek();
    if (batch == null) {
      return Deadline.FOREVER;
    }
    return isFull(batch) || urgent > batched ? 0 : batch.due.nanosLeft();
  }

  synchronized PendingBatch pop() {
    PendingBatch batch = unsent.remove();
    batched += batch.bytes;
    return batch;
  }

  /**
   * Frees a batch's room. If {@code refusal} is not null, the writer stops in the same step.
   */
  synchronized void acknowledge(PendingBatch batch, RuntimeException refusal) {
    acknowledged += batch.bytes;
    stop(refusal, false);
  }

  /** Fails every caller that is waiting. If it may be resumed, a later flush tries again. */
  synchronized void stop(RuntimeException reason, boolean mayResume) {
    failure = reason;
    resumable = mayResume && !closing;
    notifyAll();
  }

  private static boolean isFull(PendingBatch batch) {
    return batch.bytes >= FULL_BATCH_BYTES || batch.records.size() == Limits.MAX_BATCH_RECORDS;
  }

  private void hurry() {
    // Callers that wait would otherwise keep waking each other.
    if (urgent != queued) {
      urgent = queued;
      signal();
    }
  }

  private void signal() {
    notifyAll();
    wakeSender.run();
  }

  private void await() {
    Endpoint.checkNotInCallback();
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ExampledException.Cancelled("the thread was interrupted");
    }
  }

  // Each caller gets an exception of its own, which has that caller's stack.
  private void throwIfStopped(boolean isClosed) {
    if (failure instanceof ExampledException known) {
      throw ExampledException.of(known.code(), known.getMessage(), known.refusal().orElse(null));
    }
    if (failure != null) {
      throw new IllegalStateException("the writer has stopped: " + failure, failure);
    }
    if (isClosed) {
      throw new IllegalStateException("this writer is closed; make a new one");
    }
  }
}
