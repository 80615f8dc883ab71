package exampled;

import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The command line of a worker that was started by hand. */
final class WorkerArguments {
  static final String HELP =
      """
      A worker for exampled. Run by hand, it prints its records as JSON Lines.

        --population NAME, --task NAME, --collection NAME
        --after TOKEN, --after-b64 TOKEN   resume after this token
        --erased-at SECONDS                the Unix time of the last `erase --all`
        --replace                          ignore tokens, as with replace = true

      Other arguments are the worker's own.
      """;

  private final exampled.wire.TrainingExamplesInput.Builder input =
      exampled.wire.TrainingExamplesInput.newBuilder();
  private final List<String> own = new ArrayList<>();
  private boolean replace;

  /** Throws IllegalArgumentException if an option lacks a valid value. */
  WorkerArguments(List<String> args) {
    Map<String, Consumer<String>> options =
        Map.of(
            "--population", input::setPopulationName,
            "--task", input::setTaskName,
            "--collection", input::setCollectionName,
            "--after", text -> input.setResumptionToken(ByteString.copyFromUtf8(text)),
            "--after-b64", this::setBase64Token,
            "--erased-at", this::setErasedAt);
    for (Deque<String> rest = new ArrayDeque<>(args); !rest.isEmpty(); ) {
      String argument = rest.remove();
      String[] parts = argument.split("=", 2);
      if (argument.equals("--replace")) {
        replace = true;
      } else if (options.containsKey(parts[0])) {
        set(parts[0], options.get(parts[0]), parts.length == 2 ? parts[1] : rest.poll());
      } else {
        own.add(argument);
      }
    }
  }

  TrainingExamplesInput input() {
    return new TrainingExamplesInput(input.build(), own);
  }

  boolean replace() {
    return replace;
  }

  private static void set(String name, Consumer<String> option, String value) {
    if (value == null || value.isEmpty()) {
      throw new IllegalArgumentException(name + " needs a value");
    }
    try {
      option.accept(value);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + " cannot take '" + value + "'; try --help", e);
    }
  }

  private void setBase64Token(String text) {
    input.setResumptionToken(ByteString.copyFrom(Base64.getDecoder().decode(text)));
  }

  private void setErasedAt(String seconds) {
    long unsigned = Integer.toUnsignedLong(Integer.parseUnsignedInt(seconds));
    input.setErasedUnixMs(Instant.ofEpochSecond(unsigned).toEpochMilli());
  }
}
