import static java.nio.charset.StandardCharsets.UTF_8;

import exampled.BaseReader;
import exampled.Client;
import exampled.ClientOptions;
import exampled.ExampleBuilder;
import exampled.ExampleReader;
import exampled.ExampledException;
import exampled.ReadOptions;
import exampled.RecordReader;
import exampled.RecordWriter;
import exampled.SchemaBuilder;
import exampled.Selection;
import exampled.TensorReader;
import exampled.TrainingExampleRecord;
import exampled.WriterOptions;
import exampled.tf.DataType;
import exampled.wire.AppendCounts;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The conformance driver of the Java client. ../README.md has its commands. */
public final class Driver {
  private final Map<String, RecordWriter> writers = new HashMap<>();
  private final Map<String, List<Long>> refusals = new HashMap<>();
  private final Map<String, BaseReader<?>> readers = new HashMap<>();
  private final AtomicBoolean noticed = new AtomicBoolean();
  private Client client;
  // These describe the present command.
  private final List<String> words = new ArrayList<>();
  private final Map<String, String> options = new HashMap<>();
  private final StringBuilder result = new StringBuilder();

  private Driver() {}

  /** Answers commands until the end of the input. */
  public static void main(String[] args) {
    Driver driver = new Driver();
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(line -> System.out.println(driver.answer(line)));
  }

  private String answer(String line) {
    words.clear();
    options.clear();
    result.setLength(0);
    for (String word : line.split(" ")) {
      String[] parts = word.split("=", 2);
      if (parts.length == 2) {
        options.put(parts[0], parts[1]);
      } else {
        words.add(word);
      }
    }
    try {
      run(words.remove(0), words.isEmpty() ? null : words.remove(0));
      return "ok" + result;
    } catch (ExampledException | IllegalArgumentException e) {
      System.err.println(e);
      return "error " + (e instanceof ExampledException known ? known.code() : 3) + result;
    }
  }

  private void run(String verb, String name) {
    switch (verb) {
      case "connect" -> connect(name);
      case "append" -> {
        AppendCounts counts = client.append(name, words.stream().map(this::recordOf).toList());
        say(counts.getStored(), counts.getDuplicates());
      }
      case "writer" -> openWriter(name);
      case "write" -> words.forEach(it -> writers.get(name).append(recordOf(it), bytes(it)));
      case "flush" -> {
        writers.get(name).flush();
        AppendCounts counts = writers.get(name).counts();
        say(counts.getStored(), counts.getDuplicates(), counts.getSkipped());
      }
      case "refusals" -> say(refusals.get(name).toArray());
      case "read" -> openReader(name);
      case "take" -> take(readers.get(name));
      case "token" -> say(new String(readers.get(name).token(), UTF_8));
      case "missed" -> say(readers.get(name).missed());
      case "commit" ->
          readers.get(name).commit(options.containsKey("state") ? pattern(number("state")) : null);
      case "state" -> sayState(readers.get(name).cursorState());
      case "count" -> say(client.count(name, Selection.all()));
      case "get" -> sayValues(client.get(name, tokens()));
      case "erase" -> say(client.erase(name, tokens()));
      case "delete" -> say(client.delete(name));
      case "notices" -> say(noticed.getAndSet(false) ? "some" : "none");
      default -> throw new UnsupportedOperationException(verb);
    }
  }

  private void connect(String socket) {
    for (RecordWriter writer : writers.values()) {
      try {
        writer.close();
      } catch (ExampledException expected) {
        // The last scenario has stopped this writer on purpose.
      }
    }
    readers.values().forEach(BaseReader::close);
    if (client != null) {
      client.close();
    }
    writers.clear();
    readers.clear();
    noticed.set(false);
    Duration retryFor = Duration.ofMillis((long) (Double.parseDouble(words.get(0)) * 1000));
    ClientOptions settings = new ClientOptions().socket(Path.of(socket)).retryFor(retryFor);
    client = new Client(settings.onNotice(text -> noticed.set(true)));
  }

