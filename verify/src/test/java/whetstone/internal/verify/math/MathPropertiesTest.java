package whetstone.internal.verify.math;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import whetstone.verify.Verifier;

/** For a longer run, set the system properties whetstone.trials and whetstone.seed. */
class MathPropertiesTest {
  private static final Verifier MATH = new MathVerifier();
  private static final int TRIALS = Integer.getInteger("whetstone.trials", 150);
  private static final long SEED = Long.getLong("whetstone.seed", 11);

  private final Random random = new Random(SEED);

  /** Two spellings of one positive value. */
  private record Twins(String plain, String rewritten) {}

  private static void check(String answer, String given, boolean correct) {
    assertThat(MATH.verify(answer, "\\boxed{" + given + "}").correct())
        .as("%s for %s, with seed %d", given, answer, SEED)
        .isEqualTo(correct);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Test
  void aNumberStaysRightInAnySpellingAndTurnsWrongWhenChanged() {
    for (int trial = 0; trial < TRIALS; trial++) {
      long quarters = random.nextLong(-40_000_000, 40_000_000);
      int factor = random.nextInt(1, 9);
      long size = Math.abs(quarters);
      String decimal = String.format(Locale.ROOT, "%,.2f", quarters / 4.0);
      for (String spelling :
          List.of(
              decimal,
              decimal.replace(",", "{,}") + "\\text{ cm}",
              "x = \\$" + decimal.replace(",", ",\\!"),
              quarters * 25 + "\\times 10^{-2}",
              "%s%d\\tfrac{%d}{4}".formatted(quarters < 0 ? "-" : "", size / 4, size % 4),
              "\\frac{%d}{%d}".formatted(quarters * factor, 4 * factor))) {
        check(quarters + "/4", spelling, true);
        check((quarters + 1) + "/4", spelling, false);
      }
    }
  }

  @Test
  void anExpressionStaysRightWhenRewrittenAndTurnsWrongWhenChanged() {
    for (int trial = 0; trial < TRIALS; trial++) {
      Twins twins = expression(random.nextInt(1, 4));
      check(twins.plain(), twins.rewritten(), true);
      String change = any(List.of("-(%s)", "1.000000000001(%s)", "z(%s)", "i(%s)", "10^{-60}(%s)"));
      check(twins.plain(), change.formatted(twins.rewritten()), false);
    }
  }

  @Test
  void orderMattersInATupleAndNotInASet() {
    for (int trial = 0; trial < TRIALS; trial++) {
      List<String> items = new ArrayList<>();
      List<String> rewritten = new ArrayList<>();
      for (int square : random.ints(2, 90).distinct().limit(random.nextInt(2, 6)).toArray()) {
        items.add("2\\sqrt{%d}".formatted(square));
        rewritten.add("\\sqrt{%d}".formatted(4 * square));
      }
      String list = String.join(", ", items);
      check("(" + list + ")", "(" + String.join(", ", rewritten) + ")", true);
      Collections.rotate(rewritten, 1);
      check("(" + list + ")", "(" + String.join(", ", rewritten) + ")", false);
      check(list, "\\{" + String.join(", ", rewritten) + "\\}", true);
      rewritten.set(0, rewritten.get(1));
      check(list, String.join(", ", rewritten), false);
    }
  }

  private Twins expression(int depth) {
    if (depth == 0) {
      int n = random.nextInt(2, 30);
      return any(
          List.of(
              new Twins("x", "x"),
              new Twins("y", "\\frac{y^2}{y}"),
              new Twins("\\pi", "π"),
              new Twins("\\sqrt{%d}".formatted(n * 9), "3\\sqrt{%d}".formatted(n)),
              new Twins("\\ln %d".formatted(n * n), "2\\ln(%d)".formatted(n)),
              new Twins("\\sqrt[3]{%d}".formatted(n), "%d^{1/3}".formatted(n))));
    }
    Twins first = expression(depth - 1);
    Twins second = expression(random.nextInt(depth));
    Twins rule =
        any(
            List.of(
                new Twins("%s + %s", "%2$s+%1$s"),
                new Twins("(%s)(%s)", "\\left(%2$s\\right) \\cdot \\left(%1$s\\right)"),
                new Twins("\\frac{%s}{%s}", "(%s)(%s)^{-1}"),
                new Twins("2(%s + %s)", "2(%s)+2(%s)"),
                new Twins("\\frac{1}{%s}+\\frac{1}{%s}", "((%1$s)^{-1}+1/(%2$s))"),
                new Twins("(%s)^2", "(%1$s)*(%1$s)"),
                new Twins("\\sqrt{%s}", "(%s)^{0.5}")));
    return new Twins(
        rule.plain().formatted(first.plain(), second.plain()),
        rule.rewritten().formatted(first.rewritten(), second.rewritten()));
  }

  /** Splices and mutates the listed cases. No text may throw, or equal a number that it lacks. */
  @Test
  void fuzzedTextGetsAVerdict() throws IOException {
    List<String> seeds = new ArrayList<>();
    MathVerifierTest.pairs().forEach(line -> seeds.addAll(List.of(line.split(" =[=/]= "))));
    MathVerifierTest.responses()
        .forEach(line -> seeds.add(line.split(" :: ")[1].replace('¶', '\n')));
    Pattern piece = Pattern.compile("(?s)\\\\?[a-zA-Z]+|\\\\.|.");
    List<List<String>> pieces =
        seeds.stream()
            .map(seed -> piece.matcher(seed).results().map(MatchResult::group).toList())
            .toList();
    for (int trial = 0; trial < 25 * TRIALS; trial++) {
      int origin = random.nextInt(seeds.size());
      List<String> mutant = new ArrayList<>(pieces.get(origin));
      for (int edit = random.nextInt(4); edit >= 0; edit--) {
        int at = random.nextInt(mutant.size());
        switch (random.nextInt(4)) {
          case 0 -> mutant.set(at, "");
          case 1 -> mutant.set(at, any(any(pieces)));
          case 2 -> mutant.addAll(at, any(pieces));
          default -> mutant.add(at, mutant.get(at).repeat(random.nextInt(1, 6)));
        }
      }
      String text = String.join("", mutant);
      String neighbour = seeds.get(origin ^ (origin < seeds.size() - 1 ? 1 : 0));
      try {
        MATH.verify(neighbour, "\\boxed{" + text + "}");
        MATH.verify(text, "\\boxed{" + neighbour + "}");
        check("864197", text, false);
        assertThat(MATH.verify("864197", text).correct()).as(text).isFalse();
      } catch (RuntimeException e) {
        throw new AssertionError("%s beside %s, with seed %d".formatted(text, neighbour, SEED), e);
      }
    }
  }
}
