package whetstone.internal.curation.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;

class VerlRecordTest {
  @Test
  void onlyWhatExportCanRebuildLeavesTheMetadata(@TempDir Path folder) throws IOException {
    List<Problem> problems =
        Reading.jsonl(
                folder,
                Map.of(),
                "{'prompt':'1+1','reward_model':{'ground_truth':'2','style':'rule'},'ability':'a'}",
                "{'prompt':'1+2','reward_model':{'ground_truth':3},'solution':'so 3'}",
                "{'prompt':'1+3','reward_model':{'ground_truth':'4'},'extra_info':{'whetstone':1}}")
            .stream()
            .map(Row::problem)
            .toList();
    assertThat(problems.stream().limit(2).map(problem -> problem.metadata().replace('"', '\'')))
        .containsExactly(
            "{'reward_model':{'style':'rule'},'ability':'a'}",
            "{'reward_model':{'ground_truth':3},'solution':'so 3'}");
    assertThat(problems).extracting(Problem::instruction).containsExactly(null, null, "");
  }
}
