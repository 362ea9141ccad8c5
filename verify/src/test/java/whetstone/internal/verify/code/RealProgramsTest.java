package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static whetstone.internal.verify.code.Fixtures.assertions;
import static whetstone.internal.verify.code.Fixtures.right;
import static whetstone.internal.verify.code.Fixtures.wrong;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.Json;

/**
 * The reference solutions whose tests are more than a call and a literal. The benchmark runs all.
 */
class RealProgramsTest {
  private static final String DATA = System.getenv("WHETSTONE_DATA");

  @BeforeEach
  void needData() {
    assumeTrue(DATA != null, "WHETSTONE_DATA is not set");
    Fixtures.needSandbox();
  }

  private static List<JsonNode> rows(String name) throws IOException {
    try (InputStream file = Files.newInputStream(Path.of(DATA, name));
        InputStream in = name.endsWith(".gz") ? new GZIPInputStream(file) : file) {
      String lines = new String(in.readAllBytes(), UTF_8);
      return Json.MAPPER.readerFor(JsonNode.class).<JsonNode>readValues(lines).readAll();
    }
  }

  @Test
  void mbpp() throws IOException {
    List<JsonNode> rows = rows("corpora/mbpp.jsonl");
    for (int id : new int[] {126, 367, 533, 596, 601, 912, 927}) {
      JsonNode row = rows.get(id - 1);
      assertThat(row.path("task_id").asInt()).isEqualTo(id);
      ObjectNode answer = Json.object().put("setup", row.path("test_setup_code").asText());
      answer.set("assertions", row.path("test_list"));
      right(answer, row.path("code").asText());
      wrong(answer, rows.get(id).path("code").asText());
    }
  }

  @Test
  void humanEval() throws IOException {
    List<JsonNode> rows = rows("benchmarks/humaneval.jsonl.gz");
    for (int id : new int[] {10, 32, 33, 38, 50}) {
      JsonNode row = rows.get(id);
      String entry = row.path("entry_point").asText();
      ObjectNode answer =
          assertions("%s\ncheck(%s)".formatted(row.path("test").asText(), entry))
              .put("starter", row.path("prompt").asText())
              .put("entry_point", entry);
      right(answer, row.path("canonical_solution").asText());
      wrong(answer, "    return 0");
    }
  }
}
