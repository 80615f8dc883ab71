package exampled;

import java.io.IOException;
import java.util.OptionalInt;

/** Where a worker's records go: to the daemon, or to standard output in a run by hand. */
interface WorkerOutput {
  void add(exampled.wire.TrainingExampleRecord message) throws IOException;

  void flush() throws IOException;

  /** Ends the run, which has failed if there is an error code. */
  void end(OptionalInt errorCode) throws IOException;
}
