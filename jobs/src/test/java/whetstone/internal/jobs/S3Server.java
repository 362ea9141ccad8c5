package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import whetstone.internal.storage.fs.Location;

/** One real S3 server on loopback for all tests, which are skipped without WHETSTONE_WEED. */
public final class S3Server {
  public static final String SECRET = "loopback-secret";

  private static final String SETTING = "spark.hadoop.fs.s3a.";
  private static int port;
  private static int buckets;

  private S3Server() {}

  /** A new, empty bucket. */
  public static synchronized Location bucket() throws IOException, InterruptedException {
    assumeTrue(System.getenv("WHETSTONE_WEED") != null, "WHETSTONE_WEED is not set");
    if (port == 0) {
      start();
    }
    String name = "bucket-" + ++buckets;
    Process create =
        new ProcessBuilder(
                ("curl -fsS --noproxy * --retry 60 --retry-delay 1 --retry-all-errors -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -H x-amz-content-sha256:UNSIGNED-PAYLOAD -u tester:%s 127.0.0.1:%d/%s")
                    .formatted(SECRET, port, name)
                    .split(" "))
            .redirectErrorStream(true)
            .start();
    String said = new String(create.getInputStream().readAllBytes(), UTF_8);
    assertThat(create.waitFor()).as(said).isZero();
    return Location.of("s3a://" + name);
  }

  /** Sets one of S3A's settings for a bucket that has not been used yet. */
  public static void set(Location bucket, String key, String value) {
    System.setProperty(SETTING + "bucket." + bucket.name() + "." + key, value);
  }

  private static void start() throws IOException {
    int first = freePorts();
    // With all of these set, S3A asks no other host for anything.
    System.setProperty("aws.disableEc2Metadata", "true");
    Map.of(
            "endpoint", "http://127.0.0.1:" + first,
            "endpoint.region", "us-east-1",
            "aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key", "tester",
            "secret.key", SECRET)
        .forEach((key, value) -> System.setProperty(SETTING + key, value));
    Path folder = Files.createTempDirectory("whetstone-s3");
    Process server =
        new ProcessBuilder("../.ci/s3-server", folder.toString(), String.valueOf(first))
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  server.destroyForcibly().onExit().join();
                  FileUtils.deleteQuietly(folder.toFile());
                }));
    port = first;
  }

  /**
   * All lie below the ports that the kernel hands out. Each test JVM starts its search elsewhere.
   */
  private static int freePorts() {
    return IntStream.iterate(
            19_000 + (int) (ProcessHandle.current().pid() % 500) * 4,
            first -> first < 22_000,
            first -> first + 4)
        .filter(
            first ->
                IntStream.range(first, first + 4)
                    .allMatch(each -> isFree(each) && isFree(each + 10_000)))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isFree(int candidate) {
    try (ServerSocket socket = new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
