package exampled;

/**
 * A record that the daemon would not store.
 *
 * @param index its number among the records given to the call or the writer, counting from 0
 * @param reason the rest of a sentence about the record, such as "is not a valid tf.Example"
 * @param position the source's offset, as it was given to the writer with this record
 */
public record Refusal(long index, String reason, byte[] position) {}
