package exampled;

/** The error with which a worker fails its run. The user sees its code, message and cause. */
public final class IsolatedServiceException extends Exception {
  private static final long serialVersionUID = 1;

  private final int errorCode;

  /** Makes an error with a code of the worker's own choosing. */
  public IsolatedServiceException(int errorCode) {
    this(errorCode, null, null);
  }

  /** Makes an error with a code and a cause. */
  public IsolatedServiceException(int errorCode, Throwable cause) {
    this(errorCode, null, cause);
  }

  /** Makes an error with a code, a message and a cause, of which the last two may be null. */
  public IsolatedServiceException(int errorCode, String message, Throwable cause) {
    super(message, cause);
    this.errorCode = errorCode;
  }

  /** Returns the code that the worker chose. */
  public int getErrorCode() {
    return errorCode;
  }
}
