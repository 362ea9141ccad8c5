package whetstone.internal.curation.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests how a table's header and rows are found. */
class TablesTest {
  @TempDir Path folder;

  private List<String> read(String text, Map<String, Object> settings) throws IOException {
    return Reading.described(
        Reading.rows(Files.writeString(folder.resolve("a.csv"), text), settings));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Description,Week 3",
        "Text,Week 3,",
        "Question,Week 3\nInput,typed",
        "Description"
      })
  void aTitleThatLooksLikeAHeaderIsSkipped(String title) throws IOException {
    assertThat(read(title + "\nquestion,answer\nAdd 1 and 2.,3\n", Map.of()))
        .containsExactly("Add 1 and 2. = 3");
  }

  @ParameterizedTest
  @ValueSource(strings = {",", "\t", ";"})
  void columnsCanBeNamedByNumber(String separator) throws IOException {
    String table =
        "\"Of 1, 1 and 2, the most?\"@1@1@2@C\nThe least?@5@3@4@B\n".replace("@", separator);
    List<String> expected =
        List.of(
            "Of 1, 1 and 2, the most?/A) 1/B) 1/C) 2 = {'choice':'C','options':['1','1','2']}",
            "The least?/A) 5/B) 3/C) 4 = {'choice':'B','options':['5','3','4']}");
    assertThat(read(table, Map.of("prompt-field", "1", "answer-field", "5"))).isEqualTo(expected);
    for (String options : List.of("2-4", "2,3,4")) {
      assertThat(
              read(
                  table,
                  Map.of("prompt-field", "1", "answer-field", "5", "options-field", options)))
          .isEqualTo(expected);
    }
    assertThatThrownBy(() -> read(table, Map.of())).hasMessageContaining("columns by number");
  }

  @Test
  void numbersRespectAHeaderThatIsThere() throws IOException {
    Map<String, Object> numbers = Map.of("prompt-field", "1", "answer-field", "2");
    assertThat(read("question,answer\nOne?,1\n", numbers)).containsExactly("One? = 1");
    assertThat(read("0,1,2\nid,One?,1\n", numbers)).containsExactly("One? = 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {",", "\t"})
  void aStrayQuoteNeverJoinsRows(String separator) throws IOException {
    String table =
        "question@answer\nOne?@1\n\"Two?@2\nThree?@3\nInches in 4\"@4\n".replace("@", separator);
    assertThatThrownBy(() -> read(table, Map.of()))
        .hasMessageContainingAll("line 3", "line 5", "quotation mark");
    assertThat(read(table.replace("\"Two?", "\"\"\"Two?\""), Map.of()))
        .hasSize(4)
        .contains("'Two? = 2", "Inches in 4' = 4");
  }

  @Test
  void aRowOfTotalsIsNoProblem() throws IOException {
    assertThat(read("question,answer\nTotal of 1 and 2?,3\nTOTAL,3\nGrand total:,3\n", Map.of()))
        .containsExactly("Total of 1 and 2? = 3", "TOTAL = no_prompt", "Grand total: = no_prompt");
  }

  @Test
  void aCellMayHoldAListAsPythonPrintsIt() throws IOException {
    assertThat(read("question,choices,answer\nSky?,\"['red', 'blue']\",['blue']\n", Map.of()))
        .containsExactly("Sky?/A) red/B) blue = {'choice':'B','options':['red','blue']}");
  }
}
