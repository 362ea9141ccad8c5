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
import org.apache.spark.TaskKilledException;
import org.jspecify.annotations.Nullable;

/**
 * Runs the callbacks of futures on a task's own thread, so that they never block the engine's or
 * the verifier's thread that completes them.
 */
public final class CompletionQueue {
  private final BlockingQueue<Runnable> completed = new LinkedBlockingQueue<>();
  private final Set<Future<?>> pending = Sets.newIdentityHashSet();
  private @Nullable Throwable failure;

  /** Queues {@code then} once the work succeeds. If it fails, {@link #check} throws instead. */
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"}) // By identity.
  public <T> void when(CompletableFuture<T> work, Consumer<T> then) {
    pending.add(work);
    work.whenComplete(
        (value, fault) ->
            completed.add(
                () -> {
                  pending.remove(work);
                  if (fault == null) {
                    then.accept(value);
                  } else if (failure == null) {
                    failure = fault;
                  }
                }));
  }

  /** Runs the callbacks that are queued now. Later ones wait, so that this call always ends. */
  public void handle() {
    List<Runnable> ready = new ArrayList<>();
    completed.drainTo(ready);
    ready.forEach(Runnable::run);
  }

  /** Waits up to 100 ms for one callback, and runs it. */
  public void await() {
    try {
      Runnable next = completed.poll(100, TimeUnit.MILLISECONDS);
      if (next != null) {
        next.run();
      }
    } catch (InterruptedException e) {
      failure = e;
    }
  }

  /** Throws if any work has failed, or if Spark has set the flag that kills the task. */
  public void check() {
    if (TaskContext.get() != null && TaskContext.get().isInterrupted()) {
      throw new TaskKilledException();
    }
    if (failure != null) {
      throw new CompletionException(failure);
    }
  }

  /** Waits for all the results, in order. On a failure or a task kill, it cancels the rest. */
  public static <T> List<T> all(List<CompletableFuture<T>> work) {
    CompletionQueue completions = new CompletionQueue();
    work.forEach(one -> completions.when(one, result -> {}));
    try {
      while (!completions.pending.isEmpty()) {
        completions.await();
        completions.check();
      }
      return work.stream().map(CompletableFuture::join).toList();
    } finally {
      completions.cancel();
    }
  }

  public void cancel() {
    pending.forEach(work -> work.cancel(false));
  }
}
