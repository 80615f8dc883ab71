package exampled;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.MessageLite;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** A connection that moves length-prefixed frames. Only its waits block. */
final class FrameSocket {
  private static final int HEADER_BYTES = 4;
  private static final int MAX_PATH_BYTES = 107;
  private static final int FIRST_BUFFER_BYTES = 4096;
  private static final int SEND_BUFFER_BYTES = 1 << 20;
  // The kernel passes a large frame on in pieces, and another frame usually follows. Being woken
  // for each piece costs more than copying it, so we keep trying for a moment before we sleep.
  private static final int LARGE_FRAME_BYTES = 16 << 10;
  private static final long SPIN_NANOS = 200_000;

  private Deadline spinUntil = Deadline.after(0);
  private SocketChannel channel;
  private Selector selector;
  // The bytes between each buffer's position and its limit are the ones that wait.
  private ByteBuffer incoming = newBuffer(FIRST_BUFFER_BYTES).flip();
  private ByteBuffer outgoing = newBuffer(FIRST_BUFFER_BYTES).flip();

  FrameSocket(Path path) {
    if (path.toString().getBytes(StandardCharsets.UTF_8).length > MAX_PATH_BYTES) {
      throw new ExampledException.InvalidArgument(
          "the socket's path " + path + " is too long; Linux allows 107 bytes");
    }
    try {
      channel = SocketChannel.open(StandardProtocolFamily.UNIX);
      channel.configureBlocking(false);
      channel.setOption(StandardSocketOptions.SO_SNDBUF, SEND_BUFFER_BYTES);
      channel.connect(UnixDomainSocketAddress.of(path));
      selector = Selector.open();
      channel.register(selector, 0);
    } catch (IOException e) {
      close();
      String problem = "cannot connect to " + path + ": " + e.getMessage();
      // The JDK reports EACCES with this class.
      throw e instanceof BindException
          ? new ExampledException.PermissionDenied(problem)
          : new ExampledException.Unavailable(problem + "; start exampled, or name its socket");
    }
  }

  /** Makes this message the next frame to send. The one before must have been sent whole. */
  void queue(MessageLite message) {
    int size = message.getSerializedSize();
    if (outgoing.capacity() < HEADER_BYTES + size) {
      outgoing = newBuffer(HEADER_BYTES + size);
    }
    CodedOutputStream stream = CodedOutputStream.newInstance(outgoing.clear().putInt(size));
    try {
      message.writeTo(stream);
      stream.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    outgoing.flip();
  }

  /** Sends as much as the socket takes, and returns whether that was the rest of the frame. */
  boolean trySend() throws IOException {
    channel.write(outgoing);
    return !outgoing.hasRemaining();
  }

  /** Returns the next frame, which is valid until the next call, or null if it has not all come. */
  ByteBuffer tryReceive() {
    while (true) {
      int needed = HEADER_BYTES;
      if (incoming.remaining() >= HEADER_BYTES) {
        int length = incoming.getInt(incoming.position());
        if (length < 0 || length > Limits.MAX_REPLY_BYTES) {
          throw new ExampledException.FailedPrecondition(
              "what listens at this socket is not exampled");
        }
        needed += length;
      }
      if (incoming.remaining() >= needed) {
        int start = incoming.position();
        return incoming.position(start + needed).slice(start + HEADER_BYTES, needed - HEADER_BYTES);
      }
      if (!readTowards(needed)) {
        if (spinUntil.passed()) {
          return null;
        }
        Thread.yield();
      } else if (needed > LARGE_FRAME_BYTES) {
        spinUntil = Deadline.after(SPIN_NANOS);
      }
    }
  }

  /** Waits for an operation of SelectionKey. Returns false after a timeout, wakeup or interrupt. */
  boolean await(int operation, long nanos) {
    channel.keyFor(selector).interestOps(operation);
    try {
      selector.selectedKeys().clear();
      return (nanos == 0 ? selector.selectNow() : selector.select(nanos / 1_000_000 + 1)) > 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether bytes, or the end of the connection, are waiting to be received. */
  boolean readable() {
    return incoming.hasRemaining() || await(SelectionKey.OP_READ, 0);
  }

  /**
   * Ends the present or the next {@link #await}. It is safe to call from any thread.
   */
  void wakeUp() {
    selector.wakeup();
  }

  void close() {
    try {
      if (selector != null) {
        selector.close();
      }
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads what has arrived, and returns whether there was anything. */
  private boolean readTowards(int needed) {
    if (incoming.capacity() < needed) {
      incoming = newBuffer(needed).put(incoming).flip();
    } else if (incoming.position() > 0) {
      incoming.compact().flip();
    }
    // Reading only a little past this frame leaves little to move to the front afterwards.
    int end = Math.min(incoming.capacity(), needed + FIRST_BUFFER_BYTES);
    int received;
    try {
      received = channel.read(incoming.position(incoming.limit()).limit(end));
    } catch (IOException e) {
      received = -1;
    }
    incoming.flip();
    if (received < 0) {
      throw new ExampledException.Unavailable("the daemon closed the connection");
    }
    return received > 0;
  }

  // The capacity is a power of two, so that growing frames do not replace the buffer each time.
  private static ByteBuffer newBuffer(int bytes) {
    int capacity = Integer.highestOneBit(bytes - 1) << 1;
    return ByteBuffer.allocateDirect(capacity).order(ByteOrder.LITTLE_ENDIAN);
  }
}
