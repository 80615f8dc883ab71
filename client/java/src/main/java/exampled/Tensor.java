package exampled;

import exampled.tf.DataType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;

/** One tensor of a batch. Its buffers are views of the batch's memory, in row-major order. */
public final class Tensor {
  private final exampled.wire.Tensor message;
  private final ByteBuffer batch;

  Tensor(exampled.wire.Tensor message, ByteBuffer batch) {
    this.message = message;
    this.batch = batch;
  }

  /** Returns the type of the elements. */
  public DataType dtype() {
    return DataType.forNumber(message.getDtype());
  }

  /** Returns the size of each dimension. */
  public long[] shape() {
    return message.getShapeList().stream().mapToLong(Long::longValue).toArray();
  }

  /** Returns the elements of any type, as little-endian bytes. Strings are concatenated. */
  public ByteBuffer bytes() {
    return view(message.getDataBegin(), message.getDataSize());
  }

  /** Returns the elements of a tensor of DT_FLOAT. */
  public FloatBuffer floats() {
    require(DataType.DT_FLOAT);
    return bytes().asFloatBuffer();
  }

  /** Returns the elements of a tensor of DT_INT64. */
  public LongBuffer longs() {
    require(DataType.DT_INT64);
    return bytes().asLongBuffer();
  }

  /** Returns a copy of each element of a tensor of DT_STRING. */
  public List<byte[]> strings() {
    require(DataType.DT_STRING);
    long count = message.getShapeList().stream().reduce(1L, Math::multiplyExact);
    LongBuffer offsets = view(message.getOffsetsBegin(), (count + 1) * Long.BYTES).asLongBuffer();
    ByteBuffer data = bytes();
    List<byte[]> strings = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      byte[] string = new byte[(int) (offsets.get(i + 1) - offsets.get(i))];
      data.get((int) offsets.get(i), string);
      strings.add(string);
    }
    return strings;
  }

  private ByteBuffer view(long begin, long size) {
    return batch.slice((int) begin, (int) size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private void require(DataType dtype) {
    if (dtype() != dtype) {
      throw new IllegalStateException(
          "tensor '" + message.getName() + "' has the type " + dtype() + ", not " + dtype);
    }
  }
}
