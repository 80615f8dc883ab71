/**
 * The Java client and worker library of exampled, the on-device training-example daemon.
 *
 * <p>Start with {@link exampled.Client} to store and read examples, or with {@link
 * exampled.IsolatedWorker} to write a worker. The generated classes of TensorFlow's messages are in
 * the package {@code exampled.tf}, and those of the daemon's protocol in {@code exampled.wire}.
 */
package exampled;
