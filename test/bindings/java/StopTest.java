// Takes a model that adds 1 to x in each of its "trips" trips. The process may lock only 64 KB, and the second model is
// larger.
import static checks.Checks.*;

import ai.linnet.*;
import java.io.File;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

public final class StopTest {
  private interface Run {
    void run(Session session) throws InterruptedException;
  }

  /** A run that would never end, on a thread of its own. */
  private static final class EndlessRun extends Thread {
    final Session session;
    private final Run run;
    private final CompletableFuture<Exception> failure = new CompletableFuture<>();

    EndlessRun(Model model, Run run) {
      session = new Session(model, new Session.Options().limit(Session.Limit.LOOP_TRIPS, Long.MAX_VALUE));
      session.setInput("x", Tensor.of(new float[1]));
      session.setInput("trips", Tensor.of(new long[] {Long.MAX_VALUE}));
      this.run = run;
      setDaemon(true);
      start();
    }

    @Override
    public void run() {
      try {
        run.run(session);
        failure.complete(null);
      } catch (InterruptedException | RuntimeException error) {
        failure.complete(isInterrupted() ? new Exception("still interrupted") : error);
      }
    }

    EndlessRun underWay() {
      while (Arrays.stream(getStackTrace()).noneMatch(frame -> frame.getClassName().equals("ai.linnet.Native")))
        check(isAlive());
      return this;
    }

    Exception failure() throws Exception { return failure.get(60, TimeUnit.SECONDS); }
  }

  private static void stillRuns(Session session) throws InterruptedException {
    session.setInput("trips", Tensor.of(new long[] {3}));
    session.runInterruptibly();
    same(session.output("y1").floats(), 3);
  }

  private static void aCloseEndsARun(Model model) throws Exception {
    for (Run run : new Run[] {Session::run, Session::runInterruptibly, session -> session.prepare(false)}) {
      EndlessRun endless = new EndlessRun(model, run).underWay();
      endless.session.close();
      check(endless.failure() instanceof IllegalStateException);
      check(endless.failure().getMessage().contains("closed"));
    }
    // Here the close may come before the run, or just as it begins.
    for (int i = 0; i < 100; ++i) {
      EndlessRun endless = new EndlessRun(model, Session::run);
      for (int spin = 0; spin < 100 * i; ++spin) Thread.onSpinWait();
      endless.session.close();
      endless.session.cancel();
      check(endless.failure() instanceof IllegalStateException);
    }
  }

  private static void aCancelEndsARun(Model model) throws Exception {
    EndlessRun endless = new EndlessRun(model, Session::run).underWay();
    for (; endless.isAlive(); endless.join(1)) endless.session.cancel();
    check(((LinnetException) endless.failure()).status() == LinnetException.Status.CANCELLED);
    stillRuns(endless.session);
  }

  private static void anInterruptEndsOnlyAnInterruptibleRun(Model model) throws Exception {
    EndlessRun endless = new EndlessRun(model, Session::runInterruptibly).underWay();
    endless.interrupt();
    check(endless.failure() instanceof InterruptedException);
    stillRuns(endless.session);

    Thread.currentThread().interrupt();
    same(endless.session.run(Map.of("trips", Tensor.of(new long[] {100_000}))).get("y1").floats(), 100_000);
    try {
      stillRuns(endless.session);
      check(false);
    } catch (InterruptedException expected) {
      check(!Thread.interrupted());
    }
  }

  private static void aRefusedLockLeavesTheSessionUsable(Model model) {
    try (Session session = new Session(model)) {
      session.setInput("x", Tensor.of(new float[] {2}, 1));
      check(refuses(LinnetException.class, "cannot lock", () -> session.prepare(true)).status()
          == LinnetException.Status.OUT_OF_MEMORY);
      session.run();
      check(session.output("y").floats()[30_000] == 30_002);
    }
  }

  public static void main(String[] paths) throws Exception {
    Model model = Model.load(new File(paths[0]));
    aCloseEndsARun(model);
    aCancelEndsARun(model);
    anInterruptEndsOnlyAnInterruptibleRun(model);
    aRefusedLockLeavesTheSessionUsable(Model.load(new File(paths[1])));
    System.out.println("passed");
  }
}
