package exampled;

import com.google.protobuf.ByteString;
import exampled.Channel.Patience;
import exampled.wire.Credit;
import exampled.wire.Read;
import exampled.wire.ReadEnded;
import exampled.wire.ReadOpened;
import exampled.wire.Reconnect;
import exampled.wire.Reply;
import exampled.wire.Request;
import java.nio.ByteBuffer;

/** The protocol of one read: opening it, flow control, and reconnecting where it broke off. */
final class ReadStream {
  /** A reply, and its data if it is a batch of tensors. */
  record Fetched(Reply reply, ByteBuffer buffer) {}

  // How many batches the daemon may send ahead. The socket's buffer bounds their bytes.
  private static final int CREDIT = 64;

  final Channel channel;
  // This is always the request that continues the read after what has been fetched.
  private final Read.Builder read;
  private ReadOpened opened;
  private ReadEnded ended;
  private long missed;
  private long skipped;
  private int creditUsed;

  /** Returns once the read is open, or a notice has said that it waits for its collection. */
  ReadStream(Endpoint endpoint, Read.Builder request) {
    channel = new Channel(endpoint);
    read = request.setCredit(CREDIT);
    Reply reply;
    do {
      reply = fetch().reply();
    } while (opened == null && !(reply.hasNotice() && read.getSelection().getFollow()));
  }

  /** Returns the next reply. After an exception, the next call goes on from the same point. */
  Fetched fetch() {
    Endpoint.checkNotInCallback();
    channel.resetRetries();
    while (true) {
      try {
        Fetched fetched = fetchOnce();
        advance(fetched.reply());
        return fetched;
      } catch (ExampledException.Unavailable cause) {
        channel.backOff(cause);
      } catch (RuntimeException | Error e) {
        channel.disconnect();
        throw e;
      }
    }
  }

  String collection() {
    return read.getCollection();
  }

  String cursor() {
    return read.getSelection().getCursor();
  }

  /** Returns the token that resumes after everything that has been fetched. */
  ByteString token() {
    return read.getSelection().getAfter();
  }

  /** Returns the daemon's answer when the read first opened, or null before that. */
  ReadOpened opened() {
    return opened;
  }

  /** Returns the last reply, or null before it has come. */
  ReadEnded ended() {
    return ended;
  }

  long missed() {
    return missed;
  }

  long skipped() {
    return skipped;
  }

  /** Returns the number of records in a window, which is 1 in a read without windows. */
  int windowLength() {
    return opened == null ? 1 : Math.max(opened.getWindowLength(), 1);
  }

  private Fetched fetchOnce() {
    Request.Builder request = Request.newBuilder().setId(Channel.CALL_ID);
    Patience patience = Patience.WHILE_ALIVE;
    if (!channel.connected()) {
      channel.connect();
      channel.send(request.setRead(read.build()).build());
      creditUsed = 0;
    } else {
      channel.checkRunning();
      if (creditUsed >= CREDIT / 2) {
        channel.send(request.setCredit(Credit.newBuilder().setBatches(creditUsed)).build());
        creditUsed = 0;
      }
      // Silence is normal for a follower, and probes would keep an idle daemon awake.
      if (read.getSelection().getFollow()) {
        patience = Patience.UNLIMITED;
      }
    }
    Reply reply = withState(channel.receive(patience));
    if (reply.hasError()) {
      throw ExampledException.of(reply.getError());
    }
    return new Fetched(reply, reply.hasTensors() ? channel.receiveBuffer() : null);
  }

  /** Collects the parts of a large state, and puts them into the ReadOpened that follows them. */
  private Reply withState(Reply first) {
    if (!first.hasStatePart()) {
      return first;
    }
    ByteString state = ByteString.EMPTY;
    Reply reply = first;
    while (!reply.hasOpened() && !reply.hasError()) {
      state = state.concat(reply.getStatePart().getData());
      reply = channel.receive(Patience.WHILE_ALIVE);
    }
    return reply.hasError()
        ? reply
        : reply.toBuilder().setOpened(reply.getOpened().toBuilder().setCursorState(state)).build();
  }

  private void advance(Reply reply) {
    switch (reply.getBodyCase()) {
      case OPENED -> {
        if (opened == null) {
          opened = reply.getOpened();
          read.setReconnect(Reconnect.newBuilder().setRangeEnd(opened.getRangeEnd()));
          read.setStateDelivery(Read.StateDelivery.STATE_NOT_WANTED);
          if (read.hasTensors()) {
            read.getTensorsBuilder().setSchema(opened.getSchema());
          }
        }
        moveTo(reply.getOpened().getToken(), 0, reply.getOpened().getMissed());
      }
      case BATCH -> {
        int items = reply.getBatch().getRecordsCount() / windowLength();
        moveTo(reply.getBatch().getToken(), items, reply.getBatch().getMissed());
        creditUsed++;
      }
      case TENSORS -> {
        exampled.wire.TensorBatch batch = reply.getTensors();
        moveTo(batch.getToken(), batch.getRows(), batch.getMissed());
        skipped += batch.getSkipped();
        creditUsed++;
      }
      case ENDED -> {
        ended = reply.getEnded();
        moveTo(ended.getToken(), 0, ended.getMissed());
        skipped += ended.getSkipped();
        channel.disconnect();
      }
      default -> {
        // A notice, or a reply from a newer daemon, leaves the read where it is.
      }
    }
  }

  private void moveTo(ByteString token, int items, long newlyMissed) {
    read.getSelectionBuilder().setAfter(token);
    if (read.hasLimit()) {
      read.setLimit(read.getLimit() - items);
    }
    missed += newlyMissed;
  }
}
