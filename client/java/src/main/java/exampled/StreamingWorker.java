package exampled;

/** A worker that sends its records one by one, so that they commit while it is still running. */
public interface StreamingWorker {
  /**
   * Sends the records that follow the input's token, and then ends the receiver. Both may happen on
   * any thread, and after this method has returned. An exception fails the run.
   */
  void onTrainingExamples(TrainingExamplesInput input, TrainingExamplesReceiver receiver)
      throws Exception;

  /**
   * Runs the worker once, and exits the JVM, as {@link IsolatedWorker#run} does.
   */
  static void run(StreamingWorker worker, String... args) {
    System.exit(WorkerMain.run(worker, args));
  }
}
