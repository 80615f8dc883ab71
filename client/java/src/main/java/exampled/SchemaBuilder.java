package exampled;

import com.google.protobuf.ByteString;
import exampled.tf.ArrayProto;
import exampled.tf.DataType;
import exampled.tf.ExampleParserConfiguration;
import exampled.tf.FeatureConfiguration;
import exampled.tf.FixedLenFeatureProto;
import exampled.tf.TensorShapeProto;
import exampled.tf.VarLenFeatureProto;

/**
 * A builder of a schema, which says what features examples have and which tensors they become. For
 * feature lists, add to the result with its {@code toBuilder()}.
 */
public final class SchemaBuilder {
  private final ExampleParserConfiguration.Builder schema = ExampleParserConfiguration.newBuilder();

  /** Starts a schema that has no features. */
  public SchemaBuilder() {}

  /** Adds a required feature of DT_FLOAT, DT_INT64 or DT_STRING. No shape means one value. */
  public SchemaBuilder fixedLen(String key, DataType dtype, long... shape) {
    return fixedLen(
        key, FixedLenFeatureProto.newBuilder().setDtype(dtype).setShape(shape(shape)).build());
  }

  /** Adds a feature of a fixed length, which may have a default value. */
  public SchemaBuilder fixedLen(String key, FixedLenFeatureProto feature) {
    return add(key, FeatureConfiguration.newBuilder().setFixedLenFeature(feature));
  }

  /** Adds a feature with any number of values, which becomes a sparse tensor. */
  public SchemaBuilder varLen(String key, DataType dtype) {
    return varLen(key, VarLenFeatureProto.newBuilder().setDtype(dtype).build());
  }

  /** Adds a feature with any number of values, whose tensors may have names of their own. */
  public SchemaBuilder varLen(String key, VarLenFeatureProto feature) {
    return add(key, FeatureConfiguration.newBuilder().setVarLenFeature(feature));
  }

  /** Adds a feature that is one byte string of little-endian elements, such as an image. */
  public SchemaBuilder array(String key, DataType dtype, long... shape) {
    ArrayProto.Builder array = ArrayProto.newBuilder().setDtype(dtype).setShape(shape(shape));
    return add(key, FeatureConfiguration.newBuilder().setArray(array));
  }

  /** Returns the schema. The builder may be used further. */
  public ExampleParserConfiguration build() {
    return schema.build();
  }

  private SchemaBuilder add(String key, FeatureConfiguration.Builder feature) {
    schema.addFeatureMapBuilder().setKey(ByteString.copyFromUtf8(key)).setValue(feature);
    return this;
  }

  private static TensorShapeProto shape(long... sizes) {
    TensorShapeProto.Builder shape = TensorShapeProto.newBuilder();
    for (long size : sizes) {
      shape.addDimBuilder().setSize(size);
    }
    return shape.build();
  }
}
