package exampled;

import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.List;

/** The daemon's request to a worker: which examples it wants, and where to resume. */
public final class TrainingExamplesInput {
  private final exampled.wire.TrainingExamplesInput message;
  private final List<String> arguments;

  /** Makes an input for a test. The token and the collection may be null. */
  public TrainingExamplesInput(
      String populationName, String taskName, byte[] resumptionToken, String collectionName) {
    exampled.wire.TrainingExamplesInput.Builder input =
        exampled.wire.TrainingExamplesInput.newBuilder()
            .setPopulationName(populationName)
            .setTaskName(taskName)
            .setCollectionName(collectionName == null ? "" : collectionName);
    if (resumptionToken != null) {
      input.setResumptionToken(ByteString.copyFrom(resumptionToken));
    }
    message = input.build();
    arguments = List.of();
  }

  TrainingExamplesInput(exampled.wire.TrainingExamplesInput message, List<String> arguments) {
    this.message = message;
    this.arguments = List.copyOf(arguments);
  }

  /**
   * Returns the {@code population} in the worker's configuration.
   */
  public String getPopulationName() {
    return message.getPopulationName();
  }

  /**
   * Returns the {@code task} in the worker's configuration.
   */
  public String getTaskName() {
    return message.getTaskName();
  }

  /** Returns the collection that the records go to, or null if a run by hand names none. */
  public String getCollectionName() {
    return message.getCollectionName().isEmpty() ? null : message.getCollectionName();
  }

  /** Returns the worker's last token, or null in the first run. Go on right after it. */
  public byte[] getResumptionToken() {
    return message.hasResumptionToken() ? message.getResumptionToken().toByteArray() : null;
  }

  /**
   * Returns when the collection was last wholly erased or deleted, or null if it never was. Make no
   * examples of older data.
   */
  public Instant getErasedAt() {
    return message.hasErasedUnixMs() ? Instant.ofEpochMilli(message.getErasedUnixMs()) : null;
  }

  /** Returns the command-line arguments that are the worker's own. */
  public List<String> getArguments() {
    return arguments;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TrainingExamplesInput that
        && message.equals(that.message)
        && arguments.equals(that.arguments);
  }

  @Override
  public int hashCode() {
    return message.hashCode();
  }
}
