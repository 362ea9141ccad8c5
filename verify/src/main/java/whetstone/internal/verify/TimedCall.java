package whetstone.internal.verify;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a call of a plug-in on a thread of its own, so that its caller can give up on it. */
final class TimedCall<T> implements Callable<T> {
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("whetstone-plug-in-%d").build());

  /** How long an interrupted call has to end by itself. */
  private static final Executor AFTER_GRACE =
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, THREADS);

  private final Supplier<T> work;

  /** The thread that is inside the call, if any is. */
  private @Nullable Thread thread;

  private TimedCall(Supplier<T> work) {
    this.work = work;
  }

  /** Returns the result, or throws what the call threw. A call past the limit is ended. */
  static <T> T within(Duration limit, Supplier<T> work) throws Throwable {
    TimedCall<T> call = new TimedCall<>(work);
    Future<T> result = THREADS.submit(call);
    try {
      return requireNonNull(Uninterruptibles.getUninterruptibly(result, limit), "it returned null");
    } catch (ExecutionException failure) {
      throw requireNonNullElse(failure.getCause(), failure);
    } catch (TimeoutException late) {
      result.cancel(true);
      AFTER_GRACE.execute(call::stopIfBusy);
      throw new ExpiredException(limit);
    }
  }

  /** Differs from a {@link TimeoutException}, which a plug-in might throw itself. */
  static final class ExpiredException extends Exception {
    private static final long serialVersionUID = 1;

    ExpiredException(Duration limit) {
      super("took longer than its time limit of %s s".formatted(limit.toMillis() / 1000.0));
    }
  }

  @Override
  public T call() {
    enter(Thread.currentThread());
    try {
      return work.get();
    } finally {
      enter(null);
    }
  }

  private synchronized void enter(@Nullable Thread current) {
    thread = current;
  }

  /**
   * Throws an error into a loop that ignores interrupts, which would otherwise keep a core busy for
   * good. To the plug-in this is like a stack overflow, which can also strike anywhere.
   */
  @SuppressWarnings({"deprecation", "removal"})
  private synchronized void stopIfBusy() {
    if (thread != null && thread.getState() == Thread.State.RUNNABLE) {
      try {
        thread.stop();
      } catch (UnsupportedOperationException sinceJava20) {
        System.err.println(
            "Warning: a verifier ignores its interrupt, and this Java cannot stop it. It keeps a core busy until it returns.");
      }
    }
  }
}
