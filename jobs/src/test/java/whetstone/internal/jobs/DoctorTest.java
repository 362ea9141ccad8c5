package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.storage.fs.Location;

class DoctorTest {
  @TempDir Path folder;

  private static List<String> statuses(Outcome outcome, String check) {
    return outcome
        .json()
        .get("checks")
        .valueStream()
        .filter(each -> each.get("check").asText().equals(check))
        .map(each -> each.get("status"))
        .map(JsonNode::asText)
        .toList();
  }

  @Test
  void aSoundMachinePassesAndIsLeftAsItWas() {
    Outcome outcome = Outcome.succeed("doctor", folder, folder.resolve("not/yet"), "--json");
    assertThat(outcome.json().get("ok").asBoolean()).isTrue();
    assertThat(statuses(outcome, "storage")).containsExactly("ok", "ok");
    assertThat(statuses(outcome, "cpu")).containsExactly("ok");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aBrokenFolderFailsTheCommandAndStopsNoOtherCheck() throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    Outcome outcome = Outcome.of("doctor", file.resolve("runs"), "unknown://x", folder, "--json");
    assertThat(outcome.status()).isOne();
    assertThat(statuses(outcome, "storage")).containsExactly("broken", "broken", "ok");
    assertThat(statuses(outcome, "libtorch")).containsExactly("ok");
  }

  @Test
  void aBucketIsWrittenAndLocked() throws Exception {
    Location bucket = S3Server.bucket();
    Outcome outcome = Outcome.succeed("doctor", bucket.resolve("runs"), "--json");
    assertThat(statuses(outcome, "storage")).containsExactly("ok");
    assertThat(bucket.files(entered -> true)).isEmpty();
  }
}
