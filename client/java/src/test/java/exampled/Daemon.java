package exampled;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real exampled for each test, with its socket and store in a folder of its own. */
final class Daemon implements BeforeEachCallback, AfterEachCallback {
  record Outcome(int status, String out, String err) {}

  private static final Path PROGRAMS = Path.of(System.getProperty("exampled.programs"));

  Path folder;
  Client client;
  private Process process;

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    folder = Files.createTempDirectory(Path.of("/tmp"), "exampled-");
    start("");
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    Thread.interrupted();
    kill();
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  Path socket() {
    return folder.resolve("socket");
  }

  void start(String config) throws Exception {
    Path file = Files.writeString(folder.resolve("exampled.toml"), config);
    process =
        command(
                PROGRAMS.resolve("exampled"),
                "--config=" + file,
                "--socket=" + socket(),
                "--state-dir=" + folder.resolve("state"))
            .redirectError(folder.resolve("log").toFile())
            .start();
    for (client = null; client == null; Thread.sleep(5)) {
      try {
        client = new Client(socket());
      } catch (ExampledException.Unavailable e) {
        assertTrue(process.isAlive(), Files.readString(folder.resolve("log")));
      }
    }
  }

  void kill() throws InterruptedException {
    client.close();
    process.destroyForcibly().waitFor();
  }

  void restart(String config) throws Exception {
    kill();
    start(config);
  }

  Outcome ctl(Object... arguments) throws Exception {
    Stream<Object> program = Stream.of(PROGRAMS.resolve("examplectl"), "--socket", socket());
    return run(Stream.concat(program, Stream.of(arguments)).toArray());
  }

  Outcome run(Object... words) throws IOException, InterruptedException {
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder = command(words).redirectOutput(out.toFile());
    int status = builder.redirectError(err.toFile()).start().waitFor();
    return new Outcome(status, Files.readString(out), Files.readString(err));
  }

  /** Appends to the collection "c" a record for each number from begin up to end. */
  void fill(long begin, long end) {
    client.append("c", range(begin, end).stream().map(Daemon::numbered).toList());
  }

  /** Returns a record with the features n and label, and its number as the token. */
  static TrainingExampleRecord numbered(long n) {
    return new TrainingExampleRecord.Builder()
        .setTrainingExample(
            new ExampleBuilder().putLongs("n", n).putLongs("label", n % 10 == 0 ? 1 : 0).build())
        .setResumptionToken(bytes(Long.toString(n)))
        .build();
  }

  static List<Long> numbers(Iterable<TrainingExampleRecord> records) {
    List<Long> numbers = new ArrayList<>();
    records.forEach(it -> numbers.add(new ExampleReader(it.getTrainingExample()).getLongs("n")[0]));
    return numbers;
  }

  static List<Long> range(long begin, long end) {
    return LongStream.range(begin, end).boxed().toList();
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private ProcessBuilder command(Object... words) {
    ProcessBuilder builder = new ProcessBuilder(Stream.of(words).map(String::valueOf).toList());
    builder.environment().put("EXAMPLED_SOCKET", socket().toString());
    builder.environment().put("XDG_CONFIG_HOME", folder.toString());
    return builder;
  }
}
