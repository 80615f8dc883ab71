package exampled;

import static exampled.Daemon.bytes;
import static exampled.Daemon.numbered;
import static exampled.Daemon.numbers;
import static exampled.Daemon.range;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import exampled.tf.DataType;
import exampled.tf.Event;
import exampled.tf.ExampleParserConfiguration;
import exampled.tf.SavedConcreteFunction;
import exampled.tf.VarLenFeatureProto;
import exampled.wire.CardinalityOptions;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is particular to this client. tests/conformance has what all clients share. */
@Timeout(60)
class ClientTest {
  private static final Selection ALL = Selection.all();

  @RegisterExtension final Daemon daemon = new Daemon();

  private List<Long> read(Selection selection) {
    try (RecordReader reader = daemon.client.read("c", selection)) {
      return numbers(reader);
    }
  }

  @Test
  void recordsComeBackEqualAndAnyTokenResumes() {
    daemon.fill(0, 600);
    try (RecordReader reader = daemon.client.read("c", ALL)) {
      assertEquals(600, reader.cardinality().getAsLong());
      assertEquals(numbered(0), reader.iterator().next());
      assertTrue(reader.iterator().hasNext());
      assertArrayEquals(bytes("0"), reader.token());
      assertEquals(range(1, 256), numbers(reader.batches().iterator().next()));
      assertFalse(reader.finished());
      assertEquals(range(256, 600), numbers(reader));
      assertTrue(reader.finished());
    }
    assertEquals(range(598, 600), read(ALL.after(bytes("597"))));
    assertEquals(600, read(ALL.after(null)).size());
  }

  @Test
  void everySelectionAgreesWithTheCommandLine() throws Exception {
    daemon.fill(0, 40);
    List<List<Object>> cases =
        List.of(
            List.of(ALL.shuffle(7).epochs(2), "--shuffle=7", "--epochs=2"),
            List.of(ALL.where("n >= 30").shard(1, 3), "--where=n >= 30", "--shard=1/3"),
            List.of(ALL.balance("label").weight("1", 3), "--balance=label", "--weight=1=3"),
            List.of(ALL.after(bytes("29")).rehearse(0.5), "--after=29", "--rehearse=0.5"),
            List.of(ALL.window(2, 1, "label"), "--window=2", "--stride=1", "--within=label"),
            List.of(ALL.since(Duration.ofHours(1)), "--since=1h"));
    for (List<Object> each : cases) {
      List<Object> command = new ArrayList<>(List.of("read", "c"));
      command.addAll(each.subList(1, each.size()));
      List<Long> expected =
          Pattern.compile("\"n\":\\[(\\d+)")
              .matcher(daemon.ctl(command.toArray()).out())
              .results()
              .map(match -> Long.valueOf(match.group(1)))
              .toList();
      assertFalse(expected.isEmpty(), command.toString());
      assertEquals(expected, read((Selection) each.get(0)), command.toString());
    }
    assertEquals(List.of(), read(ALL.until(Duration.ofHours(1))));
    assertEquals(List.of(), read(ALL.since(Instant.now().plusSeconds(60))));
    assertEquals(40, read(ALL.until(Instant.now().plusSeconds(60))).size());
    assertThrows(IllegalArgumentException.class, () -> ALL.epochs(0));
  }

  @Test
  void shardsOfOnePinCoverTheRangeAndKeepProducersTokens() {
    daemon.fill(0, 20);
    byte[] pin = daemon.client.pin("c", ALL.shuffle(1));
    daemon.fill(20, 30);
    List<Long> all = new ArrayList<>(read(ALL.after(pin).shard(0, 2)));
    all.addAll(read(ALL.after(pin).shard(1, 2)));
    assertEquals(range(0, 20), all.stream().sorted().toList());
    try (RecordReader reader = daemon.client.read("c", ALL.after(pin))) {
      assertArrayEquals(bytes(all.get(0).toString()), reader.iterator().next().getProducerToken());
    }
  }

  @Test
  void countsTakeTheLevelOfTensorFlow() {
    daemon.fill(0, 30);
    CardinalityOptions low = CardinalityOptions.getDefaultInstance();
    assertEquals(30, daemon.client.count("c", ALL, low));
    assertEquals(Client.UNKNOWN_CARDINALITY, daemon.client.count("c", ALL.where("n < 5"), low));
    assertEquals(5, daemon.client.count("c", ALL.where("n < 5")));
    assertEquals(Client.INFINITE_CARDINALITY, daemon.client.count("c", ALL.forever()));
  }

