package whetstone.internal.model.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.model.files.LoopbackHub.COMMIT;
import static whetstone.internal.model.files.LoopbackHub.MODEL;
import static whetstone.internal.model.files.LoopbackHub.status;

import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.ModelException;

/** Downloads that meet faults. */
@Timeout(60)
class HubDownloadTest {
  private static final String NAME = "owner/model";
  private static final String SHARD =
      ModelFiles.shardNames(MODEL.resolve(ModelFiles.WEIGHT_INDEX)).first();

  @TempDir Path home;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private LoopbackHub hub;

  @BeforeEach
  void start() throws IOException {
    hub = new LoopbackHub(home);
  }

  @AfterEach
  void stop() {
    hub.close();
    threads.shutdownNow();
  }

  @Test
  void anOutageIsTriedSixTimesWithLongerWaits() {
    hub.fail("HEAD", "config.json", repeat(9, status(503)));
    assertThatThrownBy(() -> hub.open(NAME))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("HTTP 503");
    assertThat(hub.waits()).containsExactly(1L, 2L, 4L, 8L, 16L);
  }

  @Test
  void anEndpointThatIsNotThereIsGivenUpSooner() {
    hub.close();
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContaining("HF_ENDPOINT");
    assertThat(hub.waits()).containsExactly(1L, 2L);
  }

  @Test
  void aRateLimitIsWaitedOutWithinABound() throws IOException {
    String date =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(ZonedDateTime.now(ZoneOffset.UTC).plusDays(1));
    hub.fail(
        "GET",
        SHARD,
        status(429, "Retry-After", "7"),
        status(429, "RateLimit", "\"resolvers\";r=0;t=55"),
        status(429, "Retry-After", "99999999999"),
        status(429, "Retry-After", date),
        status(429, "RateLimit", "\"resolvers\";r=9;t=55"));
    assertWhole(hub.open(NAME));
    assertThat(hub.waits()).containsExactly(7L, 56L, 301L, 301L, 16L);
    assertThat(hub.notes.get(1)).contains(SHARD, "rate limit", "56 s");
  }

  @Test
  void silenceEndsAtTheTimeLimit() throws IOException {
    hub.environment.put("HF_HUB_ETAG_TIMEOUT", "0.25");
    hub.environment.put("HF_HUB_DOWNLOAD_TIMEOUT", "0.25");
    hub.fail("HEAD", SHARD, hub.silent());
    hub.fail("GET", SHARD, hub.stallsAt(100));
    assertWhole(hub.open(NAME));
    assertThat(hub.notes)
        .filteredOn(note -> note.contains(SHARD) && note.contains("timed out"))
        .hasSizeGreaterThan(1);
    assertThat(hub.ranges(SHARD)).endsWith("bytes=100-");
  }

  @Test
  void anAbsurdTimeLimitWorks() throws IOException {
    hub.environment.put("HF_HUB_ETAG_TIMEOUT", "1500000000");
    hub.environment.put("HF_HUB_DOWNLOAD_TIMEOUT", "9".repeat(30));
    assertWhole(hub.open(NAME));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDownloadOutlastsAnyBreaksThatLeaveItFurther(boolean ignoresRanges) throws IOException {
    hub.ignoresRanges = ignoresRanges;
    hub.fail(
        "GET",
        SHARD,
        IntStream.rangeClosed(1, 8)
            .mapToObj(i -> hub.breaksAt(10 * i))
            .toArray(HttpHandler[]::new));
    assertWhole(hub.open(NAME));
    assertThat(hub.ranges(SHARD)).hasSize(9).startsWith("", "bytes=10-").endsWith("bytes=80-");
  }

  @Test
  void theNextRunGoesOnWhereOneGaveUp() throws IOException {
    hub.ignoresRanges = true;
    // The first break follows new bytes, and the six after it use up the attempts.
    hub.fail("GET", SHARD, repeat(7, hub.breaksAt(100)));
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContaining("after 100 of");
    hub.ignoresRanges = false;
    hub.requests.clear();
    assertWhole(hub.open(NAME));
    assertThat(hub.ranges(SHARD)).containsExactly("bytes=100-");
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 10_000_000})
  void aSpoiltPartialFileIsDropped(int length) throws IOException {
    Path blob = hub.open(NAME).resolve(SHARD).toRealPath();
    Files.delete(blob);
    Files.write(Path.of(blob + ".whetstone.incomplete"), new byte[length]);
    assertWhole(hub.open(NAME));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWrongHashNeverEntersTheCache(boolean large) throws IOException {
    String file = large ? SHARD : "tokenizer.json";
    Path blob = hub.open(NAME).resolve(file).toRealPath();
    Files.delete(blob);
    hub.fail("GET", file, repeat(3, hub.damaged()));
    assertThatThrownBy(() -> hub.open(NAME)).hasMessageContainingAll(file, "damaged");
    assertThat(blob).doesNotExist();
    assertThat(partials()).isEmpty();
    assertWhole(hub.open(NAME));
  }

  @Test
  void threadsThatWantOneFileFetchItOnce() throws Exception {
    Callable<Path> open = () -> hub.open(NAME);
    for (Future<Path> snapshot : threads.invokeAll(Collections.nCopies(4, open))) {
      assertWhole(snapshot.get());
    }
    assertThat(hub.ranges(SHARD)).hasSize(1);
  }

  @Test
  void aProcessWaitsForAnotherAndTakesOverWhenThatIsKilled() throws Exception {
    hub.environment.put("HF_HUB_DOWNLOAD_TIMEOUT", "60");
    hub.fail("GET", SHARD, hub.stallsAt(100));
    ProcessBuilder command =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@../.mvn/test-jvm.options",
                "-cp",
                System.getProperty("java.class.path"),
                Download.class.getName())
            .redirectErrorStream(true);
    command.environment().keySet().removeIf(name -> name.matches("HF_.*|TRANSFORMERS_.*"));
    command.environment().putAll(hub.environment);
    Process other = command.start();
    try {
      while (hub.ranges(SHARD).isEmpty()
          || partials().stream().noneMatch(file -> file.toFile().length() == 100)) {
        assertThat(other.isAlive()).isTrue();
        Thread.sleep(10);
      }
      Future<Path> snapshot = threads.submit(() -> hub.open(NAME));
      while (hub.notes.isEmpty()) {
        Thread.sleep(10);
      }
      assertThat(hub.notes.get(0)).contains("waiting for another process");
      other.destroyForcibly();
      assertWhole(snapshot.get());
      assertThat(hub.ranges(SHARD)).containsExactly("", "bytes=100-");
    } finally {
      other.destroyForcibly().waitFor();
    }
  }

  static final class Download {
    public static void main(String[] arguments) {
      ModelFiles.open(NAME);
    }
  }

  private static HttpHandler[] repeat(int times, HttpHandler answer) {
    return Collections.nCopies(times, answer).toArray(HttpHandler[]::new);
  }

  private List<Path> partials() throws IOException {
    try (Stream<Path> files = Files.list(home.resolve("hub/models--owner--model/blobs"))) {
      return files.filter(file -> file.toString().endsWith(".incomplete")).toList();
    }
  }

  private void assertWhole(Path snapshot) throws IOException {
    assertThat(snapshot).hasFileName(COMMIT);
    assertThat(ModelFiles.open(snapshot.toString()).fingerprint())
        .isEqualTo(ModelFiles.open(MODEL.toString()).fingerprint());
    assertThat(partials()).isEmpty();
  }
}
