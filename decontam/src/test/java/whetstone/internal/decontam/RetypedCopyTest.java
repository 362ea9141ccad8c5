package whetstone.internal.decontam;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetypedCopyTest {
  private static final String INSTRUCTION =
      "Work through the task below with great care, show every line of your reasoning in simple words, and end with the bare result on a line of its own";
  private static final String URN = "An urn holds 5 green and 6 white balls. Three are taken out. ";

  private static String found(List<BenchmarkItem> items, String problem, String answer)
      throws IOException {
    return new BenchmarkIndex(IndexFiles.of(items, List.of()), 0.8)
        .matcher().match(problem, answer).stream()
            .map(match -> match.reason().toString())
            .collect(Collectors.joining(", "));
  }

  private static String found(String item, String itemAnswer, String problem, String answer)
      throws IOException {
    return found(List.of(new BenchmarkItem("exam", 1, item, itemAnswer)), problem, answer);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '§',
      value = {
        URN
            + "The probability that all are green is $\\frac{p}{q}$, where $p$ and $q$ are coprime. Find $p+q$. @ "
            + URN
            + "What is the probability that all are green?",
        "Find the height of a cone of radius 2 and slant 7. The final answer can be written as $a\\sqrt{b}$. What is $a+b$? @ What is the height of a cone of radius 2 and slant 7?",
        "Let $N$ be the number of ways to tile a $3 \\times 14$ strip with dominoes. Find the remainder when $N$ is divided by 1000. @ In how many ways can we tile a $3 \\times 14$ strip with dominoes?",
        "How many subsets $T$ of ${2, 4, \\cdots, 18}$ have an odd size? @ How many subsets T of $\\{2,4,\\ldots,18\\}$ have an odd size?",
        "A number is tidy if its digits never fall. For example, 1337 is tidy. How many tidy numbers lie below 5000? @ A number is tidy if its digits never fall. How many tidy numbers lie below 5000?",
        "How many primes satisfy $k^3 < 90k$, where $k$ is odd? @ How many primes k satisfy $k^{3}<90k$, where k s odd?",
        "Find the perimeter of a rhombus whose diagonals measure 10 and 24. @ Find the perimeter of a rohmbus whose diagonals measure 10 and 24.",
        "Solve \\[ \\text{lcm}(x, 12) = 60 \\] for the least odd $x$ above 7. @ Solve\\n\\begin{align*}\\nlcm(x, 12) &= 60\\n\\end{align*}\\nfor the least odd x above 7.",
        "Define $u \\star v = 3u - v^2$. Compute $4 \\star (2 \\star 1)$. @ Define $s \\diamond t = 3s - t^2$. Compute $4 \\diamond (2 \\diamond 1)$.",
        "In triangle $A B C$, $A B=7$, $B C=9$ and $C A=4$. Find $\\frac{A B}{B C+C A}$. @ In $\\triangle ABC$, $AB=7$, $BC=9$ and $CA=4$. Find [b]$AB/{BC+CA}$[/b].",
        "ชาวนามีไก่อยู่ในเล้า 36 ตัว ขายไป 11 ตัว ชาวนาจะเหลือไก่กี่ตัว @ ชาวนามี ไก่อยู่ในเล้า36ตัวขายไป11ตัวชาวนาจะเหลือ ไก่กี่ตัว"
      })
  void aRetypedQuestionIsALeakWhateverItsAnswer(String one, String other) throws IOException {
    for (String answer : List.of("35", "2/33", "")) {
      assertThat(found(one, "35", other, answer)).as(answer).isEqualTo("leak");
      assertThat(found(other, answer, one, "35")).as(answer).isEqualTo("leak");
    }
    String wrapped = "Solve this step by step.\n\n" + other + "\n\nPut your answer in a box.";
    assertThat(found(one, "35", wrapped, "2/33")).isEqualTo("leak");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '§',
      value = {
        "What is the least positive multiple of 48 above 100 that is a cube? @ What is the least positive multiple of 48 above 100?",
        "A number is tidy if its digits never fall. How many tidy primes have two digits? @ A number is tidy if its digits never fall. What is the largest tidy square?",
        "Find the value of $(a+3)(b-5)+7$ for $a=2$, $b=9$. @ Find the value of $a+3(b-5+7)$ for $a=2$, $b=9$.",
        "Find the maximum area of a kite with sides 6 and 11, to the nearest integer. @ Find the minimum area of a kite with sides 6 and 11.",
        "Let $x=14$ and $y=5$. Find the value of $x^2-3y$. @ Let $x=14$ and $y=5$. Find the value of $y^2-3x$.",
        "A coin lands heads twice. The chance is $m/n$, where $m$ and $n$ are relatively prime positive integers. Find $m+n$. @ A cube is cut in pieces. The ratio is $m/n$, where $m$ and $n$ are relatively prime positive integers. Find $m+n$."
      })
  void anotherQuestionInLikeWordsIsNoLeak(String one, String other) throws IOException {
    assertThat(found(one, "35", other, "36")).isIn("", "sibling");
  }

  @Test
  void anEqualAnswerConfirmsRewrittenSentencesUnlessNumbersDiffer() throws IOException {
    String item =
        "On a shelf stand 41 novels and 17 atlases, so that no two atlases touch. A librarian removes books from the left end until only novels remain. Find the least number of books that she must remove.";
    String rewritten =
        "A librarian wants only novels to remain on a shelf. It has 41 novels and 17 atlases, and no two atlases touch. If books are always removed at the left end, what is the smallest count needed?";
    assertThat(found(item, "33", rewritten, "33")).isEqualTo("leak");
    assertThat(found(item, "33", rewritten, "34")).isEmpty();
    assertThat(found(item, "33", rewritten.replace("41", "52"), "33")).isEmpty();
  }

  @Test
  void aBenchmarkThatRepeatsItsItemsHidesNoCopy() throws IOException {
    String item = URN + "The chance that all are green is $m/n$ in lowest terms. Find $m+n$.";
    List<BenchmarkItem> items =
        IntStream.range(0, 32).mapToObj(row -> new BenchmarkItem("exam", row, item, "35")).toList();
    assertThat(found(items, URN + "Find the chance that all are green.", "2/33"))
        .startsWith("leak");
  }

  @ParameterizedTest
  @ValueSource(strings = {"I. Q", "I: Q", "Q I.", "I.\nQ", "I. Q Be brief and be right."})
  void anInstructionBesideAShortItemMatchesNothing(String layout) throws IOException {
    List<BenchmarkItem> items = new ArrayList<>();
    for (String question :
        List.of(
            "Simplify $6!$.",
            "Simplify $6!$.",
            "Simplify $6!$.",
            "Expand $(x+4)^2$",
            "$9^3$",
            "How many edges has a cube?",
            "Name the least prime above 50.",
            "A car goes 90 km in 2 hours. How fast is it?",
            "What is the mean of 4, 8 and 15?")) {
      items.add(new BenchmarkItem("quiz", items.size(), laidOut(layout, question), "720"));
    }
    for (String answer : List.of("21", "720", "")) {
      assertThat(found(items, laidOut(layout, "A hen lays 3 eggs a day. And in a week?"), answer))
          .isEmpty();
    }
    for (BenchmarkItem item : items) {
      assertThat(found(items, item.text(), "1")).as(item.text()).startsWith("leak");
    }
    assertThat(found(items, "Simplify 6!", "720")).startsWith("leak");
  }

  private static String laidOut(String layout, String question) {
    return layout.replace("I", INSTRUCTION).replace("Q", question);
  }

  @Test
  void anyTextFindsItselfAndBreaksNothing() throws IOException {
    List<String> pieces =
        Splitter.on('|')
            .splitToList(
                "\\frac|\\begin|{align}|{|}|[i]|[asy]|[/asy]|(|^|12|7| | | |. |\\n|\n|a|AB|word|lowest terms|for example|=|½|π|汉|เ|ก|😀|?");
    Random random = new Random(5);
    List<BenchmarkItem> items = new ArrayList<>();
    for (int row = 0; row < 300; row++) {
      String text =
          random
              .ints(random.nextInt(40), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      items.add(new BenchmarkItem("noise", row, text, "" + row % 3));
    }
    BenchmarkIndex.Matcher matcher =
        new BenchmarkIndex(IndexFiles.of(items, List.of()), 0.8).matcher();
    for (BenchmarkItem item : items) {
      assertThat(matcher.match(item.text(), item.answer()))
          .as(item.text())
          .anyMatch(match -> match.number() == item.position());
      assertThat(matcher.match(item.text().replace("word", "7"), item.answer()))
          .allMatch(match -> match.score() > 0 && match.score() <= 1);
    }
  }
}
