package exampled;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** One run of a worker, whether the daemon or a user started it. */
final class WorkerMain {
  private static final int FAILURE = 1;
  private static final int USAGE_ERROR = 2;
  // Records are sent at least this often, so that a run which times out has still made progress.
  private static final long FLUSH_MILLIS = 100;
  // This is as long as the daemon lets a worker live after its end.
  private static final long CLEAN_UP_MILLIS = 1000;
  // The daemon shows only the last 2 KB of what a worker printed, and a whole trace is longer.
  private static final int SHOWN_FRAMES = 5;
  private static final int SHOWN_CAUSES = 3;

  private WorkerMain() {}

  /** Returns the exit status. */
  static int run(StreamingWorker worker, String[] args) {
    String descriptor = System.getenv("EXAMPLED_WORKER_FD");
    List<String> arguments = List.of(args);
    try {
      if (descriptor != null) {
        DaemonOutput daemon = new DaemonOutput(Integer.parseInt(descriptor));
        return call(worker, new TrainingExamplesInput(daemon.readInput(), arguments), daemon);
      }
      if (arguments.contains("--help")) {
        System.out.print(WorkerArguments.HELP);
        return 0;
      }
      WorkerArguments given = new WorkerArguments(arguments);
      return call(worker, given.input(), new DryRun(given.replace()));
    } catch (IOException | IllegalArgumentException e) {
      System.err.println("worker: " + e.getMessage());
      return USAGE_ERROR;
    }
  }

  /** Gives an exception and its causes, each with the top of its stack. */
  static String describe(Throwable failure) {
    StringBuilder text = new StringBuilder();
    Throwable cause = failure;
    for (int i = 0; cause != null && i < SHOWN_CAUSES; i++, cause = cause.getCause()) {
      text.append(i == 0 ? "" : "\nCaused by: ").append(cause);
      Arrays.stream(cause.getStackTrace())
          .limit(SHOWN_FRAMES)
          .forEach(frame -> text.append("\n  at ").append(frame));
    }
    return text.toString();
  }

  private static void callAndCatch(
      StreamingWorker worker, TrainingExamplesInput input, TrainingExamplesReceiver receiver) {
    try {
      try {
        worker.onTrainingExamples(input, receiver);
      } catch (IsolatedServiceException e) {
        receiver.onError(e);
      }
    } catch (Exception | Error e) {
      receiver.fail(e);
    }
  }

  private static int call(
      StreamingWorker worker, TrainingExamplesInput input, WorkerOutput output) {
    TrainingExamplesReceiver receiver = new TrainingExamplesReceiver(output);
    // A thread that dies may be the one that was to answer.
    if (Thread.getDefaultUncaughtExceptionHandler() == null) {
      Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> receiver.fail(failure));
    }
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(receiver::flush, FLUSH_MILLIS, FLUSH_MILLIS, TimeUnit.MILLISECONDS);
    // The call has a thread of its own, since it may be waiting for another that has failed.
    Thread calling = new Thread(() -> callAndCatch(worker, input, receiver), "worker");
    calling.start();
    try {
      receiver.outcome.join();
      // The worker may still be cleaning up after its answer.
      calling.join(CLEAN_UP_MILLIS);
      return 0;
    } catch (InterruptedException e) {
      return 0;
    } catch (CompletionException e) {
      Throwable cause = e.getCause();
      boolean ours = cause instanceof ExampledException;
      System.err.println("worker: " + (ours ? cause.getMessage() : describe(cause)));
      return FAILURE;
    }
  }
}
