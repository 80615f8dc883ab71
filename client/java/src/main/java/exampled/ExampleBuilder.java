package exampled;

import com.google.protobuf.ByteString;
import exampled.tf.BytesList;
import exampled.tf.Example;
import exampled.tf.Feature;
import exampled.tf.Features;
import exampled.tf.FloatList;
import exampled.tf.Int64List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A builder of a serialized {@code tf.Example}. A key that is given twice keeps its last values.
 * The same features give the same bytes, in whatever order they are put.
 *
 * <pre>{@code
 * byte[] example = new ExampleBuilder().putLongs("label", 3).putStrings("text", "hi").build();
 * }</pre>
 */
public final class ExampleBuilder {
  private final Map<String, Feature> features = new TreeMap<>();

  /** Starts an example that has no features. */
  public ExampleBuilder() {}

  /** Sets a feature to a list of 64-bit integers. */
  public ExampleBuilder putLongs(String key, long... values) {
    Int64List.Builder list = Int64List.newBuilder();
    for (long value : values) {
      list.addValue(value);
    }
    return put(key, Feature.newBuilder().setInt64List(list));
  }

  /** Sets a feature to a list of floats. */
  public ExampleBuilder putFloats(String key, float... values) {
    FloatList.Builder list = FloatList.newBuilder();
    for (float value : values) {
      list.addValue(value);
    }
    return put(key, Feature.newBuilder().setFloatList(list));
  }

  /** Sets a feature to a list of byte strings. */
  public ExampleBuilder putBytes(String key, byte[]... values) {
    BytesList.Builder list = BytesList.newBuilder();
    for (byte[] value : values) {
      list.addValue(ByteString.copyFrom(value));
    }
    return put(key, Feature.newBuilder().setBytesList(list));
  }

  /** Sets a feature to a list of strings, which are encoded as UTF-8. */
  public ExampleBuilder putStrings(String key, String... values) {
    BytesList.Builder list = BytesList.newBuilder();
    for (String value : values) {
      list.addValue(ByteString.copyFromUtf8(value));
    }
    return put(key, Feature.newBuilder().setBytesList(list));
  }

  /** Returns the serialized example. The builder may be used further. */
  public byte[] build() {
    // Protobuf writes a map in the order of insertion.
    Features.Builder sorted = Features.newBuilder().putAllFeature(features);
    return Example.newBuilder().setFeatures(sorted).build().toByteArray();
  }

  private ExampleBuilder put(String key, Feature.Builder feature) {
    features.put(key, feature.build());
    return this;
  }
}
