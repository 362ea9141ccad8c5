package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Hashes;
import whetstone.internal.storage.fs.Location;

class ObjectStoreTest extends Estimating {
  private static List<JsonNode> rows(Object dataset, Object... flags) {
    return Outcome.succeed(Stream.concat(Stream.of("show", dataset), Stream.of(flags)).toArray())
        .lines();
  }

  private static JsonNode estimate(Location in, Location out, int rollouts) {
    return Outcome.succeed(
            "estimate",
            in,
            "--out",
            out,
            "--model",
            LLAMA,
            "--max-tokens",
            3,
            "--rollouts",
            rollouts,
            "--json")
        .json()
        .get("rollouts");
  }

  @Test
  void aBucketGivesTheRowsOfALocalFolder() throws Exception {
    Location bucket = S3Server.bucket();
    Location local = Location.of(folder.toString());
    for (Location root : List.of(bucket, local)) {
      root.resolve("corpus/sums 100%.csv")
          .write(
              IntStream.range(0, 40)
                  .mapToObj(row -> "What is %d+1?,%d\n".formatted(row % 30, row % 30 + 1))
                  .collect(Collectors.joining("", "question,answer\n", "")));
      root.resolve("quiz.jsonl").write("{\"question\": \"What is 7+1?\", \"answer\": 8}\n");
      Outcome.succeed("index", root + "/quiz.jsonl", "--out", root + "/index");
      Path recipe =
          file(
              "a.conf",
              "sources = [{ path = \"%s/corpus/*.csv\" }]\nbenchmarks = [{ path = \"%1$s/index\" }]"
                  .formatted(root));
      Outcome.succeed("run", recipe, "--out", root + "/run");
      assertThat(Outcome.succeed("run", recipe, "--out", root + "/run").err())
          .contains("decontam: up to date")
          .doesNotContain("kept");
    }
    assertThat(rows(bucket + "/run/decontam")).hasSize(29).isEqualTo(rows(local + "/run/decontam"));
    assertThat(rows(bucket + "/run/dedupe", "--dropped"))
        .hasSize(10)
        .isEqualTo(rows(local + "/run/dedupe", "--dropped"));

    // As if killed before its manifest, and then asked for more.
    estimate(bucket.resolve("run/decontam"), bucket.resolve("estimate"), 2);
    bucket.resolve("estimate/manifest.json").delete();
    assertThat(
            counts(
                estimate(bucket.resolve("run/decontam"), bucket.resolve("estimate"), 3),
                "generated",
                "reused"))
        .containsExactly(29, 58);
    estimate(local.resolve("run/decontam"), local.resolve("estimate"), 3);
    assertThat(rows(bucket + "/estimate", "--rollouts"))
        .hasSize(87)
        .isEqualTo(rows(local + "/estimate", "--rollouts"));

    assertThat(bucket.resolve("run").children())
        .noneMatch(name -> name.matches(".*(lease|partial)"));
    bucket.copyTo(local.resolve("copy"));
    assertThat(local.files(any -> true))
        .anyMatch(file -> file.name().equals("spark.log"))
        .noneMatch(file -> file.read().contains(S3Server.SECRET));
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "viewfs", "s3a"})
  void aFileIsReplacedWholeOrNotAtAll(String system) throws Exception {
    Location root =
        switch (system) {
          case "s3a" -> S3Server.bucket();
          case "viewfs" -> Location.of("viewfs://test/mounted" + folder);
          default -> Location.of(folder.toString());
        };
    if (system.equals("s3a")) {
      S3Server.set(root, "multipart.size", "5M");
    }
    Location file = root.resolve("a/file");
    file.write("old");
    byte[] large = new byte[6 << 20];
    assertThatThrownBy(
            () ->
                file.publish(
                    out -> {
                      try (out) {
                        out.write(large);
                        throw new IOException("the source broke");
                      }
                    }))
        .hasMessage(file + ": the source broke");
    assertThat(file.read()).isEqualTo("old");
    file.publish(
        out -> {
          out.write(large);
          out.close();
          assertThat(file.read()).isEqualTo("old");
        });
    assertThat(file.checksum()).isEqualTo(Hashes.content(large));
    file.write("new");
    assertThat(file.checksum()).isEqualTo(Hashes.content("new".getBytes(UTF_8)));
    assertThat(root.resolve("a").children()).containsExactly("file");
    assertThat(file.children()).isEmpty();
  }

  @Test
  void aWrongSettingIsOneLine() throws Exception {
    Location denied = S3Server.bucket();
    S3Server.set(denied, "secret.key", "not-the-secret");
    Outcome outcome = Outcome.of("show", denied + "/a");
    outcome.assertRefused(denied.toString(), "access was denied");
    assertThat(outcome.err()).doesNotContain("not-the-secret");

    Location keyless = S3Server.bucket();
    S3Server.set(keyless, "secret.key", "");
    Outcome.of("show", keyless + "/a").assertRefused("needs credentials");
    Outcome.of("show", "s3a://absent/a")
        .assertRefused("there is no bucket absent at http://127.0.0.1");
    Outcome.of("show", "s3://absent/a").assertRefused("Write s3a://absent in place of s3://absent");

    Location driverless = S3Server.bucket();
    System.setProperty("spark.hadoop.fs.s3a.impl", "org.example.Absent");
    try {
      Outcome.of("show", driverless + "/a")
          .assertRefused("--packages org.apache.hadoop:hadoop-aws:3.");
    } finally {
      System.clearProperty("spark.hadoop.fs.s3a.impl");
    }
  }

  @Test
  void aServerThatIsDownIsOneLine() throws Exception {
    Location bucket = S3Server.bucket();
    // Bound, so that nothing else has the port, and not listening.
    try (Socket down = new Socket()) {
      down.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      S3Server.set(bucket, "endpoint", "http://127.0.0.1:" + down.getLocalPort());
      Outcome outcome = Outcome.of("show", bucket + "/a");
      assertThat(outcome.status()).isOne();
      assertThat(outcome.err())
          .hasLineCount(1)
          .contains("no answer from http://127.0.0.1:" + down.getLocalPort());
    }
  }
}