  private void openWriter(String name) {
    List<Long> refused = new ArrayList<>();
    refusals.put(name, refused);
    WriterOptions settings = new WriterOptions().onRefusal(each -> refused.add(each.index()));
    if (options.containsKey("source")) {
      settings.source(options.get("source"));
    }
    if (options.containsKey("skip")) {
      settings.skipInvalid();
    }
    writers.put(name, client.writer(words.get(0), settings));
    say(new String(writers.get(name).startPosition(), UTF_8));
  }

  private void openReader(String name) {
    Selection selection = Selection.all();
    ReadOptions settings = new ReadOptions();
    for (String key : options.keySet()) {
      String value = options.get(key);
      switch (key) {
        case "after" -> selection = selection.after(bytes(value));
        case "cursor" -> selection = selection.cursor(value);
        case "shuffle" -> selection = selection.shuffle(number(key));
        case "epochs" -> selection = selection.epochs(number(key));
        case "where" -> selection = selection.where(value);
        case "follow" -> selection = selection.follow();
        case "window" -> selection = selection.window(number(key), number(key));
        case "shard" -> {
          String[] parts = value.split("/");
          selection = selection.shard(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
        }
        case "batch" -> settings.batchSize(number(key));
        case "limit" -> settings.limit(number(key));
        case "tensors" ->
            settings.schema(new SchemaBuilder().fixedLen("n", DataType.DT_INT64).build());
        default -> throw new UnsupportedOperationException(key);
      }
    }
    readers.put(
        name,
        options.containsKey("tensors")
            ? client.readTensors(words.get(0), selection, settings)
            : client.read(words.get(0), selection, settings));
  }

  private void take(BaseReader<?> reader) {
    if (reader instanceof TensorReader tensors) {
      take(tensors, batch -> sayLongs(batch.get("n").longs()));
    } else {
      // Without windows in the selection, each of these has one record.
      take(((RecordReader) reader).windows(), this::sayValues);
    }
  }

  private <T> void take(Iterable<T> items, Consumer<T> report) {
    long count = words.isEmpty() ? Long.MAX_VALUE : Long.parseLong(words.get(0));
    for (Iterator<T> rest = items.iterator(); count-- > 0 && rest.hasNext(); ) {
      report.accept(rest.next());
    }
  }

  private TrainingExampleRecord recordOf(String word) {
    TrainingExampleRecord.Builder builder = new TrainingExampleRecord.Builder();
    if (word.equals("bad")) {
      return builder.setTrainingExample((byte) 0xff).build();
    }
    String[] parts = word.split(":");
    ExampleBuilder example = new ExampleBuilder().putLongs("n", Long.parseLong(parts[0]));
    return builder
        .setTrainingExample(example.putBytes("pad", new byte[number("pad")]).build())
        .setResumptionToken(parts.length == 2 ? bytes(parts[1]) : null)
        .build();
  }

  private void say(Object... values) {
    for (Object value : values) {
      result.append(' ').append(value);
    }
  }

  private void sayLongs(LongBuffer values) {
    while (values.hasRemaining()) {
      say(values.get());
    }
  }

  private void sayValues(List<TrainingExampleRecord> records) {
    records.forEach(each -> say(new ExampleReader(each.getTrainingExample()).getLongs("n")[0]));
  }

  private void sayState(byte[] state) {
    if (state == null) {
      say("none");
    } else {
      say(Arrays.equals(state, pattern(state.length)) ? state.length : "wrong");
    }
  }

  private int number(String option) {
    return Integer.parseInt(options.getOrDefault(option, "0"));
  }

  private List<byte[]> tokens() {
    return words.stream().map(Driver::bytes).toList();
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static byte[] pattern(int size) {
    byte[] state = new byte[size];
    for (int i = 0; i < size; i++) {
      state[i] = (byte) (i % 251);
    }
    return state;
  }
}
