package exampled;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A serialized {@code tf.Example}, and the token that resumes a read after it. It is immutable, and
 * two records are equal if they have the same example and the same token.
 *
 * <p>A record with a token and no example is a marker. A read can resume after it, but it is never
 * delivered.
 */
public final class TrainingExampleRecord {
  private final exampled.wire.TrainingExampleRecord message;
  private final ByteString producerToken;

  TrainingExampleRecord(exampled.wire.TrainingExampleRecord message, ByteString producerToken) {
    this.message = message;
    this.producerToken = producerToken;
  }

  /** Returns a copy of the example, or null if there is none. */
  public byte[] getTrainingExample() {
    return message.hasTrainingExample() ? message.getTrainingExample().toByteArray() : null;
  }

  /** Returns the example as a read-only view, which needs no copy, or null if there is none. */
  public ByteBuffer getTrainingExampleBuffer() {
    return message.hasTrainingExample()
        ? message.getTrainingExample().asReadOnlyByteBuffer()
        : null;
  }

  /** Returns a copy of the token, or null if there is none. */
  public byte[] getResumptionToken() {
    return message.hasResumptionToken() ? message.getResumptionToken().toByteArray() : null;
  }

  /**
   * Returns the token that the producer gave this record, if a read delivered it with a token from
   * the daemon instead, as a shuffled read does. Otherwise it returns null.
   */
  public byte[] getProducerToken() {
    return producerToken.isEmpty() ? null : producerToken.toByteArray();
  }

  exampled.wire.TrainingExampleRecord message() {
    return message;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof TrainingExampleRecord that && message.equals(that.message);
  }

  @Override
  public int hashCode() {
    return Objects.hash(message.getTrainingExample(), message.getResumptionToken());
  }

  /** Gives only the sizes, so that a record which gets into a log stays private. */
  @Override
  public String toString() {
    return "TrainingExampleRecord[example of "
        + message.getTrainingExample().size()
        + " bytes, token of "
        + message.getResumptionToken().size()
        + " bytes]";
  }

  /**
   * A builder of one record. Any use after {@link #build} throws IllegalStateException.
   */
  public static final class Builder {
    private exampled.wire.TrainingExampleRecord.Builder message =
        exampled.wire.TrainingExampleRecord.newBuilder();

    /** Starts a record that has neither an example nor a token. */
    public Builder() {}

    /**
     * Copies the serialized example into the record. With null, the record has none.
     *
     * @throws IllegalArgumentException if it is over {@link Limits#MAX_EXAMPLE_BYTES}
     */
    public Builder setTrainingExample(byte... value) {
      if (value == null) {
        unbuilt().clearTrainingExample();
      } else {
        unbuilt().setTrainingExample(copy("the example", value, Limits.MAX_EXAMPLE_BYTES));
      }
      return this;
    }

    /**
     * Copies the token into the record. With null, the record has none.
     *
     * @throws IllegalArgumentException if it is over {@link Limits#MAX_TOKEN_BYTES}
     */
    public Builder setResumptionToken(byte... value) {
      if (value == null) {
        unbuilt().clearResumptionToken();
      } else {
        unbuilt().setResumptionToken(copy("the token", value, Limits.MAX_TOKEN_BYTES));
      }
      return this;
    }

    /** Returns the record, and uses this builder up. */
    public TrainingExampleRecord build() {
      TrainingExampleRecord built = new TrainingExampleRecord(unbuilt().build(), ByteString.EMPTY);
      message = null;
      return built;
    }

    private exampled.wire.TrainingExampleRecord.Builder unbuilt() {
      if (message == null) {
        throw new IllegalStateException(
            "this builder has been used; make a new one for each record");
      }
      return message;
    }

    private static ByteString copy(String what, byte[] value, int limit) {
      Limits.checkSize(what, value.length, limit);
      return ByteString.copyFrom(value);
    }
  }
}
