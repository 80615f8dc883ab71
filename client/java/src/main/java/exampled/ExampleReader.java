package exampled;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import exampled.tf.Example;
import exampled.tf.Feature;
import exampled.tf.Feature.KindCase;
import exampled.tf.FloatList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;

/**
 * The features of a serialized {@code tf.Example}, from {@link ExampleBuilder} or from TensorFlow.
 *
 * <p>A getter throws NoSuchElementException if the feature is missing, and IllegalArgumentException
 * if it has another kind. A feature that has no kind is an empty list of any kind.
 */
public final class ExampleReader {
  private final Map<String, Feature> features;

  /**
   * Parses an example, or the context of a {@code tf.SequenceExample}.
   *
   * @throws IllegalArgumentException if the bytes are not an example
   */
  public ExampleReader(byte[] example) {
    try {
      features = Example.parseFrom(example).getFeatures().getFeatureMap();
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException("the bytes are not a tf.Example: " + e.getMessage(), e);
    }
  }

  /** Returns the keys of the features. */
  public Set<String> keys() {
    return features.keySet();
  }

  /** Returns the values of a feature of 64-bit integers. */
  public long[] getLongs(String key) {
    return feature(key, KindCase.INT64_LIST).getInt64List().getValueList().stream()
        .mapToLong(Long::longValue)
        .toArray();
  }

  /** Returns the values of a feature of floats. */
  public float[] getFloats(String key) {
    FloatList list = feature(key, KindCase.FLOAT_LIST).getFloatList();
    float[] values = new float[list.getValueCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = list.getValue(i);
    }
    return values;
  }

  /** Returns the values of a feature of byte strings. */
  public List<byte[]> getBytes(String key) {
    return byteStrings(key).stream().map(ByteString::toByteArray).toList();
  }

  /** Returns the values of a feature of byte strings, decoded as UTF-8. */
  public List<String> getStrings(String key) {
    return byteStrings(key).stream().map(ByteString::toStringUtf8).toList();
  }

  private List<ByteString> byteStrings(String key) {
    return feature(key, KindCase.BYTES_LIST).getBytesList().getValueList();
  }

  private Feature feature(String key, KindCase kind) {
    Feature feature = features.get(key);
    if (feature == null) {
      throw new NoSuchElementException("the example has no feature '" + key + "', only " + keys());
    }
    if (feature.getKindCase() != kind && feature.getKindCase() != KindCase.KIND_NOT_SET) {
      throw new IllegalArgumentException(
          "feature '" + key + "' has the kind " + feature.getKindCase() + ", not " + kind);
    }
    return feature;
  }
}
