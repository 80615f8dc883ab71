package exampled;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** The programs that WorkerTest runs. The first argument chooses one. */
final class SampleWorker {
  private SampleWorker() {}

  public static void main(String[] args) {
    switch (args[0]) {
      case "android" -> IsolatedWorker.run(SampleWorker::answerLater, args);
      case "unclosed" -> new Client().writer("c").append(numbered(7, "7"));
      default -> StreamingWorker.run(SampleWorker::stream, args);
    }
  }

  private static void answerLater(
      TrainingExamplesInput input,
      OutcomeReceiver<TrainingExamplesOutput, IsolatedServiceException> receiver) {
    byte[] token = input.getResumptionToken();
    long done = token == null ? 0 : Long.parseLong(new String(token, StandardCharsets.UTF_8));
    TrainingExamplesOutput.Builder output = new TrainingExamplesOutput.Builder();
    for (long n = done + 1; n <= done + 2; n++) {
      output.addTrainingExampleRecord(numbered(n, Long.toString(n)));
    }
    CompletableFuture.runAsync(() -> receiver.onResult(output.build()));
  }

  private static void stream(TrainingExamplesInput input, TrainingExamplesReceiver receiver)
      throws Exception {
    receiver.send(numbered(0, "0"));
    switch (input.getArguments().get(0)) {
      case "many" -> {
        for (long n = 1; n < 100_000; n++) {
          receiver.send(numbered(n, Long.toString(n)));
        }
      }
      case "file" -> {
        String text = Files.readString(Path.of(input.getArguments().get(1)));
        receiver.send(numbered(Long.parseLong(text), text));
      }
      case "code" -> throw new IsolatedServiceException(42, "no consent", null);
      case "thread" -> {
        new Thread(() -> Long.parseLong("oops")).start();
        new CountDownLatch(1).await();
      }
      case "hang" -> new CountDownLatch(1).await();
      case "hog" -> {
        for (List<long[]> kept = new ArrayList<>(); ; ) {
          kept.add(new long[1 << 27]);
        }
      }
      case "untokened" -> receiver.send(numbered(1, null));
      case "clash" -> receiver.send(numbered(1, "0"));
      default -> receiver.send(withToken(oddValues(), "odd"));
    }
    receiver.onResult();
  }

  private static byte[] oddValues() {
    return new ExampleBuilder()
        .putBytes("b", new byte[] {-1, 0})
        .putLongs("empty")
        .putFloats("f", 0.1f, 1, -0f, 1e-7f, 3.4e38f, 2e-3f, 1.0e10f, 123456.79f, 1e5f, 1e-4f)
        .putFloats("nan", Float.NaN, Float.NEGATIVE_INFINITY)
        .putStrings("s", "größe \"\\\n" + (char) 27 + (char) 0x9b)
        .build();
  }

  private static TrainingExampleRecord numbered(long n, String token) {
    return withToken(new ExampleBuilder().putLongs("n", n).build(), token);
  }

  private static TrainingExampleRecord withToken(byte[] example, String token) {
    return new TrainingExampleRecord.Builder()
        .setTrainingExample(example)
        .setResumptionToken(token == null ? null : token.getBytes(StandardCharsets.UTF_8))
        .build();
  }
}
