package exampled;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * A point in time on the clock of {@link System#nanoTime}.
 */
record Deadline(long nanoTime) {
  /** This is over 70 years in nanoseconds, and small enough that sums of it do not overflow. */
  static final long FOREVER = Long.MAX_VALUE / 4;

  static Deadline after(long nanos) {
    return new Deadline(System.nanoTime() + nanos);
  }

  /**
   * Converts a duration, of which any very long one becomes {@link #FOREVER}.
   */
  static long nanos(Duration duration) {
    return Math.min(TimeUnit.NANOSECONDS.convert(duration), FOREVER);
  }

  long nanosLeft() {
    return Math.max(nanoTime - System.nanoTime(), 0);
  }

  boolean passed() {
    return nanosLeft() == 0;
  }
}
