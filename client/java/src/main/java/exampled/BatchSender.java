package exampled;

import exampled.wire.Append;
import exampled.wire.AppendCounts;
import exampled.wire.Appended;
import exampled.wire.Reply;
import exampled.wire.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The loop that sends a queue's records in pipelined, numbered batches. It follows the rules for
 * refusals and resends that protocol.proto gives under Source.
 */
final class BatchSender implements Runnable {
  // The replies to this many always fit in the daemon's buffers, so sending cannot deadlock.
  private static final int MAX_IN_FLIGHT = 16;
  private static final long NANOS_BETWEEN_NOTICES = TimeUnit.MINUTES.toNanos(1);

  private final Channel channel;
  private final RecordQueue queue;
  private final Append header;
  private final Consumer<Refusal> onRefusal;
  private final List<PendingBatch> inFlight = new ArrayList<>();
  // How many of those batches were sent on this connection, and their replies by sequence number.
  private int sent;
  private final Map<Long, Reply> replies = new HashMap<>();
  private Deadline answerDue;
  private SourceState source;
  // The refusal that will stop the writer, once the records before the refused one are stored.
  private ExampledException refused;
  private volatile AppendCounts counts = AppendCounts.getDefaultInstance();
  private long reportedRemoved;
  private Deadline nextNotice = Deadline.after(0);

  /** The header is an Append that has neither records nor a source. */
  BatchSender(
      Channel channel,
      RecordQueue queue,
      Append header,
      SourceState source,
      Consumer<Refusal> onRefusal) {
    this.channel = channel;
    this.queue = queue;
    this.header = header;
    this.source = source;
    this.onRefusal = onRefusal;
  }

  AppendCounts counts() {
    return counts;
  }

  /** Returns once the queue is closed, or is closing and has nothing more that it can send. */
  @Override
  public void run() {
    try {
      while (queue.awaitWork(!inFlight.isEmpty())) {
        stepOrStop();
      }
    } catch (Exception | Error e) {
      queue.stop(new IllegalStateException("the writer's thread has ended", e), false);
    } finally {
      channel.disconnect();
    }
    reportRemoved();
  }

  private void stepOrStop() {
    try {
      try {
        step();
      } catch (ExampledException e) {
        boolean waitsForRoom = channel.endpoint.retryNanos() == Deadline.FOREVER;
        if (!isTransient(e) || !(waitsForRoom || e instanceof ExampledException.Unavailable)) {
          throw e;
        }
        channel.backOff(e);
      }
    } catch (RuntimeException e) {
      channel.disconnect();
      channel.resetRetries();
      queue.stop(e, isTransient(e));
    }
  }

  private boolean isTransient(RuntimeException failure) {
    return failure != refused
        && (failure instanceof ExampledException.Unavailable
            || failure instanceof ExampledException.ResourceExhausted);
  }

  /** Sends at most one batch, and then waits for one reply or for something to send. */
  private void step() {
    if (!channel.connected()) {
      sent = 0;
      replies.clear();
    }
    long wait = Deadline.FOREVER;
    if (sent == inFlight.size() && sent < MAX_IN_FLIGHT && refused == null) {
      wait = queue.nanosUntilDue();
      if (wait == 0) {
        inFlight.add(queue.pop());
      }
    }
    if (sent < inFlight.size()) {
      send(inFlight.get(sent));
      wait = 0;
    }
    Reply reply = channel.tryReceive(Math.min(wait, answerDue.nanosLeft()));
    if (reply != null) {
      take(reply);
      // This comes after the user's callbacks, whose time is not the daemon's silence.
      answerDue = Deadline.after(channel.writeTimeout());
    } else if (answerDue.passed()) {
      throw channel.notAnswering();
    }
  }

  private void send(PendingBatch batch) {
    channel.connect();
    if (sent++ == 0) {
      answerDue = Deadline.after(channel.writeTimeout());
    }
    Append.Builder append =
        header.toBuilder()
            .setSource(source.next(sent).setPosition(batch.offset))
            .addAllRecords(batch.records);
    batch.maybeStored |= batch.unanswered;
    batch.unanswered =
        channel.send(
            Request.newBuilder().setId(source.sequence() + sent).setAppend(append).build());
  }

  /** Replies may come in any order, and are handled in the order of their batches. */
  private void take(Reply reply) {
    if (reply.hasAppended() || reply.hasError()) {
      replies.put(reply.getId(), reply);
    }
    for (Reply first; (first = replies.remove(source.sequence() + 1)) != null; ) {
      if (first.hasError()) {
        handleError(first.getError());
        return;
      }
      handleSuccess(first.getAppended());
    }
  }

  private void handleSuccess(Appended appended) {
    PendingBatch batch = inFlight.remove(0);
    sent--;
    counts = SourceState.sum(counts, 1, source.acknowledge(appended));
    appended.getRefusalsList().forEach(refusal -> report(batch, refusal));
    if (nextNotice.passed()) {
      reportRemoved();
    }
    queue.acknowledge(batch, refused);
  }

  private void handleError(exampled.wire.Error message) {
    // The daemon fails this batch, and every one behind it on this connection.
    channel.disconnect();
    inFlight.subList(0, sent).forEach(failed -> failed.unanswered = false);
    ExampledException error = ExampledException.of(message);
    PendingBatch batch = inFlight.get(0);
    // The daemon has forgotten this source. A new name is safe only if no copy can be stored.
    if (error instanceof ExampledException.NotFound && source.isAnonymous() && !batch.maybeStored) {
      source = SourceState.anonymous();
      return;
    }
    if (!message.hasRefusal()) {
      throw error;
    }
    Refusal refusal = report(batch, message.getRefusal());
    String text =
        String.format(
            Locale.ROOT,
            "record %,d %s; the records before it are stored",
            refusal.index(),
            refusal.reason());
    refused = ExampledException.of(error.code(), text, refusal);
    if (message.getRefusal().getIndex() == 0) {
      throw refused;
    }
    batch.truncate(message.getRefusal().getIndex());
    inFlight.subList(1, inFlight.size()).clear();
  }

  private Refusal report(PendingBatch batch, exampled.wire.Refusal message) {
    int index = message.getIndex();
    Refusal refusal =
        new Refusal(
            batch.firstIndex + index, message.getReason(), batch.offsets.get(index).toByteArray());
    Endpoint.callBack(onRefusal, refusal);
    return refusal;
  }

  private void reportRemoved() {
    if (counts.getRemoved() > reportedRemoved) {
      channel.endpoint.noteRemoved(counts.getRemoved() - reportedRemoved);
      reportedRemoved = counts.getRemoved();
      nextNotice = Deadline.after(NANOS_BETWEEN_NOTICES);
    }
  }
}
