package exampled;

import static exampled.Daemon.numbers;
import static exampled.Daemon.range;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import exampled.Daemon.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real JVMs, in the daemon's real sandbox and by hand. */
@Timeout(120)
class WorkerTest {
  private static final List<String> CLASS_PATH =
      Stream.of(Client.class, SampleWorker.class, ByteString.class)
          .map(type -> type.getProtectionDomain().getCodeSource().getLocation().getPath())
          .toList();

  @RegisterExtension final Daemon daemon = new Daemon();

  private static Stream<String> command(String... arguments) {
    String path = String.join(":", CLASS_PATH);
    return Stream.concat(
        Stream.of("/usr/bin/java", "-cp", path, "exampled.SampleWorker"), Stream.of(arguments));
  }

  private static String toml(Stream<String> words) {
    return words.collect(joining("', '", "['", "']"));
  }

  private Outcome inSandbox(String settings, String... arguments) throws Exception {
    Path input = Files.createDirectories(daemon.folder.resolve("input"));
    Stream<String> readable = Stream.concat(CLASS_PATH.stream(), Stream.of(input.toString()));
    daemon.restart(
        "[workers.w]\ncollection = 'c'\ncommand = %s\nread_only = %s\n%s"
            .formatted(toml(command(arguments)), toml(readable), settings));
    return daemon.ctl("worker", "run", "w");
  }

  private Outcome byHand(String... arguments) throws Exception {
    return daemon.run(command(arguments).toArray());
  }

  private List<Long> stored() {
    return numbers(daemon.client.read("c", Selection.all()));
  }

  private static void assertFailure(Outcome outcome, String text) {
    assertTrue(outcome.status() != 0 && outcome.err().contains(text), outcome.toString());
  }

  @Test
  void workerAnswersFromAnotherThreadAndResumes() throws Exception {
    assertEquals("", inSandbox("", "android").err());
    daemon.client.read("c", Selection.all(), new ReadOptions().refresh()).close();
    assertEquals(range(1, 5), stored());
  }

  @Test
  void streamIsStoredWhole() throws Exception {
    assertEquals("", inSandbox("", "many").err());
    assertEquals(range(0, 100_000), stored());
  }

  @Test
  void theSandboxAllowsOnlyTheWorkersFiles() throws Exception {
    Path secret = Files.writeString(daemon.folder.resolve("secret"), "1");
    assertFailure(inSandbox("", "file", secret.toString()), "AccessDeniedException");
    Path allowed = Files.writeString(daemon.folder.resolve("input/number"), "2");
    assertEquals("", inSandbox("", "file", allowed.toString()).err());
    assertEquals(List.of(0L, 2L), stored());
  }

  @Test
  void failuresReachTheUserAndKeepWhatWasSent() throws Exception {
    assertFailure(inSandbox("timeout = '8s'", "hang"), "timeout");
    assertEquals(List.of(0L), stored());
    Outcome coded = inSandbox("", "code");
    assertFailure(coded, "42");
    assertFailure(coded, "no consent");
    assertFailure(inSandbox("", "thread"), "NumberFormatException");
  }

  @Test
  void lackOfMemoryNamesTheSetting() throws Exception {
    assertFailure(inSandbox("", "hog"), "raise its max_memory");
    for (String limit : List.of("200MiB", "400MiB", "700MiB", "1GiB")) {
      assertFailure(inSandbox("max_memory = '" + limit + "'", "android"), "raise its max_memory");
    }
  }

  @Test
  void byHandItPrintsWhatTheDaemonWouldStore() throws Exception {
    assertEquals("", inSandbox("", "odd").err());
    assertEquals(new Outcome(0, daemon.ctl("read", "c").out(), ""), byHand("odd"));
    assertTrue(byHand("android", "--after", "7").out().startsWith("{\"token\":\"8\""));
    assertTrue(byHand("android", "--after-b64=OQ==").out().startsWith("{\"token\":\"10\""));
    assertEquals(2, byHand("untokened", "--replace").out().lines().count());
  }

  @Test
  void byHandItMakesTheDaemonsChecks() throws Exception {
    assertFailure(byHand("untokened"), "end with a token");
    assertFailure(byHand("code"), "error code 42");
    assertFailure(byHand("android", "--erased-at", "soon"), "--erased-at");
    Outcome clash = byHand("clash");
    assertFailure(clash, "record 1 has the token \"0\"");
    assertEquals(1, clash.out().lines().count());
  }

  @Test
  void writerThatIsOpenAtExitFlushes() throws Exception {
    assertEquals(new Outcome(0, "", ""), byHand("unclosed"));
    assertEquals(List.of(7L), stored());
  }
}
