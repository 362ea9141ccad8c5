package whetstone.internal.report.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class OverlapHighlighterTest {
  private static final String ITEM =
      "A tram leaves the depot with 31 riders and then 4 get off at the old mill";

  /** Marks in brackets, and cuts as their lengths in braces. */
  private static String shown(String problem, String item, String reason) {
    return OverlapHighlighter.of(problem, item, reason)
        .get("prompt")
        .valueStream()
        .map(
            piece ->
                piece.isArray()
                    ? "[" + piece.get(0).asText() + "]"
                    : piece.isNumber() ? "{" + piece + "}" : piece.asText())
        .collect(Collectors.joining());
  }

  @Test
  void marksTheItemHoweverItIsSpeltAndNotItsWrapping() {
    assertThat(
            shown(
                "Try: what IS $\\dfrac{1}{2}$ of the\nsum? Thanks",
                "What is 1/2 of the sum?", "leak"))
        .isEqualTo("Try: [what IS $\\dfrac{1}{2}$ of the\nsum]? Thanks");
  }

  @Test
  void textThatFoldsToAnotherLengthIsShownAsWritten() {
    assertThat(
            shown(
                "½ ﬁ\u200b x₁₂ 😀: find the sum of y and x²³. Ｏｋ",
                "Find the sum of y and x^{23}",
                "leak"))
        .isEqualTo("½ ﬁ\u200b x₁₂ 😀: [find the sum of y and x²³]. Ｏｋ");
  }

  @Test
  void aSiblingsOtherNumbersStayUnmarked() {
    assertThat(shown(ITEM.replace("31", "52"), ITEM, "sibling"))
        .isEqualTo("[A tram leaves the depot with] 52 [riders and then 4 get off at the old mill]");
  }

  @Test
  void anItemShorterThanARunIsMarkedWhole() {
    assertThat(shown("So, sort 312, not 321", "sort 312", "leak"))
        .isEqualTo("So, [sort 312], not 321");
  }

  @Test
  void aCutKeepsTheLargestOverlapInViewAndSaysHowMuchWent() {
    String problem =
        "A tram leaves the depot. " + "filler ".repeat(1000) + ITEM + " filler".repeat(1000);
    assertThat(shown(problem, ITEM, "leak"))
        .startsWith("{6905}")
        .contains("[" + ITEM + "]")
        .endsWith("{6293}");
  }

  @Test
  void anyTextComesBackWholeOrWithItsCutsCounted() {
    Random random = new Random(1);
    String[] parts = {
      "a ", "b ", "½", "²", "😀", "\\frac", "{", "}", "1", "\u0301", "\u200b", "数", "\r\n", "*", "ﷺ"
    };
    for (int trial = 0; trial < 200; trial++) {
      String text =
          random
              .ints(random.nextInt(900), 0, parts.length)
              .mapToObj(part -> parts[part])
              .collect(Collectors.joining());
      int at = 0;
      for (JsonNode piece :
          OverlapHighlighter.of(text, text.substring(text.length() / 2), "sibling").get("prompt")) {
        if (piece.isNumber()) {
          at = text.offsetByCodePoints(at, piece.asInt());
        } else {
          String own = (piece.isArray() ? piece.get(0) : piece).asText();
          assertThat(text.startsWith(own, at) && UTF_8.newEncoder().canEncode(own))
              .as("trial %d", trial)
              .isTrue();
          at += own.length();
        }
      }
      assertThat(at).isEqualTo(text.length());
    }
  }
}
