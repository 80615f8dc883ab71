package exampled;

import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Consumer;

/** The settings of a client, with which its readers and writers open their own channels. */
record Endpoint(Path socket, long retryNanos, Consumer<String> onNotice) {
  private static final ThreadLocal<Boolean> IN_CALLBACK = new ThreadLocal<>();

  static void warn(String text) {
    System.getLogger("exampled").log(System.Logger.Level.WARNING, text);
  }

  /** Runs the user's callback, whose failure must not leave a request half done. */
  static <T> void callBack(Consumer<T> callback, T value) {
    IN_CALLBACK.set(true);
    try {
      callback.accept(value);
    } catch (Exception e) {
      System.getLogger("exampled").log(System.Logger.Level.ERROR, "a callback failed", e);
    } finally {
      IN_CALLBACK.remove();
    }
  }

  /** Throws if this thread is in a callback, where waiting for the daemon could deadlock. */
  static void checkNotInCallback() {
    if (IN_CALLBACK.get() != null) {
      throw new IllegalStateException("onNotice and onRefusal may not call the client");
    }
  }

  void notifyUser(String text) {
    callBack(onNotice, text);
  }

  /** Tells the user of any records that were left out because their tokens' records have gone. */
  void noteRemoved(long records) {
    if (records > 0) {
      notifyUser(
          String.format(
              Locale.ROOT,
              "%,d of the records had the token of one that was erased or has expired, and so"
                  + " were not stored; send a correction under a new token",
              records));
    }
  }
}
