package whetstone.internal.verify;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** Numbers are compared exactly, and other expressions by their normalised LaTeX. */
public final class MathVerifier implements Verifier {
  private record Rewrite(Pattern pattern, String replacement) {
    Rewrite(String pattern, String replacement) {
      this(Pattern.compile(pattern), replacement);
    }
  }

  private static final List<Rewrite> NORMALISATION =
      List.of(
          new Rewrite("\\{,}|,\\\\!\\s*+", ","),
          new Rewrite("\\\\(?:left|right|displaystyle)(?![a-z])|\\\\[!$]|\\$", ""),
          new Rewrite("\\\\[,; ]|~", " "),
          new Rewrite("−", "-"),
          new Rewrite("\\\\%", "%"),
          new Rewrite("\\^\\s*+(?:\\\\circ|\\{\\\\circ})", "°"),
          new Rewrite("\\\\(?:text|textbf|mbox|mathrm)\\{([^{}]*+)}", " $1"),
          new Rewrite("\\\\[dt]frac", "\\\\frac"),
          new Rewrite("\\\\(frac|sqrt) ?(\\d)", "\\\\$1{$2}"),
          new Rewrite("(\\\\frac\\{[^{}]*+}) ?(\\d)", "$1{$2}"),
          new Rewrite("([_^])\\{(\\w)}", "$1$2"),
          new Rewrite("\\s++", " "));

  private static final Pattern ASSIGNMENT = Pattern.compile("([a-zA-Z]) ?= ?([^=]++)");

  @Override
  public String name() {
    return "math";
  }

  @Override
  public String instruction() {
    return "Reason step by step, and put your final answer in \\boxed{}.";
  }

  @Override
  public Verdict verify(String answer, String response) {
    String reference =
        answer.length() > Extraction.LONGEST_ANSWER ? "" : normalise(Extraction.bare(answer));
    if (reference.isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    Extraction extraction = Extraction.of(response);
    if (extraction.answers().isEmpty()) {
      return Verdict.noAnswer();
    }
    String extracted = String.join(", ", extraction.answers());
    boolean correct =
        extraction.answers().stream().allMatch(given -> same(reference, normalise(given)))
            || (extracted.length() <= Extraction.LONGEST_ANSWER
                && same(reference, normalise(extracted)));
    boolean readable =
        correct || extraction.marked() || Quantity.parse(normalise(extracted)).isPresent();
    return readable ? Verdict.of(correct, extracted) : Verdict.noAnswer();
  }

  private static boolean same(String reference, String given) {
    Matcher expected = ASSIGNMENT.matcher(reference);
    Matcher assigned = ASSIGNMENT.matcher(given);
    // "x = 5" answers for 5, but "y = 5" does not answer for "x = 5".
    if (expected.matches() != assigned.matches()) {
      return expected.matches()
          ? same(expected.group(2), given)
          : same(reference, assigned.group(2));
    }
    Optional<Quantity> wanted = Quantity.parse(reference);
    Optional<Quantity> offered = Quantity.parse(given);
    if (wanted.isPresent() && offered.isPresent()) {
      return wanted.get().matches(offered.get());
    }
    if (reference.matches("[a-zA-Z ]{4,}+")) {
      return reference.equalsIgnoreCase(given);
    }
    // "1, 234" is a list and "1 2" is no number, so neither equals what it spells without spaces.
    return wanted.isEmpty() && offered.isEmpty() && compact(reference).equals(compact(given));
  }

  private static String compact(String expression) {
    return expression.replaceAll("(?<!\\d) | (?!\\d)", "");
  }

  private static String normalise(String latex) {
    String text = latex;
    for (Rewrite rewrite : NORMALISATION) {
      text = rewrite.pattern().matcher(text).replaceAll(rewrite.replacement());
    }
    return text.strip();
  }
}
