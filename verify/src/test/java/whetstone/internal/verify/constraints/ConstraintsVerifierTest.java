package whetstone.internal.verify.constraints;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.Settings;
import whetstone.verify.Verdict;

class ConstraintsVerifierTest {
  private static final ConstraintsVerifier CONSTRAINTS = new ConstraintsVerifier();
  private static final String TWO =
      """
      {"instruction_id_list": ["punctuation:no_comma", "length_constraints:number_words"],
       "kwargs": [{"relation": null, "num_words": null}, {"relation": "at least", "num_words": 3.0}]}
      """;

  /** IFEval's kinds have a colon, and Tülu 3's do not. */
  private static String reference(String kind, String arguments) {
    return kind.contains(":")
        ? "{\"instruction_id_list\": [\"%s\"], \"kwargs\": [{%s}]}".formatted(kind, arguments)
        : "{%s\"func_name\": \"%s\", \"unused\": null}"
            .formatted(arguments.isEmpty() ? "" : arguments + ", ", kind);
  }

  @ParameterizedTest
  @CsvFileSource(resources = "kinds.csv", delimiter = '|', quoteCharacter = '§')
  void eachKindTellsObedienceFromANearMiss(
      String kind, String arguments, String follows, String breaks) {
    String answer = reference(kind, arguments.equals("-") ? "" : arguments);
    assertThat(CONSTRAINTS.verify(answer, follows.replace('¶', '\n')).status())
        .isEqualTo("correct");
    assertThat(CONSTRAINTS.verify(answer, breaks.replace('¶', '\n')).status()).isEqualTo("wrong");
    for (String nothing : List.of("", " \n", "...", follows + "</think>", "<think>" + follows)) {
      assertThat(CONSTRAINTS.verify(answer, nothing).status()).isEqualTo("no_answer");
    }
    for (String piece : List.of("[", "<<", "*", " ", "\n", ".", "a-", "1.", "\"", "* ", "p.")) {
      assertThat(CONSTRAINTS.verify(answer, "x" + piece.repeat(3000) + "x").correct()).isNotNull();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          1 | Dr. J. Smith paid $3.50 in the U.S. for nuts, e.g. these.
          2 | "Stop!" he said. Then he left
          2 | Wait... what? Go to example.com now!
          2 | 1. Mix well.¶2. Bake it.
          2 | **It is late.** Go home.
          2 | So do I. You chose well.
          1 | Yes . . . . ! ! !
          3 | 你好。再见！走吧
          """)
  void countsSentences(int count, String text) {
    assertThat(TextCounts.sentences(text.replace('¶', '\n'))).isEqualTo(count);
  }

  @Test
  void theRewardIsAllOrNothingUnlessAFractionIsAskedFor() {
    assertThat(CONSTRAINTS.verify(TWO, "one, two</think>one two three").reward()).isEqualTo(1);
    assertThat(CONSTRAINTS.verify(TWO, "one two").reward()).isZero();
    Verdict half =
        CONSTRAINTS
            .with(Settings.flags(Map.of("reward", "fraction")))
            .verify(TWO, "one, two three");
    assertThat(half.correct()).isFalse();
    assertThat(half.reward()).isEqualTo(0.5);
    assertThat(half.extracted()).isEqualTo("followed 1 of 2; broke punctuation:no_comma");
    assertThatThrownBy(() -> CONSTRAINTS.with(Settings.flags(Map.of("reward", "some"))))
        .hasMessageContaining("valid: all, fraction");
  }

  @Test
  void readsPythonsSpellingOfALaterRow() {
    String answer =
        """
        [{'instruction_id': ['detectable_format:title', 'keywords:existence'],
          'kwargs': [None, {'keywords': ["it's None", 'a\\xa0"b\\'']}]}]
        """;
    assertThat(CONSTRAINTS.verify(answer, "<<Hi>> It's None a\u00a0\"b'").correct()).isTrue();
    assertThat(CONSTRAINTS.verify(answer, "<<Hi>> It's null a\u00a0\"b'").correct()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "7",
        "no commas",
        "['\\q']",
        "{'instruction_id_list': [], 'kwargs': []}",
        "{'instruction_id_list': ['punctuation:no_comma'], 'kwargs': []}",
        "{'instruction_id_list': ['punctuation:no_comma', 'copy:copy'], 'kwargs': [{}, {}]}",
        "{'func_name': 'validate_rhyme'}",
        "{'func_name': 'verify_bullet_points', 'N': None}",
        "{'func_name': 'verify_bullet_points', 'N': 2.5}",
        "{'func_name': 'verify_bullet_points', 'N': 1e400}",
        "{'func_name': 'verify_keywords', 'keyword_list': ['a', ' ']}",
        "{'func_name': 'verify_letter_frequency', 'letter': 'ab', 'N': 1}",
        "{'func_name': 'validate_word_constraint', 'N': 5, 'quantifier': 'roughly'}",
        "{'func_name': 'validate_paragraphs', 'N': 2, 'i': 3, 'first_word': 'so'}",
        "{'func_name': 'validate_response_language', 'language': 'xx'}"
      })
  void anUnusableReferenceIsUndecided(String answer) {
    assertThat(CONSTRAINTS.verify(answer, "").status()).isEqualTo("bad_reference");
  }

  @ParameterizedTest
  @ValueSource(strings = {"[", "'", "\\'", "'\\\\"})
  void aHugeOrDeepReferenceIsUndecided(String piece) {
    for (int times : List.of(30_000, 200_000)) {
      assertThat(CONSTRAINTS.verify(piece.repeat(times), "").status()).isEqualTo("bad_reference");
    }
  }

  @Test
  @EnabledIfEnvironmentVariable(
      named = "WHETSTONE_DATA",
      matches = ".+",
      disabledReason = "needs the public data")
  void everyRowOfIfEvalIsUsableAndFailsAnEmptyResponse() throws IOException {
    assertThat(
            Files.readAllLines(Path.of(System.getenv("WHETSTONE_DATA"), "benchmarks/ifeval.jsonl")))
        .hasSize(541)
        .allMatch(row -> CONSTRAINTS.verify(row, "").status().equals("no_answer"));
  }
}
