package exampled;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import exampled.tf.Example;
import exampled.tf.Feature;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * Formats a record as a line of the JSON that {@code examplectl append} takes.
 */
final class RecordJson {
  private RecordJson() {}

  /** The example is null in a marker, and the token is empty in a record that has none. */
  static String format(ByteString example, ByteString token) throws InvalidProtocolBufferException {
    StringJoiner line = new StringJoiner(",", "{", "}");
    if (!token.isEmpty()) {
      line.add("\"token\":" + bytes(token));
    }
    if (example != null) {
      line.add(
          Example.parseFrom(example).getFeatures().getFeatureMap().entrySet().stream()
              .sorted(Map.Entry.comparingByKey())
              .map(entry -> string(entry.getKey()) + ":" + feature(entry.getValue()))
              .collect(joining(",", "\"features\":{", "}")));
    }
    return line.toString();
  }

  static String bytes(ByteString value) {
    return value.isValidUtf8()
        ? string(value.toStringUtf8())
        : "{\"b64\":\"" + Base64.getEncoder().encodeToString(value.toByteArray()) + "\"}";
  }

  private static String feature(Feature feature) {
    List<Float> floats = feature.getFloatList().getValueList();
    boolean finite = floats.stream().allMatch(Float::isFinite);
    return switch (feature.getKindCase()) {
      case INT64_LIST ->
          list("int64", feature.getInt64List().getValueList(), String::valueOf, true);
      case BYTES_LIST ->
          list("bytes", feature.getBytesList().getValueList(), RecordJson::bytes, true);
      case FLOAT_LIST -> list("float", floats, RecordJson::number, finite);
      case KIND_NOT_SET -> "[]";
    };
  }

  /** Names the kind unless the values show it. */
  private static <T> String list(
      String kind, List<T> values, Function<T, String> format, boolean selfEvident) {
    String list = values.stream().map(format).collect(joining(",", "[", "]"));
    return selfEvident && !values.isEmpty() ? list : "{\"" + kind + "\":" + list + "}";
  }

  /** Gives the fewest digits that identify the float, which Float.toString does only since 19. */
  private static String number(float value) {
    if (!Float.isFinite(value)) {
      return "\"" + value + "\"";
    }
    if (value == 0) {
      return Float.toString(value);
    }
    BigDecimal shortest;
    int digits = 0;
    do {
      shortest = new BigDecimal(value).round(new MathContext(++digits, RoundingMode.HALF_EVEN));
    } while (Float.parseFloat(shortest.toString()) != value);
    String scientific = String.format(Locale.ROOT, "%." + (digits - 1) + "e", shortest);
    boolean whole = shortest.scale() <= 0;
    String plain = (whole ? new BigDecimal(value) : shortest).toPlainString();
    return scientific.length() < plain.length() ? scientific : whole ? plain + ".0" : plain;
  }

  private static String string(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char each : text.toCharArray()) {
      int escape = "\"\\\b\f\n\r\t".indexOf(each);
      if (escape >= 0) {
        quoted.append('\\').append("\"\\bfnrt".charAt(escape));
      } else if (Character.isISOControl(each)) {
        quoted.append(String.format("\\u%04x", (int) each));
      } else {
        quoted.append(each);
      }
    }
    return quoted.append('"').toString();
  }
}
