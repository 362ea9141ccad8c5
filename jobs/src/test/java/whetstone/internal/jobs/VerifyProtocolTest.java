package whetstone.internal.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an exported reward function relies on. */
class VerifyProtocolTest {
  @TempDir Path work;

  @Test
  void verifyReturnsTicketsAndRequiresVerifiers() throws IOException {
    String line = "{\"verifier\":\"math\",\"answer\":\"1\",\"response\":\"1\"%s}\n";
    Path file =
        Files.writeString(
            work.resolve("lines.jsonl"), line.formatted(",\"ticket\":[7]") + line.formatted(""));

    Outcome outcome = Outcome.succeed("verify", file, "--require=label", "--require=math:0");

    assertThat(outcome.lines())
        .map(verdict -> verdict.path("ticket").toString())
        .containsExactly("[7]", "");
    assertThat(outcome.err()).hasLineCount(1).contains("math", "not 0");
    Outcome.of("verify", file, "--require=math:1:MyMath")
        .assertRefused("plug-in MyMath", "built-in");
  }
}
