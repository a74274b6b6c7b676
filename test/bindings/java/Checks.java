// The assertions that the tests of the Java binding share.
package checks;

import java.util.Arrays;

public final class Checks {
  public static void check(boolean holds) {
    if (!holds) throw new AssertionError();
  }

  public static void same(float[] got, float... want) {
    if (!Arrays.equals(got, want)) throw new AssertionError(Arrays.toString(got));
  }

  public static <T extends RuntimeException> T refuses(Class<T> type, String message, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException error) {
      if (type.isInstance(error) && error.getMessage().contains(message)) return type.cast(error);
      throw error;
    }
    throw new AssertionError("nothing said " + message);
  }
}
