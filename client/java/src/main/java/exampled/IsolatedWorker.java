package exampled;

/**
 * A program that the daemon runs in a sandbox to get examples from it. It answers with all of its
 * records at once. A worker that has many should be a {@link StreamingWorker}.
 */
public interface IsolatedWorker {
  /**
   * Makes the records that follow the input's token, and gives them to the receiver. The answer may
   * come from any thread, and after this method has returned.
   */
  void onTrainingExamples(
      TrainingExamplesInput input,
      OutcomeReceiver<TrainingExamplesOutput, IsolatedServiceException> receiver);

  /**
   * Runs the worker once, and exits the JVM. Call it from {@code main}, with its arguments.
   *
   * <p>Started by hand, it takes the input from its options (see {@code --help}), checks the
   * records as the daemon would, and prints them as JSON Lines.
   */
  static void run(IsolatedWorker worker, String... args) {
    StreamingWorker.run(worker::onTrainingExamples, args);
  }
}
