package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.ReadOpened;
import java.io.Closeable;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.OptionalLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The part that {@link RecordReader} and {@link TensorReader} share.
 *
 * <p>A reader has its own connection, and goes on after a restart of the daemon with no gap and no
 * repeat. An error is thrown, and never looks like the end. After any exception, an interruption
 * included, {@link #token} and further iteration go on right after the last item returned. A second
 * loop over a reader continues where the first one stopped.
 *
 * <p>It is for one thread at a time, except that any thread may close it.
 *
 * @param <T> what it delivers
 */
public abstract class BaseReader<T> implements Iterable<T>, Closeable {
  final ReadStream stream;
  private final Channel commits;
  // Whoever uses the connections holds this, so that close() can wait until they have let go.
  private final ReentrantLock inUse = new ReentrantLock();
  private ByteString token;
  private boolean saidNoState;

  BaseReader(ReadStream stream) {
    this.stream = stream;
    commits = new Channel(stream.channel.endpoint);
    token = stream.token();
  }

  /**
   * Returns the token that resumes after the last item returned. What was only fetched ahead does
   * not count. Once the read is {@link #finished}, it is the end token, which opens the next range.
   */
  public byte[] token() {
    return token.toByteArray();
  }

  /** Returns whether the range was read to its end, and not cut short by the limit. */
  public boolean finished() {
    return stream.ended() != null && stream.ended().getRangeFinished();
  }

  /** Returns how many more records would have come so far, had they not been removed. */
  public long missed() {
    return stream.missed();
  }

  /** Returns how many records there were at the start, unless that is endless or unknown. */
  public OptionalLong cardinality() {
    ReadOpened opened = stream.opened();
    boolean known = opened != null && opened.getCardinality() >= 0;
    return known ? OptionalLong.of(opened.getCardinality()) : OptionalLong.empty();
  }

  /**
   * Returns the state that the cursor had when this reader opened, or null if it had none.
   *
   * <p>It is also null while a follower waits for its collection. If you were given that answer and
   * the cursor turns out to have a state, the reader throws Aborted to protect that state.
   */
  public byte[] cursorState() {
    ReadOpened opened = stream.opened();
    saidNoState |= opened == null;
    return opened != null && opened.hasCursorState() ? opened.getCursorState().toByteArray() : null;
  }

  /**
   * Moves the cursor to {@link #token}, and leaves its state as it is.
   */
  public void commit() {
    commit(null);
  }

  /**
   * Moves the cursor to {@link #token}, and stores the state with it in the same transaction.
   *
   * @throws ExampledException.Aborted if a newer reader has fenced this one out
   */
  public void commit(byte[] state) {
    if (stream.cursor().isEmpty()) {
      throw new ExampledException.FailedPrecondition(
          "this read has no cursor; name one in its Selection");
    }
    checkState();
    inUse.lock();
    try {
      Commits.commit(commits, stream.collection(), stream.cursor(), List.of(token), state);
    } finally {
      inUse.unlock();
    }
  }

  /** Ends the read. A thread that is waiting for the next item gets Cancelled. */
  @Override
  public void close() {
    stream.channel.cancel();
    commits.cancel();
    inUse.lock();
    try {
      stream.channel.disconnect();
      commits.disconnect();
    } finally {
      inUse.unlock();
    }
  }

  /** Keeps the items of a reply, if it has any. */
  abstract void accept(ReadStream.Fetched fetched);

  /** Returns whether items have been fetched that the caller has not received. */
  abstract boolean hasWaiting();

  /** Fetches until an item is waiting, and returns false if the read ends first. */
  final boolean fill() {
    while (!hasWaiting()) {
      // Everything before has been delivered, so the token may pass any records that were left out.
      token = stream.token();
      checkState();
      if (stream.ended() != null) {
        return false;
      }
      inUse.lock();
      try {
        accept(stream.fetch());
      } finally {
        inUse.unlock();
      }
    }
    return true;
  }

  final void deliveredUpTo(ByteString resumePoint) {
    token = resumePoint;
  }

  static <E> Iterator<E> iterate(BooleanSupplier fill, Supplier<E> take) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return fill.getAsBoolean();
      }

      @Override
      public E next() {
        if (!hasNext()) {
          throw new NoSuchElementException("the read has ended");
        }
        return take.get();
      }
    };
  }

  private void checkState() {
    if (saidNoState && stream.opened() != null && stream.opened().hasCursorState()) {
      throw new ExampledException.Aborted(
          "cursor '"
              + stream.cursor()
              + "' has a state, but this reader said that it had none while it waited to open;"
              + " read again, and load that state");
    }
  }
}
