package exampled;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.List;

/** A batch of a writer that the daemon has not acknowledged yet. */
final class PendingBatch {
  /** How many records the writer took before these. */
  final long firstIndex;

  /** When it must be sent, even if it is not full. */
  final Deadline due;

  final List<exampled.wire.TrainingExampleRecord> records = new ArrayList<>();

  /** The source's offset after each record. */
  final List<ByteString> offsets = new ArrayList<>();

  /** The source's offset after the batch. */
  ByteString offset = ByteString.EMPTY;

  /** How many bytes of the queue it takes. */
  long bytes;

  /** Whether its latest copy reached the daemon, and no error has said that it is not stored. */
  boolean unanswered;

  /** Whether an earlier copy went unanswered. */
  boolean maybeStored;

  PendingBatch(long firstIndex, Deadline due) {
    this.firstIndex = firstIndex;
    this.due = due;
  }

  /** Keeps only this many records, which must be at least one. */
  void truncate(int count) {
    records.subList(count, records.size()).clear();
    offset = offsets.get(count - 1);
  }
}
