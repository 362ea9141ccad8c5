package whetstone.internal.jobs.spark.runtime;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Brings the results of futures to one task's thread, so that the thread which completes them, an
 * engine's or a verifier's, is never held up.
 */
public final class CompletionQueue {
  private final BlockingQueue<Runnable> arrived = new LinkedBlockingQueue<>();
  private final Set<Future<?>> pending = Sets.newIdentityHashSet();
  private @Nullable Throwable failure;

  /** {@code then} never hears of work that failed: {@link #check} throws instead. */
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"}) // By identity.
  public <T> void when(CompletableFuture<T> work, Consumer<T> then) {
    pending.add(work);
    work.whenComplete(
        (value, fault) ->
            arrived.add(
                () -> {
                  pending.remove(work);
                  if (fault == null) {
                    then.accept(value);
                  } else if (failure == null) {
                    failure = fault;
                  }
                }));
  }

  /** Handles the results that are there now and no later ones, so that it always ends. */
  public void handle() {
    List<Runnable> ready = new ArrayList<>();
    arrived.drainTo(ready);
    ready.forEach(Runnable::run);
  }

  /** Waits a moment for one result, and handles it. */
  public void await() {
    try {
      Runnable next = arrived.poll(100, TimeUnit.MILLISECONDS);
      if (next != null) {
        next.run();
      }
    } catch (InterruptedException e) {
      failure = e;
    }
  }

  /** Throws if any work has failed, or if Spark has set the flag that kills the task. */
  public void check() {
    if (TaskContext.get() != null) {
      TaskContext.get().killTaskIfInterrupted();
    }
    if (failure != null) {
      throw new CompletionException(failure);
    }
  }

  /** The results of all {@code work}, in order. If that cannot be, the rest is cancelled. */
  public static <T> List<T> all(List<CompletableFuture<T>> work) {
    CompletionQueue inbox = new CompletionQueue();
    work.forEach(one -> inbox.when(one, result -> {}));
    try {
      while (!inbox.pending.isEmpty()) {
        inbox.await();
        inbox.check();
      }
      return work.stream().map(CompletableFuture::join).toList();
    } finally {
      inbox.cancel();
    }
  }

  public void cancel() {
    pending.forEach(work -> work.cancel(false));
  }
}
