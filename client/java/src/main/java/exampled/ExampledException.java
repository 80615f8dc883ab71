package exampled;

import java.util.Optional;

/** The failure of a call. It has a nested subclass for each status code. */
public class ExampledException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;
  private transient Refusal refusal;

  private ExampledException(int code, String message) {
    super(message);
    this.code = code;
  }

  /** Returns the canonical status code, as in gRPC. */
  public int code() {
    return code;
  }

  /** Returns the record that caused the failure, if one record did. */
  public Optional<Refusal> refusal() {
    return Optional.ofNullable(refusal);
  }

  static ExampledException of(exampled.wire.Error error) {
    exampled.wire.Refusal refused = error.getRefusal();
    Refusal refusal =
        error.hasRefusal()
            ? new Refusal(refused.getIndex(), refused.getReason(), new byte[0])
            : null;
    return of(error.getCode(), error.getMessage(), refusal);
  }

  static ExampledException of(int code, String message, Refusal refusal) {
    ExampledException exception = ofCode(code, message);
    exception.refusal = refusal;
    return exception;
  }

  private static ExampledException ofCode(int code, String message) {
    return switch (code) {
      case 1 -> new Cancelled(message);
      case 3 -> new InvalidArgument(message);
      case 4 -> new DeadlineExceeded(message);
      case 5 -> new NotFound(message);
      case 6 -> new AlreadyExists(message);
      case 7 -> new PermissionDenied(message);
      case 8 -> new ResourceExhausted(message);
      case 9 -> new FailedPrecondition(message);
      case 10 -> new Aborted(message);
      case 11 -> new OutOfRange(message);
      case 12 -> new Unimplemented(message);
      case 13 -> new Internal(message);
      case 14 -> new Unavailable(message);
      case 15 -> new DataLoss(message);
      default -> new ExampledException(code, message);
    };
  }

  /** The thread was interrupted, or the reader was cancelled or closed. */
  public static final class Cancelled extends ExampledException {
    private static final long serialVersionUID = 1;

    Cancelled(String message) {
      super(1, message);
    }
  }

  /** A record, token, name or option is wrong, and will be wrong next time too. */
  public static final class InvalidArgument extends ExampledException {
    private static final long serialVersionUID = 1;

    InvalidArgument(String message) {
      super(3, message);
    }
  }

  /** A worker was killed at its timeout. */
  public static final class DeadlineExceeded extends ExampledException {
    private static final long serialVersionUID = 1;

    DeadlineExceeded(String message) {
      super(4, message);
    }
  }

  /** There is no such collection, cursor or record. */
  public static final class NotFound extends ExampledException {
    private static final long serialVersionUID = 1;

    NotFound(String message) {
      super(5, message);
    }
  }

  /** A different record already has that token. */
  public static final class AlreadyExists extends ExampledException {
    private static final long serialVersionUID = 1;

    AlreadyExists(String message) {
      super(6, message);
    }
  }

  /** The socket's permissions or the daemon's access rules do not allow this. */
  public static final class PermissionDenied extends ExampledException {
    private static final long serialVersionUID = 1;

    PermissionDenied(String message) {
      super(7, message);
    }
  }

  /** The disk is full, or a quota is used up. */
  public static final class ResourceExhausted extends ExampledException {
    private static final long serialVersionUID = 1;

    ResourceExhausted(String message) {
      super(8, message);
    }
  }

  /** The call is not possible in the present state. The message says what to do first. */
  public static final class FailedPrecondition extends ExampledException {
    private static final long serialVersionUID = 1;

    FailedPrecondition(String message) {
      super(9, message);
    }
  }

  /** A newer reader or writer has taken over, so this one should stop. */
  public static final class Aborted extends ExampledException {
    private static final long serialVersionUID = 1;

    Aborted(String message) {
      super(10, message);
    }
  }

  /** The store no longer has the history that a token belongs to. */
  public static final class OutOfRange extends ExampledException {
    private static final long serialVersionUID = 1;

    OutOfRange(String message) {
      super(11, message);
    }
  }

  /** The daemon is too old to know this request. */
  public static final class Unimplemented extends ExampledException {
    private static final long serialVersionUID = 1;

    Unimplemented(String message) {
      super(12, message);
    }
  }

  /** The daemon's disk failed a read or a write. */
  public static final class Internal extends ExampledException {
    private static final long serialVersionUID = 1;

    Internal(String message) {
      super(13, message);
    }
  }

  /** The daemon cannot be reached, or has stopped answering. */
  public static final class Unavailable extends ExampledException {
    private static final long serialVersionUID = 1;

    Unavailable(String message) {
      super(14, message);
    }
  }

  /** The store is damaged. */
  public static final class DataLoss extends ExampledException {
    private static final long serialVersionUID = 1;

    DataLoss(String message) {
      super(15, message);
    }
  }
}
