package exampled;

import exampled.wire.WorkerEnd;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InaccessibleObjectException;
import java.util.OptionalInt;

/** A worker's side of its conversation with the daemon, which worker.proto specifies. */
final class DaemonOutput implements WorkerOutput {
  private static final int FRAME_BYTES = 128 << 10;

  private final FileDescriptor socket;
  private final DataOutputStream stream;
  private final exampled.wire.TrainingExamplesOutput.Builder frame =
      exampled.wire.TrainingExamplesOutput.newBuilder();
  private int frameBytes;

  DaemonOutput(int descriptor) throws IOException {
    // Java has no public way to use an inherited descriptor. The daemon's JDK_JAVA_OPTIONS open the
    // private one.
    try {
      Constructor<FileDescriptor> wrap = FileDescriptor.class.getDeclaredConstructor(int.class);
      wrap.setAccessible(true);
      socket = wrap.newInstance(descriptor);
    } catch (ReflectiveOperationException | InaccessibleObjectException e) {
      throw new IOException(
          "cannot use the daemon's socket; put exampled.jar on the class path, and give java the"
              + " option --add-opens=java.base/java.io=ALL-UNNAMED",
          e);
    }
    stream = new DataOutputStream(new FileOutputStream(socket));
  }

  exampled.wire.TrainingExamplesInput readInput() throws IOException {
    DataInputStream input = new DataInputStream(new FileInputStream(socket));
    byte[] message = new byte[Integer.reverseBytes(input.readInt())];
    input.readFully(message);
    return exampled.wire.TrainingExamplesInput.parseFrom(message);
  }

  @Override
  public void add(exampled.wire.TrainingExampleRecord message) throws IOException {
    frame.addRecords(message);
    // The margin covers the record's tag and length, and keeps a frame below 16,384 records.
    frameBytes += message.getSerializedSize() + 16;
    if (frameBytes >= FRAME_BYTES) {
      flush();
    }
  }

  @Override
  public void flush() throws IOException {
    byte[] message = frame.build().toByteArray();
    frame.clear();
    frameBytes = 0;
    if (message.length > 0) {
      stream.writeInt(Integer.reverseBytes(message.length));
      stream.write(message);
    }
  }

  @Override
  public void end(OptionalInt errorCode) throws IOException {
    WorkerEnd.Builder end = WorkerEnd.newBuilder();
    errorCode.ifPresent(end::setErrorCode);
    frame.setEnd(end);
    flush();
  }
}
