package exampled;

import com.google.protobuf.InvalidProtocolBufferException;
import exampled.wire.Hello;
import exampled.wire.Reply;
import exampled.wire.Request;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Requests and replies on a connection that can be opened again after it breaks. It is for one
 * thread at a time, except for {@link #cancel} and {@link #wakeUp}.
 */
final class Channel {
  /** How long the daemon may stay silent. */
  enum Patience {
    /** For as long as a disk sync may take. */
    WRITE,
    /** For as long as it answers a Hello on another connection. */
    WHILE_ALIVE,
    /** For ever, as while a read follows a collection. */
    UNLIMITED
  }

  static final long CALL_ID = 1;

  private static final int VERSION = 1;
  private static final Request HELLO =
      Request.newBuilder().setId(CALL_ID).setHello(Hello.newBuilder().setVersion(VERSION)).build();
  // However short retryFor is, a busy machine gets this long to answer, and a slow disk to sync.
  private static final long SHORTEST_TIMEOUT = TimeUnit.SECONDS.toNanos(2);
  private static final long SHORTEST_WRITE_TIMEOUT = TimeUnit.SECONDS.toNanos(5);
  private static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);

  final Endpoint endpoint;
  private volatile FrameSocket socket;
  private volatile boolean cancelled;
  private boolean knowsOrderings;
  private boolean timedOut;
  private boolean replyLost;
  private Deadline giveUp;
  private long pause;

  Channel(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  boolean connected() {
    return socket != null;
  }

  /** Makes one attempt to connect and shake hands, unless it is connected. */
  void connect() {
    checkRunning();
    if (!connected()) {
      long left = giveUp == null ? endpoint.retryNanos() : giveUp.nanosLeft();
      shakeHands(Math.max(left, SHORTEST_TIMEOUT));
    }
  }

  void disconnect() {
    FrameSocket closing = socket;
    socket = null;
    if (closing != null) {
      closing.close();
    }
  }

  /** Makes the present wait, and every later call, throw Cancelled. */
  void cancel() {
    cancelled = true;
    wakeUp();
  }

  /**
   * Ends a wait in {@link #tryReceive}.
   */
  void wakeUp() {
    FrameSocket current = socket;
    if (current != null) {
      current.wakeUp();
    }
  }

  /**
   * Returns false if the connection closed before the whole request was sent. That is not thrown
   * here, because replies may have come first. Receiving throws after them.
   */
  boolean send(Request request) {
    if (!knowsOrderings && needsOrderings(request)) {
      throw new ExampledException.FailedPrecondition(
          "the daemon at " + endpoint.socket() + " is too old for this request; upgrade it");
    }
    if (request.getSerializedSize() > Limits.MAX_REQUEST_BYTES) {
      throw new ExampledException.InvalidArgument(
          Limits.tooLarge("the request", request.getSerializedSize(), Limits.MAX_REQUEST_BYTES)
              + "; send less at a time");
    }
    socket.queue(request);
    try {
      while (!socket.trySend()) {
        if (!await(SelectionKey.OP_WRITE, writeTimeout())) {
          throw notAnswering();
        }
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns the next reply, which may be an error. It passes a notice on to the user. */
  Reply receive(Patience patience) {
    return interpret(nextFrame(patience));
  }

  /**
   * Works like {@link #receive}, but waits only once, and returns null if no reply is whole.
   */
  Reply tryReceive(long nanos) {
    ByteBuffer frame = socket.tryReceive();
    if (frame == null && socket.await(SelectionKey.OP_READ, nanos)) {
      frame = socket.tryReceive();
    }
    return frame == null ? null : interpret(frame);
  }

  /** Returns a copy of the raw frame that follows a batch of tensors. */
  ByteBuffer receiveBuffer() {
    ByteBuffer frame = nextFrame(Patience.WHILE_ALIVE);
    return ByteBuffer.allocate(frame.remaining()).put(frame).flip().order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Sends an idempotent request until it is answered. Returns its reply, or throws its error. */
  Reply call(Request.Builder request) {
    return exchange(request, true);
  }

  /**
   * Works like {@link #call} for a request that may not be sent twice.
   */
  Reply callOnce(Request.Builder request) {
    return exchange(request, false);
  }

  /** Returns whether an attempt of the last call got no reply, and so may have taken effect. */
  boolean replyLost() {
    return replyLost;
  }

  long writeTimeout() {
    return Math.max(endpoint.retryNanos(), SHORTEST_WRITE_TIMEOUT);
  }

  /** Gives the next failure the whole of retryFor. */
  void resetRetries() {
    giveUp = null;
    timedOut = false;
  }

  /** Disconnects and pauses, longer each time. Throws after retryFor without a good reply. */
  void backOff(ExampledException cause) {
    disconnect();
    if (giveUp == null) {
      giveUp = Deadline.after(endpoint.retryNanos());
      pause = 0;
    }
    // No timeout is shorter than what was left of retryFor, so one that expired has used it up.
    if (timedOut || giveUp.passed()) {
      resetRetries();
      String time = endpoint.retryNanos() / 1_000_000 / 1000.0 + " s";
      throw ExampledException.of(
          cause.code(), "gave up after trying for " + time + ": " + cause.getMessage(), null);
    }
    LockSupport.parkNanos(Math.min(pause, giveUp.nanosLeft()));
    pause = Math.min(Math.max(2 * pause, SHORTEST_PAUSE), LONGEST_PAUSE);
  }

  ExampledException notAnswering() {
    timedOut = true;
    return new ExampledException.Unavailable(
        "the daemon at " + endpoint.socket() + " is not answering");
  }

  /** Throws Cancelled if the thread is interrupted, which it then stays, or after a cancel. */
  void checkRunning() {
    if (cancelled) {
      throw new ExampledException.Cancelled("the connection was cancelled or closed");
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new ExampledException.Cancelled("the thread was interrupted");
    }
  }

  private Reply exchange(Request.Builder builder, boolean idempotent) {
    Endpoint.checkNotInCallback();
    Request request = builder.setId(CALL_ID).build();
    // An idle connection is readable only if the daemon has closed it.
    if (connected() && socket.readable()) {
      disconnect();
    }
    resetRetries();
    replyLost = false;
    while (true) {
      try {
        connect();
        Reply reply = attempt(request);
        if (reply.hasError()) {
          throw ExampledException.of(reply.getError());
        }
        return reply;
      } catch (ExampledException.Unavailable cause) {
        if (replyLost && !idempotent) {
          throw new ExampledException.Unavailable(
              cause.getMessage() + "; check whether the request took effect");
        }
        backOff(cause);
      }
    }
  }

  private Reply attempt(Request request) {
    // A replacement waits for the store to be purged, which may take long.
    boolean write =
        (request.hasAppend() && !request.getAppend().getReplace())
            || request.hasCommitCursor()
            || request.hasUploadState();
    Reply reply;
    try {
      send(request);
      do {
        reply = receive(write ? Patience.WRITE : Patience.WHILE_ALIVE);
      } while (reply.hasNotice() || reply.getBodyCase() == Reply.BodyCase.BODY_NOT_SET);
    } catch (RuntimeException | Error e) {
      // On an open connection, the next call would get this one's reply.
      disconnect();
      replyLost = true;
      throw e;
    }
    return reply;
  }

  private void shakeHands(long timeout) {
    socket = new FrameSocket(endpoint.socket());
    try {
      send(HELLO);
      ByteBuffer frame;
      while ((frame = socket.tryReceive()) == null) {
        if (!await(SelectionKey.OP_READ, timeout)) {
          throw notAnswering();
        }
      }
      Hello hello = parse(frame).getHello();
      if (hello.getVersion() != VERSION) {
        throw notExampled();
      }
      knowsOrderings = hello.getKnowsOrderings();
    } catch (RuntimeException e) {
      disconnect();
      throw e;
    }
  }

  private ByteBuffer nextFrame(Patience patience) {
    ByteBuffer frame;
    while ((frame = socket.tryReceive()) == null) {
      if (!awaitBytes(patience)) {
        throw notAnswering();
      }
    }
    return frame;
  }

  private boolean awaitBytes(Patience patience) {
    if (patience != Patience.WHILE_ALIVE) {
      return await(
          SelectionKey.OP_READ, patience == Patience.WRITE ? writeTimeout() : Deadline.FOREVER);
    }
    long half = Math.max(endpoint.retryNanos(), SHORTEST_TIMEOUT) / 2;
    while (!await(SelectionKey.OP_READ, half)) {
      if (!answersElsewhere(half)) {
        return socket.await(SelectionKey.OP_READ, 0);
      }
    }
    return true;
  }

  /** Says Hello on a second connection, and returns whether either of the two gets an answer. */
  private boolean answersElsewhere(long timeout) {
    Deadline deadline = Deadline.after(timeout);
    FrameSocket probe = null;
    try {
      probe = new FrameSocket(endpoint.socket());
      probe.queue(HELLO);
      probe.trySend();
      while (!probe.readable() && !await(SelectionKey.OP_READ, SHORTEST_PAUSE)) {
        if (deadline.passed()) {
          return false;
        }
      }
      return true;
    } catch (IOException | ExampledException.Unavailable e) {
      return await(SelectionKey.OP_READ, timeout);
    } finally {
      if (probe != null) {
        probe.close();
      }
    }
  }

  private boolean await(int operation, long nanos) {
    Deadline deadline = Deadline.after(nanos);
    do {
      checkRunning();
      if (socket.await(operation, deadline.nanosLeft())) {
        return true;
      }
    } while (!deadline.passed());
    return false;
  }

  private Reply interpret(ByteBuffer frame) {
    Reply reply = parse(frame);
    // These replies can come on every attempt, and so are no sign of progress.
    if (!reply.hasError() && !reply.hasNotice() && !reply.hasOpened()) {
      giveUp = null;
    }
    if (reply.hasNotice()) {
      endpoint.notifyUser(reply.getNotice().getText());
    }
    return reply;
  }

  private Reply parse(ByteBuffer frame) {
    Reply reply;
    try {
      reply = Reply.parseFrom(frame);
    } catch (InvalidProtocolBufferException e) {
      throw notExampled();
    }
    if (reply.getId() == 0 && reply.hasError()) {
      throw ExampledException.of(reply.getError());
    }
    return reply;
  }

  private ExampledException notExampled() {
    return new ExampledException.FailedPrecondition(
        "what listens at " + endpoint.socket() + " does not speak version 1 of the protocol");
  }

  /** Returns whether a daemon that does not know orderings would ignore a part of the request. */
  private static boolean needsOrderings(Request request) {
    return request.getRead().getSelection().hasOrdering()
        || request.getCount().getSelection().hasOrdering()
        || request.getPin().getSelection().hasOrdering()
        || request.getInferSchema().getSelection().hasOrdering()
        || request.getAppend().getReplace()
        || request.getErase().getTokensCount() > 0
        || request.getGet().getSkipMissing();
  }
}
