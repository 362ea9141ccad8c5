package whetstone.internal.curation.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;

class SourceFileTest {
  @TempDir Path folder;

  private List<Row> read(String name, String content, Map<String, Object> settings)
      throws IOException {
    Path file = Files.writeString(folder.resolve(name), content);
    return Reading.rows(file, settings);
  }

  private List<Row> jsonl(String... lines) throws IOException {
    return Reading.jsonl(folder, Map.of(), lines);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a.jsonl@{\"question\": \"Add 1, 2\\nand 4\", \"answer\": \"007\"}\n",
        "a.JSONL@\uFEFF\r\n{\"Question\": \"Add 1, 2\\nand 4\", \"ANSWER\": \"007\"}\r\n\r\n",
        "a.json@[\n{\"problem\": \"Add 1, 2\\nand 4\", \"final answer\": \"007\"}\n]",
        "a.json@{\"prompt\": \"Add 1, 2\\nand 4\", \"question\": \"Add 1, 2\\nand 4\", \"answer\": \"007\"}",
        "a.csv@question,answer\n\"Add 1, 2\nand 4\",007\n",
        "a.csv@\uFEFFMy problems, week 3\r\n\r\nQuestion; Answer;\r\n;;\r\n\"Add 1, 2\r\nand 4\"; 007;\r\n",
        "a.csv@My problems,week 3\ndescription,answer\n\"Add 1, 2\nand 4\",007\n",
        "a.tsv@answer\tquestion\n007\t\"Add 1, 2\nand 4\""
      })
  void filesAsPeopleSaveThemGiveTheSameProblem(String file) throws IOException {
    List<Row> rows =
        read(file.substring(0, file.indexOf('@')), file.substring(file.indexOf('@') + 1), Map.of());
    assertThat(rows)
        .extracting(row -> row.problem().id())
        .containsExactly(Problem.id(List.of(ChatMessage.user("Add 1, 2\nand 4")), "math", "007"));
  }

  @Test
  void answersKeepTheirTextAndNullIsDropped() throws IOException {
    String[] lines =
        Stream.of("null", "NaN", "7", "'1/2'", "[1, 2]", "'007'", "2.50", "12345678901234567890.1")
            .map(answer -> "{'question': 'q', 'answer': " + answer + "}")
            .toArray(String[]::new);
    assertThat(jsonl(lines))
        .map(Reading::outcome)
        .containsExactly(
            "no_answer", "no_answer", "7", "1/2", "[1,2]", "007", "2.50", "12345678901234567890.1");
  }

  @Test
  void aBrokenLineIsDroppedWithItsPlaceAndText() throws IOException {
    List<Row> rows =
        jsonl(
            "{'question': 'a', 'answer': 1}",
            "",
            "{'question': 'b', 'ans",
            "{'question': 'c', 'answer': 3}");
    assertThat(rows).map(Reading::outcome).containsExactly("1", "broken_row", "3");
    assertThat(rows.get(1).drop().evidence()).contains("rows.jsonl", "\"line\":3", "ans");
  }

  @Test
  void anUnquotedSeparatorBreaksItsRowAndNeverShiftsTheAnswer() throws IOException {
    assertThat(read("a.csv", "question,answer\nAdd 1, 2,3\nOne?,1\nTwo?,2", Map.of()))
        .map(Reading::outcome)
        .containsExactly("broken_row", "1", "2");
  }

  @Test
  void workedSolutionsGiveTheirFinalAnswer() throws IOException {
    Problem gsm8k =
        jsonl("{'question': 'q', 'answer': 'So 1+1=2.\\n#### 2', 'extra': {}}").get(0).problem();
    assertThat(List.of(gsm8k.answer(), gsm8k.solution(), gsm8k.metadata()))
        .containsExactly("2", "So 1+1=2.\n#### 2", "{\"extra\":{}}");
    assertThat(
            Reading.outcome(
                jsonl("{'problem': 'q', 'solution': 'It is $\\\\boxed{\\\\frac{1}{2}}$.'}").get(0)))
        .isEqualTo("\\frac{1}{2}");
  }

  @Test
  void aChatsLastReplyIsItsSolutionAndNotPartOfThePrompt() throws IOException {
    Problem problem =
        jsonl(
                "{'messages': [{'role': 'user', 'content': 'q'}, {'role': 'assistant', 'content': 'It is 4'}], 'reward_model': {'ground_truth': '4', 'style': 'rule'}}")
            .get(0)
            .problem();
    assertThat(problem.prompt()).containsExactly(ChatMessage.user("q"));
    assertThat(List.of(problem.answer(), problem.solution(), problem.metadata()))
        .containsExactly("4", "It is 4", "{\"reward_model\":{\"style\":\"rule\"}}");
  }

  @Test
  void contextAndOptionsJoinThePrompt() throws IOException {
    Problem problem =
        jsonl(
                "{'context': 'Max is red.', 'question': 'Is he?', 'options': ['A) True', 'B) False'], 'answer': 'true'}")
            .get(0)
            .problem();
    assertThat(problem.text()).isEqualTo("Max is red.\n\nIs he?\nA) True\nB) False");
    assertThat(List.of(problem.verifier(), problem.answer()))
        .containsExactly("label", "{\"choice\":\"A\",\"options\":[\"True\",\"False\"]}");
  }

  @Test
  void aFilterAccountsForEveryRow() throws IOException {
    String table =
        "question,answer,level\n"
            + IntStream.range(0, 30)
                .mapToObj(row -> "q" + row + ",1," + row % 3)
                .collect(Collectors.joining("\n"));
    List<Row> rows = read("a.csv", table, Map.of("where", Map.of("level", List.of(0, 1))));
    assertThat(
            rows.stream().collect(Collectors.groupingBy(Reading::outcome, Collectors.counting())))
        .isEqualTo(Map.of("1", 20L, "filtered", 10L));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      value = {
        "{'q': 'a', 'sol': 'b'} | has no prompt field (found: q, sol). Name it with --prompt-field.",
        "{'question': 'a'} | has no answer field",
        "{'question': 'a', 'prompt': 'b', 'answer': 1} | several fields that could be the prompt",
        "question,answer | mostly broken",
        "{'question': ['a', 'b'], 'answer': [1]} | lists that differ in length",
        "{'train': [{'question': 'a'}], 'test': [{'question': 'b'}]} | several lists of rows: train, test",
        "{'question': 'a', 'choices': ['4', '3', '2'], 'answer': 1} | count from 0 or from 1",
        "{'question': 'a', 'choices': 'x or y', 'answer': 'A'} | choices is not a list",
        "§ § | has no rows"
      })
  void aFileThatCannotBeMappedIsRefused(String line, String message) {
    assertThatThrownBy(() -> jsonl(line))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aCommaThatCouldBeADecimalPointIsRefused() {
    assertThatThrownBy(() -> read("a.csv", "question;answer\nHalf of 3?;1,500", Map.of()))
        .hasMessageContainingAll("line 2", "decimal point");
  }

  @Test
  void anotherEncodingIsRefusedByName() throws IOException {
    Path file =
        Files.write(
            folder.resolve("a.csv"),
            "question,answer\ncafé,1".getBytes(java.nio.charset.StandardCharsets.ISO_8859_1));
    assertThatThrownBy(() -> Reading.rows(file, Map.of()))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("not UTF-8");
  }

  @Test
  void nestingPastTheLimitBreaksOnlyItsRow() throws IOException {
    assertThat(jsonl("{'question': 'a', 'answer': 1}", "[".repeat(100_000)))
        .map(Reading::outcome)
        .containsExactly("1", "broken_row");
  }
}
