package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.RecordBatch;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The records of {@link Client#read}.
 */
public final class RecordReader extends BaseReader<TrainingExampleRecord> {
  private RecordBatch batch = RecordBatch.getDefaultInstance();
  private int next;

  RecordReader(ReadStream stream) {
    super(stream);
  }

  /** Iterates over the records. In a read of windows, only a window's last record has a token. */
  @Override
  public Iterator<TrainingExampleRecord> iterator() {
    return iterate(this::fill, this::take);
  }

  /** Returns the remaining records in the batches that they arrive in. */
  public Iterable<List<TrainingExampleRecord>> batches() {
    return () -> iterate(this::fill, () -> takeUpTo(batch.getRecordsCount()));
  }

  /** Returns the remaining windows of a selection that has them. */
  public Iterable<List<TrainingExampleRecord>> windows() {
    return () -> iterate(this::fill, () -> takeUpTo(stream.windowLength()));
  }

  /** Returns the record with this index in a batch. */
  static TrainingExampleRecord recordAt(RecordBatch batch, int index) {
    boolean named = batch.getProducerTokensCount() > 0;
    return new TrainingExampleRecord(
        batch.getRecords(index), named ? batch.getProducerTokens(index) : ByteString.EMPTY);
  }

  @Override
  void accept(ReadStream.Fetched fetched) {
    batch = fetched.reply().getBatch();
    next = 0;
  }

  @Override
  boolean hasWaiting() {
    return next < batch.getRecordsCount();
  }

  private TrainingExampleRecord take() {
    TrainingExampleRecord taken = recordAt(batch, next++);
    if (!taken.message().getResumptionToken().isEmpty()) {
      deliveredUpTo(taken.message().getResumptionToken());
    }
    return taken;
  }

  private List<TrainingExampleRecord> takeUpTo(int count) {
    List<TrainingExampleRecord> records = new ArrayList<>(count);
    while (records.size() < count && hasWaiting()) {
      records.add(take());
    }
    return records;
  }
}
