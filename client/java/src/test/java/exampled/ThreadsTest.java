package exampled;

import static exampled.Daemon.numbered;
import static exampled.Daemon.numbers;
import static exampled.Daemon.range;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Interruption, closing from another thread, and writers under stress. */
@Timeout(60)
class ThreadsTest {
  private static final Selection ALL = Selection.all();

  @RegisterExtension final Daemon daemon = new Daemon();

  private Client patientClient() {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    return new Client(new ClientOptions().socket(daemon.socket()).retryFor(forever));
  }

  /** Runs a call that blocks, and checks that an interrupt ends it and stays set. */
  private static void interrupt(Runnable call) throws Exception {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              assertThrows(ExampledException.Cancelled.class, call::run);
              return Thread.currentThread().isInterrupted();
            });
    Thread thread = new Thread(task);
    thread.start();
    awaitBlocked(thread);
    thread.interrupt();
    assertTrue(task.get());
  }

  private static void awaitBlocked(Thread thread) {
    while (thread.getState() == Thread.State.RUNNABLE
        && !List.of(thread.getStackTrace()).toString().contains("doSelect")) {
      Thread.yield();
    }
  }

  @Test
  void anInterruptedReaderGoesOnWhereItWas() throws Exception {
    daemon.fill(0, 2);
    try (RecordReader reader = daemon.client.read("c", ALL.follow(), new ReadOptions().limit(4))) {
      assertEquals(range(0, 2), numbers(reader.batches().iterator().next()));
      interrupt(() -> reader.iterator().hasNext());
      daemon.fill(2, 9);
      assertEquals(range(2, 4), numbers(reader));
    }
  }

  @Test
  void closingWakesTheThreadThatWaits() throws Exception {
    daemon.fill(0, 1);
    RecordReader reader = daemon.client.read("c", ALL.follow());
    FutureTask<List<Long>> task = new FutureTask<>(() -> numbers(reader));
    Thread thread = new Thread(task);
    thread.start();
    awaitBlocked(thread);
    reader.close();
    assertInstanceOf(
        ExampledException.Cancelled.class,
        assertThrows(ExecutionException.class, task::get).getCause());
  }

  @Test
  void interruptsEndEndlessRetriesAndLoseNothing() throws Exception {
    try (Client client = patientClient();
        RecordWriter writer = client.writer("c", new WriterOptions().maxQueuedBytes(1))) {
      daemon.kill();
      interrupt(() -> client.count("c", ALL));
      writer.append(numbered(0));
      assertFalse(writer.tryAppend(numbered(-1)));
      interrupt(() -> writer.append(numbered(-2)));
      interrupt(writer::flush);
      daemon.start("");
      writer.append(numbered(1));
      writer.flush();
      assertEquals(range(0, 2), numbers(client.read("c", ALL)));
    }
  }

  @Test
  void threadsShareOneWriterThroughRestarts() throws Exception {
    try (Client client = patientClient();
        RecordWriter writer = client.writer("c", new WriterOptions().maxQueuedBytes(20_000))) {
      CompletableFuture<Void> appending =
          CompletableFuture.runAsync(
              () -> range(0, 30_000).parallelStream().forEach(n -> writer.append(numbered(n))));
      for (int i = 0; i < 4; i++) {
        daemon.restart("");
      }
      appending.get();
      writer.flush();
      assertEquals(30_000, writer.counts().getStored());
      assertEquals(range(0, 30_000), numbers(client.read("c", ALL)).stream().sorted().toList());
    }
  }

  @Test
  void fullDiskStopsTheWriterWithItsQueueIntact() throws Exception {
    daemon.restart("min_free_disk = '1000000GiB'");
    RecordWriter writer = daemon.client.writer("c");
    writer.append(numbered(0));
    assertThrows(ExampledException.ResourceExhausted.class, writer::flush);
    assertThrows(ExampledException.ResourceExhausted.class, () -> writer.append(numbered(-1)));
    daemon.restart("");
    writer.close();
    assertEquals(List.of(0L), numbers(daemon.client.read("c", ALL)));
    assertThrows(IllegalStateException.class, () -> writer.append(numbered(1)));
  }

  @Test
  void callbacksThatThrowOrCallTheClientBreakNothing() {
    Client client = daemon.client;
    WriterOptions options = new WriterOptions().onRefusal(refusal -> client.count("c", ALL));
    RecordWriter writer = client.writer("c", options.maxDelay(Duration.ofHours(1)));
    writer.append(numbered(0));
    writer.append(new TrainingExampleRecord.Builder().setTrainingExample((byte) -1).build());
    assertThrows(ExampledException.InvalidArgument.class, writer::close);
    assertEquals(1, client.count("c", ALL));
  }

  @Test
  void writerThatIsInterruptedWhileClosingFinishesInTheBackground() throws Exception {
    RecordWriter writer = daemon.client.writer("c");
    daemon.kill();
    writer.append(numbered(0));
    interrupt(writer::close);
    daemon.start("");
    writer.flush();
    assertEquals(1, daemon.client.count("c", ALL));
  }

  @Test
  void closingFreesEveryDescriptor() {
    daemon.fill(0, 1);
    File descriptors = new File("/proc/self/fd");
    int before = descriptors.list().length;
    for (int i = 0; i < 100; i++) {
      try (Client client = new Client(daemon.socket());
          RecordReader reader = client.read("c", ALL.cursor("k"))) {
        reader.commit();
        assertThrows(ExampledException.NotFound.class, () -> client.read("missing", ALL));
      }
    }
    assertTrue(descriptors.list().length < before + 20);
  }
}