  @Test
  void tensorsAreViewsWithTheSchemasShapes() {
    ExampleParserConfiguration schema =
        new SchemaBuilder()
            .fixedLen("x", DataType.DT_FLOAT, 2)
            .fixedLen("name", DataType.DT_STRING)
            .array("pixels", DataType.DT_UINT8, 1, 3)
            .varLen("ids", VarLenFeatureProto.newBuilder().setDtype(DataType.DT_INT64).build())
            .build();
    daemon.client.setSchema("c", schema);
    for (int i = 0; i < 2; i++) {
      ExampleBuilder example =
          new ExampleBuilder()
              .putFloats("x", i, 0.5f)
              .putStrings("name", "ab".substring(i))
              .putBytes("pixels", new byte[] {1, 2, (byte) i})
              .putLongs("ids", i == 0 ? new long[0] : new long[] {7, 8});
      daemon.client.append(
          "c",
          List.of(new TrainingExampleRecord.Builder().setTrainingExample(example.build()).build()));
    }
    TensorBatch batch;
    try (TensorReader reader = daemon.client.readTensors("c", ALL, new ReadOptions().rowTokens())) {
      batch = reader.iterator().next();
    }
    assertEquals(FloatBuffer.wrap(new float[] {0, 0.5f, 1, 0.5f}), batch.get("x").floats());
    assertArrayEquals(new long[] {2, 1, 3}, batch.get("pixels").shape());
    assertEquals(DataType.DT_UINT8, batch.get("pixels").dtype());
    assertEquals(1, batch.get("pixels").bytes().get(5));
    assertArrayEquals(bytes("b"), batch.get("name").strings().get(1));
    assertEquals(LongBuffer.wrap(new long[] {7, 8}), batch.get("ids").longs());
    assertEquals(LongBuffer.wrap(new long[] {1, 0, 1, 1}), batch.get("ids:indices").longs());
    assertEquals(2, daemon.client.get("c", batch.get(":token").strings()).size());
    assertThrows(IllegalStateException.class, () -> batch.get("x").longs());

    ExampledException refused =
        assertThrows(ExampledException.InvalidArgument.class, () -> daemon.fill(0, 1));
    assertEquals(0, refused.refusal().get().index());
    assertEquals(4, daemon.client.getSchema("c").get().getFeatureMapCount());
    assertEquals(4, daemon.client.inferSchema("c", ALL).getFeatureMapCount());
    daemon.client.deleteSchema("c");
    assertEquals(Optional.empty(), daemon.client.getSchema("c"));
  }

  @Test
  void recordsAreCorrectedSampledAndErased() {
    daemon.fill(0, 1200);
    Client client = daemon.client;
    TrainingExampleRecord fixed =
        new TrainingExampleRecord.Builder()
            .setTrainingExample(numbered(-1).getTrainingExample())
            .setResumptionToken(bytes("1"))
            .build();
    assertEquals(1, client.replace("c", List.of(fixed)).getStored());
    assertEquals(List.of(fixed), client.get("c", List.of(bytes("1"))));
    assertEquals(1, client.erase("c", List.of(bytes("0"))));
    List<byte[]> tokens = range(0, 1200).stream().map(n -> bytes(n.toString())).toList();
    assertEquals(1199, client.getExisting("c", tokens).size());
    assertEquals(1197, client.erase("c", ALL.where("n > 2")));
    assertEquals(1, client.setPriorities("c", tokens.subList(0, 2), 1, 0));
    for (Sample sample : client.sample("c", 20, 1)) {
      assertEquals(List.of(2L), numbers(List.of(sample.drawn())));
      assertEquals(1, sample.probability());
    }
    assertEquals(2, client.eraseAll("c"));
    assertEquals(0, client.collections().get(0).getRecords());
  }

  @Test
  void cursorsAreListedCommittedAndDeleted() {
    daemon.fill(0, 5);
    try (RecordReader reader = daemon.client.read("c", ALL.cursor("k"))) {
      byte[] token = reader.iterator().next().getResumptionToken();
      daemon.client.commit("c", "k", List.of(token), bytes("state"));
    }
    assertEquals(4, daemon.client.cursors("c").get(0).getBehind());
    assertEquals(5, daemon.client.cursors("c").get(0).getStateBytes());
    daemon.client.deleteCursor("c", "k");
    assertEquals(List.of(), daemon.client.cursors("c"));
  }

  @Test
  void eventsMakeCurves() throws Exception {
    try (EventLog log = daemon.client.eventLog("run", 0)) {
      log.scalar(1, "loss", 0.5f);
      Event.Builder event = Event.newBuilder().setStep(2);
      event.getSummaryBuilder().addValueBuilder().setTag("loss").setSimpleValue(0.25f);
      log.add(event.build());
    }
    String curve = daemon.ctl("events", "show", daemon.folder.resolve("state/events/run")).out();
    assertTrue(curve.contains("0.5") && curve.contains("0.25"), curve);
  }

  @Test
  void savedFunctionsParseWithTheNumbersOfTensorFlow() throws Exception {
    byte[] boundInputs = {0x12, 2, 3, 4};
    assertEquals(List.of(3, 4), SavedConcreteFunction.parseFrom(boundInputs).getBoundInputsList());
  }
}
