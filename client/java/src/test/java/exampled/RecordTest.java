package exampled;

import static exampled.Daemon.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.NoSuchElementException;
import org.junit.jupiter.api.Test;

class RecordTest {
  private static TrainingExampleRecord.Builder builder() {
    return new TrainingExampleRecord.Builder();
  }

  @Test
  void absentFieldsAreNullAndEmptyOnesAreNot() {
    assertNull(builder().build().getTrainingExample());
    assertNull(builder().build().getResumptionToken());
    assertNull(builder().setResumptionToken((byte[]) null).build().getResumptionToken());
    assertArrayEquals(new byte[0], builder().setTrainingExample().build().getTrainingExample());
    assertNotEquals(builder().build(), builder().setTrainingExample().build());
  }

  @Test
  void recordsCompareByContentAndShareNoArray() {
    byte[] example = {1, 2};
    TrainingExampleRecord first = builder().setTrainingExample(example).build();
    example[0] = 9;
    first.getTrainingExample()[1] = 9;
    TrainingExampleRecord second = builder().setTrainingExample((byte) 1, (byte) 2).build();
    assertEquals(first, second);
    assertEquals(first.hashCode(), second.hashCode());
    assertNotEquals(first, builder().setResumptionToken((byte) 1, (byte) 2).build());
    assertFalse(builder().setTrainingExample(bytes("secret")).build().toString().contains("secr"));
  }

  @Test
  void buildersAreUsedOnce() {
    TrainingExampleRecord.Builder used = builder();
    used.build();
    assertThrows(IllegalStateException.class, used::build);
    assertThrows(IllegalStateException.class, () -> used.setTrainingExample((byte) 1));
    assertThrows(IllegalStateException.class, () -> used.setResumptionToken((byte[]) null));
    TrainingExamplesOutput.Builder output = new TrainingExamplesOutput.Builder();
    output.build();
    assertThrows(IllegalStateException.class, output::build);
    assertThrows(IllegalStateException.class, () -> output.setTrainingExampleRecords(List.of()));
  }

  @Test
  void theLimitsAreExact() {
    builder().setTrainingExample(new byte[51_200]).setResumptionToken(new byte[4096]).build();
    byte[] tooLarge = new byte[51_201];
    assertEquals(
        "the example is 51,201 bytes; the limit is 51,200",
        assertThrows(IllegalArgumentException.class, () -> builder().setTrainingExample(tooLarge))
            .getMessage());
    assertThrows(
        IllegalArgumentException.class, () -> builder().setResumptionToken(new byte[4097]));
  }

  @Test
  void examplesKeepTheirValuesWhateverTheOrderOfKeys() {
    byte[] example =
        new ExampleBuilder()
            .putStrings("s", "größe")
            .putLongs("i", Long.MIN_VALUE, -1)
            .putFloats("f", 0.1f, Float.NaN)
            .build();
    ExampleReader reader = new ExampleReader(example);
    assertEquals(List.of("größe"), reader.getStrings("s"));
    assertArrayEquals(new long[] {Long.MIN_VALUE, -1}, reader.getLongs("i"));
    assertArrayEquals(new float[] {0.1f, Float.NaN}, reader.getFloats("f"));
    assertThrows(IllegalArgumentException.class, () -> reader.getFloats("i"));
    assertThrows(NoSuchElementException.class, () -> reader.getLongs("missing"));
    assertThrows(IllegalArgumentException.class, () -> new ExampleReader(new byte[] {-1}));
    assertArrayEquals(
        new ExampleBuilder().putLongs("a", 1).putLongs("b", 2).build(),
        new ExampleBuilder().putLongs("b", 2).putLongs("a", 1).build());
  }
}
