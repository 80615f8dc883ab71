package exampled;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The records with which a worker answers. It is immutable, and compares by content. */
public final class TrainingExamplesOutput {
  private final List<TrainingExampleRecord> records;

  private TrainingExamplesOutput(List<TrainingExampleRecord> records) {
    this.records = List.copyOf(records);
  }

  /** Returns the records, in the order in which they will be stored. */
  public List<TrainingExampleRecord> getTrainingExampleRecords() {
    return records;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TrainingExamplesOutput that && records.equals(that.records);
  }

  @Override
  public int hashCode() {
    return records.hashCode();
  }

  /**
   * A builder of one output. Any use after {@link #build} throws IllegalStateException.
   */
  public static final class Builder {
    private List<TrainingExampleRecord> records = new ArrayList<>();

    /** Starts an output that has no records. */
    public Builder() {}

    /** Adds a record after the others. */
    public Builder addTrainingExampleRecord(TrainingExampleRecord value) {
      unbuilt().add(Objects.requireNonNull(value));
      return this;
    }

    /** Replaces the records with those of this list. */
    public Builder setTrainingExampleRecords(List<TrainingExampleRecord> value) {
      unbuilt().clear();
      records.addAll(value);
      return this;
    }

    /** Returns the output, and uses this builder up. */
    public TrainingExamplesOutput build() {
      TrainingExamplesOutput built = new TrainingExamplesOutput(unbuilt());
      records = null;
      return built;
    }

    private List<TrainingExampleRecord> unbuilt() {
      if (records == null) {
        throw new IllegalStateException(
            "this builder has been used; make a new one for each output");
      }
      return records;
    }
  }
}
