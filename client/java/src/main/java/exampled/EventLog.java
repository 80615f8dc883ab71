package exampled;

import exampled.tf.Event;
import exampled.tf.SessionLog;
import exampled.wire.LogEvents;
import exampled.wire.Request;
import java.io.Closeable;

/**
 * The log of one training run, which the daemon keeps as a TensorBoard event file. Each call
 * returns once its event is in the file. It is for one thread at a time.
 */
public final class EventLog implements Closeable {
  private final Channel channel;
  private final String run;

  EventLog(Endpoint endpoint, String run, long firstStep) {
    channel = new Channel(endpoint);
    this.run = run;
    try {
      restart(firstStep);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Logs a number. Those with the same tag make a curve. */
  public void scalar(long step, String tag, float value) {
    if (tag.isEmpty()) {
      throw new IllegalArgumentException("a tag cannot be empty");
    }
    Event.Builder event = eventAt(step);
    event.getSummaryBuilder().addValueBuilder().setTag(tag).setSimpleValue(value);
    add(event.build());
  }

  /** Logs any event of up to 4 MiB. */
  public void add(Event event) {
    LogEvents.Builder events = LogEvents.newBuilder().setRun(run).addEvents(event.toByteString());
    channel.call(Request.newBuilder().setLogEvents(events));
  }

  /** Drops the run's events from this step on. Call it after going back to a checkpoint. */
  public void restart(long firstStep) {
    SessionLog.Builder start = SessionLog.newBuilder().setStatus(SessionLog.SessionStatus.START);
    add(eventAt(firstStep).setSessionLog(start).build());
  }

  @Override
  public void close() {
    channel.cancel();
    channel.disconnect();
  }

  private static Event.Builder eventAt(long step) {
    return Event.newBuilder().setWallTime(System.currentTimeMillis() / 1000.0).setStep(step);
  }
}
