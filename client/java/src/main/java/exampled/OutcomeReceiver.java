package exampled;

/**
 * The callback that takes the answer to a call. Call one of its methods, once, from any thread.
 *
 * @param <R> the type of the result
 * @param <E> the type of the error
 */
public interface OutcomeReceiver<R, E extends Throwable> {
  /** Ends the call with its result. */
  void onResult(R result);

  /** Ends the call with an error. By default this does nothing, so a test can pass a lambda. */
  default void onError(E error) {}
}
