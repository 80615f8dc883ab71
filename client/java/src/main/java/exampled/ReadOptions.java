package exampled;

import exampled.tf.ExampleParserConfiguration;
import exampled.wire.Read;
import exampled.wire.TensorOptions;

/**
 * How a read is delivered. A {@link Selection} says which records it covers.
 */
public final class ReadOptions {
  private final Read.Builder read =
      Read.newBuilder().setStateDelivery(Read.StateDelivery.STATE_IN_PARTS);
  private final TensorOptions.Builder tensors = TensorOptions.newBuilder().setTypedArrays(true);

  /** Starts with the defaults. */
  public ReadOptions() {}

  /** Sets the number of records in a batch, which is 256 by default. */
  public ReadOptions batchSize(int records) {
    if (records < 1 || records > Limits.MAX_BATCH_RECORDS) {
      throw new IllegalArgumentException("a batch has 1 to 16,384 records, not " + records);
    }
    read.setBatchRecords(records);
    return this;
  }

  /** Ends the read after this many records. */
  public ReadOptions limit(long records) {
    if (records < 0) {
      throw new IllegalArgumentException("the limit may not be negative, but is " + records);
    }
    read.setLimit(records);
    return this;
  }

  /** Runs the collection's workers before the read starts. If one fails, so does the read. */
  public ReadOptions refresh() {
    read.setRefresh(true);
    return this;
  }

  /** Makes the read fail with FailedPrecondition if fewer records than this are selected. */
  public ReadOptions minRecords(long records) {
    read.setMinRecords(Math.max(records, 0));
    return this;
  }

  /** Parses tensors with this schema, instead of the collection's. */
  public ReadOptions schema(ExampleParserConfiguration schema) {
    tensors.setSchema(schema.toByteString());
    return this;
  }

  /** In a read of tensors, skips the records that do not fit the schema, instead of failing. */
  public ReadOptions skipInvalid() {
    tensors.setSkipInvalid(true);
    return this;
  }

  /**
   * In a read of tensors, adds the tensor {@code ":token"}, which has each row's token.
   */
  public ReadOptions rowTokens() {
    tensors.setRowTokens(true);
    return this;
  }

  Read.Builder recordRequest(String collection, Selection selection) {
    return read.clone().setCollection(collection).setSelection(selection.message());
  }

  Read.Builder tensorRequest(String collection, Selection selection) {
    return recordRequest(collection, selection).setTensors(tensors.build());
  }
}
