import exampled.Client;
import exampled.ExampleBuilder;
import exampled.RecordReader;
import exampled.RecordWriter;
import exampled.Selection;
import exampled.TrainingExampleRecord;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Random;
import java.util.function.LongSupplier;

/**
 * Measures the Java client with records of 1 KB, as bench_load does the C++ one. Each load runs
 * twice, so that the second finds its code compiled. Usage: java JavaLoads.java SOCKET RECORDS
 */
public final class JavaLoads {
  private static final int DISTINCT = 256;
  private static final int CACHE_LINE_BYTES = 64;
  private static volatile int sink;

  private JavaLoads() {}

  /** Prints the rates as a JSON object. */
  public static void main(String[] args) {
    int records = Integer.parseInt(args[1]);
    try (Client client = new Client(Path.of(args[0]))) {
      System.out.printf(
          Locale.ROOT,
          "{\"first append\": %f, \"append\": %f, \"first stream\": %f, \"stream\": %f}%n",
          rate(() -> append(client, "first", records)),
          rate(() -> append(client, "c", records)),
          rate(() -> stream(client, "first")),
          rate(() -> stream(client, "c")));
    }
  }

  private static double rate(LongSupplier load) {
    long start = System.nanoTime();
    return load.getAsLong() * 1e9 / (System.nanoTime() - start);
  }

  private static long append(Client client, String collection, int records) {
    byte[][] examples = new byte[DISTINCT][];
    for (int i = 0; i < DISTINCT; i++) {
      byte[] noise = new byte[930];
      new Random(i).nextBytes(noise);
      ExampleBuilder example = new ExampleBuilder().putLongs("id", 1000 + i);
      example.putLongs("label", i % 10).putFloats("weight", 0.5f).putBytes("data", noise);
      examples[i] = example.build();
    }
    try (RecordWriter writer = client.writer(collection)) {
      for (int i = 0; i < records; i++) {
        writer.append(
            new TrainingExampleRecord.Builder().setTrainingExample(examples[i % DISTINCT]).build());
      }
      writer.flush();
      return writer.counts().getStored();
    }
  }

  private static long stream(Client client, String collection) {
    long records = 0;
    int sum = 0;
    try (RecordReader reader = client.read(collection, Selection.all())) {
      for (TrainingExampleRecord each : reader) {
        ByteBuffer example = each.getTrainingExampleBuffer();
        for (int i = example.position(); i < example.limit(); i += CACHE_LINE_BYTES) {
          sum += example.get(i);
        }
        records++;
      }
    }
    sink = sum;
    return records;
  }
}
