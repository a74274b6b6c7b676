package ai.linnet;

/** A bad model or input, with a message that names the cause. */
public final class LinnetException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** In the order of linnet_status. */
  public enum Status {
    OK,
    INVALID_ARGUMENT,
    FILE_ERROR,
    INVALID_MODEL,
    INVALID_INPUT,
    UNSUPPORTED,
    OUT_OF_MEMORY,
    INTERNAL_ERROR,
    OVER_LIMIT,
    CANCELLED,
    NOT_FINITE
  }

  private final Status status;

  LinnetException(int status, byte[] message) {
    this(status < Status.values().length ? Status.values()[status] : Status.INTERNAL_ERROR, Native.text(message));
  }

  LinnetException(Status status, String message) {
    super(message);
    this.status = status;
  }

  public Status status() { return status; }
}
