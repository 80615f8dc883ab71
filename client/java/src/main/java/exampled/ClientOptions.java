package exampled;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/** How to reach the daemon. A client passes these options on to its readers and writers. */
public final class ClientOptions {
  private static final Path SYSTEM_SOCKET = Path.of("/run/exampled.sock");

  private Path socket;
  private Duration retryFor = Duration.ofSeconds(30);
  private Consumer<String> onNotice = Endpoint::warn;

  /** Starts with the defaults. */
  public ClientOptions() {}

  /**
   * Sets the daemon's socket. The default is {@code $EXAMPLED_SOCKET}, or else the user's socket,
   * or the system's if only that exists.
   */
  public ClientOptions socket(Path path) {
    socket = Objects.requireNonNull(path);
    return this;
  }

  /**
   * Sets how long to keep trying once the daemon has gone away or has stopped answering. The
   * default is 30 seconds. With {@code ChronoUnit.FOREVER.getDuration()} there is no limit, and a
   * writer then also waits for a full disk to have room.
   */
  public ClientOptions retryFor(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("retryFor may not be negative, but is " + time);
    }
    retryFor = time;
    return this;
  }

  /**
   * Receives the daemon's warnings, which otherwise go to the System.Logger "exampled". A writer
   * calls it on the writer's own thread. It may not call the client, and what it throws is logged.
   */
  public ClientOptions onNotice(Consumer<String> receiver) {
    onNotice = Objects.requireNonNull(receiver);
    return this;
  }

  Endpoint endpoint() {
    Path path = socket != null ? socket : defaultSocket();
    return new Endpoint(path.toAbsolutePath(), Deadline.nanos(retryFor), onNotice);
  }

  private static Path defaultSocket() {
    String chosen = variable("EXAMPLED_SOCKET");
    if (!chosen.isEmpty()) {
      return Path.of(chosen);
    }
    Path folder = Path.of(variable("XDG_RUNTIME_DIR"));
    if (!folder.isAbsolute()) {
      Path state = Path.of(variable("XDG_STATE_HOME"));
      String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
      folder = (state.isAbsolute() ? state : Path.of(home, ".local/state")).resolve("exampled");
    }
    Path user = folder.resolve("exampled.sock");
    return !Files.exists(user) && Files.exists(SYSTEM_SOCKET) ? SYSTEM_SOCKET : user;
  }

  private static String variable(String name) {
    return System.getenv().getOrDefault(name, "");
  }
}
