package exampled;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/**
 * The receiver of one run's records. Any thread may call it. End the run with one of {@code
 * onResult} and {@code onError}, after which every call throws IllegalStateException.
 */
public final class TrainingExamplesReceiver
    implements OutcomeReceiver<TrainingExamplesOutput, IsolatedServiceException> {
  /** It completes when the run has ended, exceptionally if the worker or the output failed. */
  final CompletableFuture<Void> outcome = new CompletableFuture<>();

  private final WorkerOutput output;

  TrainingExamplesReceiver(WorkerOutput output) {
    this.output = output;
  }

  /** Sends a record within a tenth of a second. It waits while the daemon is behind. */
  public void send(TrainingExampleRecord record) {
    use(() -> output.add(record.message()));
  }

  /** Ends the run with success, after the records that were sent. */
  public void onResult() {
    end(OptionalInt.empty());
  }

  /** Sends the output's records, and ends the run with success. */
  @Override
  public synchronized void onResult(TrainingExamplesOutput result) {
    if (result == null) {
      fail(new NullPointerException("the worker's result is null"));
      return;
    }
    result.getTrainingExampleRecords().forEach(this::send);
    onResult();
  }

  /** Fails the run. The records up to the last token that was sent stay stored. */
  @Override
  public void onError(IsolatedServiceException error) {
    if (error.getMessage() != null) {
      System.err.println(error.getMessage());
    }
    if (error.getCause() != null) {
      System.err.println(WorkerMain.describe(error.getCause()));
    }
    end(OptionalInt.of(error.getErrorCode()));
  }

  /** Sends the records that are waiting for their frame to fill. */
  synchronized void flush() {
    if (!outcome.isDone()) {
      use(output::flush);
    }
  }

  /** Ends the run because of an exception that the worker did not catch. */
  synchronized void fail(Throwable cause) {
    try {
      flush();
    } finally {
      outcome.completeExceptionally(cause);
    }
  }

  private synchronized void end(OptionalInt errorCode) {
    use(() -> output.end(errorCode));
    outcome.complete(null);
  }

  private interface Step {
    void run() throws IOException;
  }

  // An error of the output fails the run even if the worker catches the exception.
  private synchronized void use(Step step) {
    if (outcome.isDone()) {
      throw new IllegalStateException("this run has ended already");
    }
    try {
      step.run();
    } catch (IOException e) {
      outcome.completeExceptionally(e);
      throw new UncheckedIOException(e);
    } catch (ExampledException e) {
      outcome.completeExceptionally(e);
      throw e;
    }
  }
}
