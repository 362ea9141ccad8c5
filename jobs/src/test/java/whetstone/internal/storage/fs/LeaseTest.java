package whetstone.internal.storage.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.jobs.S3Server;

/** It lies in this module for the S3 driver. Local folders stand for those without conditions. */
@Timeout(120)
class LeaseTest implements FolderLock.Listener {
  private static final Duration TERM = Duration.ofSeconds(1);

  @TempDir Path temporary;
  private final CountDownLatch lost = new CountDownLatch(1);
  private final List<String> notes = new CopyOnWriteArrayList<>();

  @Override
  public void waiting(String note) {
    notes.add(note);
  }

  @Override
  public void lost() {
    lost.countDown();
  }

  private Location folder(boolean remote) throws Exception {
    return remote ? S3Server.bucket().resolve("run") : Location.of(temporary + "/run");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLiveHolderKeepsItAndADeadOneDoesNot(boolean remote) throws Exception {
    Location folder = folder(remote);
    try (FolderLease first = FolderLease.take(folder, "first", TERM, this)) {
      assertThatThrownBy(() -> FolderLease.take(folder, "second", TERM.multipliedBy(10), this))
          .hasMessageContaining(folder + " is in use by first");
      first.confirm();
    }
    assertThat(folder.children()).isEmpty();

    folder.resolve(FolderLease.FILE).write("killed\n0\n7\n");
    try (FolderLease second = FolderLease.take(folder, "second", TERM, this)) {
      second.confirm();
      assertThat(folder.resolve(FolderLease.FILE).read()).startsWith("second\n");
      assertThat(notes).last().asString().contains("was held by killed");
    }
    assertThat(lost.getCount()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHolderThatLostItStopsAndLeavesTheNewLease(boolean remote) throws Exception {
    Location folder = folder(remote);
    try (FolderLease first = FolderLease.take(folder, "first", TERM, this)) {
      // Its monitor holds the heartbeat still, as a long pause would.
      synchronized (first) {
        folder.resolve(FolderLease.FILE).write("second\n0\n0\n");
      }
      lost.await();
      assertThatThrownBy(first::confirm)
          .hasMessageContainingAll(folder.toString(), "taken over by second");
    }
    assertThat(folder.resolve(FolderLease.FILE).read()).startsWith("second\n");
  }

  @Test
  void ofManyThatStartAtOnceOneGetsIt() throws Exception {
    Location folder = folder(true);
    assertThat(folder.exists()).isFalse();
    ExecutorService threads = Executors.newCachedThreadPool();
    Callable<FolderLease> take = () -> FolderLease.take(folder, "one", TERM.multipliedBy(10), this);
    List<FolderLease> taken = new ArrayList<>();
    for (Future<FolderLease> attempt : threads.invokeAll(Collections.nCopies(6, take))) {
      try {
        taken.add(attempt.get());
      } catch (ExecutionException refused) {
        assertThat(refused).hasMessageContaining("is in use by one");
      }
    }
    threads.shutdown();
    taken.forEach(FolderLease::close);
    assertThat(taken).hasSize(1);
  }
}
