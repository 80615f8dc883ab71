package exampled;

import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Consumer;

/** The settings of a client, with which its readers and writers open their own channels. */
record Endpoint(Path socket, long retryNanos, Consumer<String> onNotice) {
  static void warn(String text) {
    System.getLogger("exampled").log(System.Logger.Level.WARNING, text);
  }

  /** Tells the user of any records that were left out because their tokens' records have gone. */
  void noteRemoved(long records) {
    if (records > 0) {
      onNotice.accept(
          String.format(
              Locale.ROOT,
              "%,d of the records had the token of one that was erased or has expired, and so"
                  + " were not stored; send a correction under a new token",
              records));
    }
  }
}
