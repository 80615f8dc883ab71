import exampled.ExampleBuilder;
import exampled.IsolatedServiceException;
import exampled.IsolatedWorker;
import exampled.OutcomeReceiver;
import exampled.TrainingExampleRecord;
import exampled.TrainingExamplesInput;
import exampled.TrainingExamplesOutput;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** A worker that gives the next three squares in each run, up to that of 100. */
public final class SquaresWorker implements IsolatedWorker {
  private final Executor background = Executors.newSingleThreadExecutor();

  @Override
  public void onTrainingExamples(
      TrainingExamplesInput input,
      OutcomeReceiver<TrainingExamplesOutput, IsolatedServiceException> receiver) {
    background.execute(() -> receiver.onResult(squaresAfter(input.getResumptionToken())));
  }

  private static TrainingExamplesOutput squaresAfter(byte[] token) {
    int done = token == null ? 0 : token[0];
    TrainingExamplesOutput.Builder output = new TrainingExamplesOutput.Builder();
    for (int x = done + 1; x <= Math.min(done + 3, 100); x++) {
      byte[] example = new ExampleBuilder().putLongs("x", x).putLongs("y", x * x).build();
      output.addTrainingExampleRecord(
          new TrainingExampleRecord.Builder()
              .setTrainingExample(example)
              .setResumptionToken((byte) x)
              .build());
    }
    return output.build();
  }

  public static void main(String[] args) {
    IsolatedWorker.run(new SquaresWorker(), args);
  }
}
