package exampled;

import java.util.Locale;

/** The limits that clients and the daemon agree on. */
public final class Limits {
  /** The size of the largest example, which is 50 KB. */
  public static final int MAX_EXAMPLE_BYTES = 51_200;

  /** The size of the largest resumption token, and of a source's largest offset. */
  public static final int MAX_TOKEN_BYTES = 4096;

  /** The most records in one append, or in one batch of a read. */
  public static final int MAX_BATCH_RECORDS = 16_384;

  static final int MAX_BATCH_BYTES = 4 << 20;
  static final int MAX_REQUEST_BYTES = MAX_BATCH_BYTES + (128 << 10);
  static final int MAX_REPLY_BYTES = 64 << 20;

  private Limits() {}

  static String tooLarge(String what, long size, int limit) {
    return String.format(Locale.ROOT, "%s is %,d bytes; the limit is %,d", what, size, limit);
  }

  static void checkSize(String what, int size, int limit) {
    if (size > limit) {
      throw new IllegalArgumentException(tooLarge(what, size, limit));
    }
  }
}
