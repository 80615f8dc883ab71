package exampled;

import exampled.tf.ExampleParserConfiguration;
import java.util.Iterator;

/**
 * The batches of {@link Client#readTensors}. Every batch but the last has the same size.
 */
public final class TensorReader extends BaseReader<TensorBatch> {
  private ExampleParserConfiguration schema;
  private TensorBatch waiting;

  TensorReader(ReadStream stream) {
    super(stream);
  }

  @Override
  public Iterator<TensorBatch> iterator() {
    return iterate(this::fill, this::take);
  }

  /** Returns how many records have been skipped so far, because they did not fit the schema. */
  public long skipped() {
    return stream.skipped();
  }

  @Override
  void accept(ReadStream.Fetched fetched) {
    if (fetched.reply().getTensors().getRows() > 0) {
      if (schema == null) {
        schema = Client.parseSchema(stream.opened().getSchema());
      }
      waiting = new TensorBatch(fetched.reply().getTensors(), fetched.buffer(), schema);
    }
  }

  @Override
  boolean hasWaiting() {
    return waiting != null;
  }

  private TensorBatch take() {
    TensorBatch taken = waiting;
    waiting = null;
    deliveredUpTo(stream.token());
    return taken;
  }
}
