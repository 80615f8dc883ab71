package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.AppendCounts;
import exampled.wire.Appended;
import exampled.wire.Source;
import java.util.UUID;

/** A source as of its last acknowledged batch. Its numbers make it safe to send a batch again. */
final class SourceState {
  private final Source.Builder source;
  private AppendCounts totals;

  SourceState(Source.Builder source, AppendCounts totals) {
    this.source = source;
    this.totals = totals;
  }

  static SourceState anonymous() {
    ByteString name = ByteString.copyFromUtf8(UUID.randomUUID().toString());
    return new SourceState(
        Source.newBuilder().setName(name).setAnonymous(true), AppendCounts.getDefaultInstance());
  }

  boolean isAnonymous() {
    return source.getAnonymous();
  }

  /** Returns the sequence number of the last acknowledged batch. */
  long sequence() {
    return source.getSequence();
  }

  /**
   * Returns the Source of a batch that comes {@code ahead} after the last acknowledged one.
   */
  Source.Builder next(int ahead) {
    return source.clone().setSequence(sequence() + ahead);
  }

  /**
   * Moves on by one batch, and returns that batch's counts. They are taken from the source's
   * totals, because the reply to a repeated batch has no counts of its own.
   */
  AppendCounts acknowledge(Appended appended) {
    AppendCounts added = sum(appended.getSourceCounts(), -1, totals);
    totals = appended.getSourceCounts();
    source.setSequence(sequence() + 1);
    return added;
  }

  /**
   * Returns {@code first + factor * second}.
   */
  static AppendCounts sum(AppendCounts first, int factor, AppendCounts second) {
    return AppendCounts.newBuilder()
        .setStored(first.getStored() + factor * second.getStored())
        .setDuplicates(first.getDuplicates() + factor * second.getDuplicates())
        .setSkipped(first.getSkipped() + factor * second.getSkipped())
        .setRemoved(first.getRemoved() + factor * second.getRemoved())
        .build();
  }
}
