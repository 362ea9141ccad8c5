package whetstone.internal.curation.text;

import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Hashes;

/** Hashes an answer so that its usual spellings get the same key. */
public final class AnswerKey {
  /** Longer answers are tests, which are compared as they are written. */
  private static final int MAX_NORMALISED_LENGTH = 2000;

  private static final long MINUS = SpecialTokens.hash("-");
  private static final long SLASH = SpecialTokens.hash("/");

  private static final Pattern ASSIGNMENT = Pattern.compile("[$ ]*+[a-zA-Z] ?=([^=]++)");

  private AnswerKey() {}

  private static String unassigned(String answer) {
    Matcher assignment = ASSIGNMENT.matcher(answer);
    return assignment.matches() ? assignment.group(1) : answer;
  }

  /** Hashes an option by its text, a fraction by its value, and {@code x = 4} as 4. */
  public static long of(String answer) {
    if (answer.length() > MAX_NORMALISED_LENGTH) {
      return Hashes.seed(answer);
    }
    TokenizedText tokens =
        TokenizedText.of(unassigned(Choices.parse(answer).map(Choices::text).orElse(answer)));
    int first = tokens.size() > 0 && tokens.hash(0) == MINUS ? 1 : 0;
    if (tokens.size() == first + 3
        && tokens.kind(first) == TokenKind.NUMBER
        && tokens.hash(first + 1) == SLASH
        && tokens.kind(first + 2) == TokenKind.NUMBER) {
      double value = (first == 1 ? -1 : 1) * tokens.value(first) / tokens.value(first + 2);
      // Only where a double holds both parts exactly, and the decimal ends.
      if (tokens.text().length() < 24
          && Double.isFinite(value)
          && Math.max(tokens.value(first), tokens.value(first + 2)) < 1e6) {
        BigDecimal decimal = BigDecimal.valueOf(value);
        return decimal.precision() < 13
            ? TokenizedText.of(decimal.toPlainString()).folded(0)
            : tokens.folded(0);
      }
    }
    return tokens.folded(0);
  }
}
