package exampled;

import com.google.protobuf.ByteString;
import exampled.wire.Moment;
import exampled.wire.Shard;
import exampled.wire.Window;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * The records of a read, and their order. It is immutable, so each method returns a new selection.
 *
 * <pre>{@code
 * Selection.all().cursor("trainer").shuffle(7).epochs(3).where("label in (1, 3)")
 * }</pre>
 */
public final class Selection {
  private static final Selection ALL = new Selection(exampled.wire.Selection.getDefaultInstance());

  private final exampled.wire.Selection message;

  private Selection(exampled.wire.Selection message) {
    this.message = message;
  }

  /** Selects every record that is stored now, in order of arrival. */
  public static Selection all() {
    return ALL;
  }

  /**
   * Resumes right after this token, or at the start if it is null. A token holds its read's order,
   * but not the filter.
   */
  public Selection after(byte[] token) {
    return with(it -> it.setAfter(token == null ? ByteString.EMPTY : ByteString.copyFrom(token)));
  }

  /** Starts where this cursor was last committed, and fences out its shard's earlier reader. */
  public Selection cursor(String name) {
    return with(it -> it.setCursor(name));
  }

  /** Waits for more records instead of ending. */
  public Selection follow() {
    return with(it -> it.setFollow(true));
  }

  /** Selects only the records that arrived at or after this time. */
  public Selection since(Instant time) {
    return with(it -> it.setSince(moment(time)));
  }

  /** Selects only the records that are at most this old. */
  public Selection since(Duration age) {
    return with(it -> it.setSince(Moment.newBuilder().setAgeMs(age.toMillis())));
  }

  /** Selects only the records that arrived before this time. */
  public Selection until(Instant time) {
    return with(it -> it.setUntil(moment(time)));
  }

  /** Selects only the records that are older than this. */
  public Selection until(Duration age) {
    return with(it -> it.setUntil(Moment.newBuilder().setAgeMs(age.toMillis())));
  }

  /** Shuffles the whole range with this seed. The permutation is different in each epoch. */
  public Selection shuffle(long seed) {
    return with(it -> it.setShuffle(seed));
  }

  /** Makes this many passes over the range. */
  public Selection epochs(int count) {
    return with(it -> it.setEpochs(positive("the number of epochs", count)));
  }

  /** Repeats the range without end. */
  public Selection forever() {
    return with(it -> it.setEpochs(0));
  }

  /** After an end token, reads everything again, instead of only what is new. */
  public Selection replay() {
    return with(it -> it.setReplay(true));
  }

  /**
   * Reads one of {@code count} disjoint parts, which are numbered from 0.
   */
  public Selection shard(int index, int count) {
    return with(it -> it.setShard(Shard.newBuilder().setIndex(index).setCount(count)));
  }

  /**
   * Applies a filter such as {@code label in (1, 3) and bucket(user, 100) < 90}.
   */
  public Selection where(String filter) {
    return with(it -> it.setWhere(filter));
  }

  /** Takes each value of this feature in turn, however many records it has. */
  public Selection balance(String feature) {
    if (feature.isEmpty()) {
      throw new IllegalArgumentException("balance needs the name of a feature");
    }
    return with(it -> it.getOrderingBuilder().setBalance(feature));
  }

  /**
   * Gives one value of the balanced feature more or fewer turns than the others, whose weight is 1.
   * Write a number in decimal.
   */
  public Selection weight(String value, double weight) {
    ByteString bytes = ByteString.copyFromUtf8(value);
    return with(
        it -> it.getOrderingBuilder().addWeightsBuilder().setValue(bytes).setWeight(weight));
  }

  /**
   * Delivers windows of consecutive records, which start {@code stride} records apart. Limits,
   * counts and batch sizes are then in windows.
   */
  public Selection window(int length, int stride) {
    return window(length, stride, "");
  }

  /**
   * Delivers windows whose records all have the same value of the feature {@code within}.
   */
  public Selection window(int length, int stride, String within) {
    Window.Builder window =
        Window.newBuilder()
            .setLength(positive("a window's length", length))
            .setStride(positive("a window's stride", stride))
            .setWithin(within);
    return with(it -> it.getOrderingBuilder().setWindow(window));
  }

  /** Mixes the range's records with draws from earlier ones, which are this share of all. */
  public Selection rehearse(double share) {
    return with(it -> it.getOrderingBuilder().setRehearse(share));
  }

  exampled.wire.Selection message() {
    return message;
  }

  private Selection with(Consumer<exampled.wire.Selection.Builder> change) {
    exampled.wire.Selection.Builder changed = message.toBuilder();
    change.accept(changed);
    return new Selection(changed.build());
  }

  // The daemon keeps times in whole milliseconds, so a bound between two of them is rounded up.
  private static Moment moment(Instant time) {
    return Moment.newBuilder().setUnixMs(time.plusNanos(999_999).toEpochMilli()).build();
  }

  // On the wire, 0 has a meaning of its own, which a computed number must not get by accident.
  private static int positive(String what, int value) {
    if (value < 1) {
      throw new IllegalArgumentException(what + " must be at least 1, but is " + value);
    }
    return value;
  }
}
