package exampled;

import com.google.protobuf.ByteString;
import exampled.tf.ExampleParserConfiguration;
import exampled.tf.FeatureConfiguration;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.Stream;

/**
 * Several records parsed into tensors, with the values that {@code tf.io.parse_example} gives. It
 * owns its memory, so it may be kept.
 */
public final class TensorBatch {
  private final exampled.wire.TensorBatch message;
  private final ExampleParserConfiguration schema;
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();

  TensorBatch(
      exampled.wire.TensorBatch message, ByteBuffer buffer, ExampleParserConfiguration schema) {
    this.message = message;
    this.schema = schema;
    for (exampled.wire.Tensor tensor : message.getTensorsList()) {
      tensors.put(tensor.getName(), new Tensor(tensor, buffer));
    }
  }

  /** Returns the number of records, or of windows, which is the first size of a dense shape. */
  public int rows() {
    return message.getRows();
  }

  /** Returns the token that resumes after this batch. */
  public byte[] token() {
    return message.getToken().toByteArray();
  }

  /**
   * Returns the values of the feature with this key, or else the tensor with this name. A sparse
   * feature also has the tensors {@code KEY:indices} and {@code KEY:shape}, unless the schema names
   * them otherwise, and a feature list has {@code KEY:lengths}.
   */
  public Tensor get(String key) {
    ByteString wanted = ByteString.copyFromUtf8(key);
    String name =
        Stream.concat(schema.getFeatureMapList().stream(), schema.getFeatureListMapList().stream())
            .filter(entry -> entry.getKey().equals(wanted))
            .map(entry -> valuesName(key, entry.getValue()))
            .findFirst()
            .orElse(key);
    Tensor tensor = tensors.get(name);
    if (tensor == null) {
      throw new NoSuchElementException(
          "the batch has no feature or tensor '" + key + "', only " + tensors.keySet());
    }
    return tensor;
  }

  /** Returns every tensor under the output name that the schema gives it. */
  public Map<String, Tensor> tensors() {
    return Collections.unmodifiableMap(tensors);
  }

  private static String valuesName(String key, FeatureConfiguration feature) {
    ByteString name =
        feature.hasVarLenFeature()
            ? feature.getVarLenFeature().getValuesOutputTensorName()
            : feature.getFixedLenFeature().getValuesOutputTensorName();
    return name.isEmpty() ? key + ":values" : name.toStringUtf8();
  }
}
