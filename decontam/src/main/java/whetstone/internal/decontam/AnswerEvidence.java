package whetstone.internal.decontam;

import com.google.common.base.CharMatcher;
import java.util.Optional;
import java.util.regex.Pattern;
import whetstone.internal.core.Choices;
import whetstone.internal.curation.text.AnswerKey;

/** Says how much an answer can show about whether two problems are the same. */
record AnswerEvidence(Strength strength, long key, boolean mayBeInteger) {
  private static final Pattern INTEGER = Pattern.compile("\\$?-?[\\d,]++(?:\\.0*)?\\$?");
  private static final Pattern GUESS =
      Pattern.compile("(?i)(?:\\\\text(?:bf)?\\{)?(?:yes|no|true|false|unknown|\\(?[a-z]\\)?)}?");
  private static final int MAX_LENGTH = 2000;

  enum Strength {
    /** There is none, or it is a set of tests, which two copies of a problem need not share. */
    NONE,
    /** It is one of a few labels, so a different answer is evidence but an equal one is not. */
    GUESSABLE,
    INFORMATIVE
  }

  static AnswerEvidence of(String answer) {
    Optional<Choices> choices = Choices.parse(answer);
    if (answer.isEmpty()
        || (choices.isEmpty()
            && (answer.length() > MAX_LENGTH
                || answer.startsWith("{\"")
                || answer.startsWith("[{")))) {
      return new AnswerEvidence(Strength.NONE, 0, true);
    }
    // An option counts as an answer of its own if it is a value, and not a statement.
    boolean guessable =
        choices
            .map(options -> CharMatcher.inRange('0', '9').matchesNoneOf(options.text()))
            .orElseGet(() -> GUESS.matcher(answer).matches());
    return new AnswerEvidence(
        guessable ? Strength.GUESSABLE : Strength.INFORMATIVE,
        AnswerKey.of(answer),
        INTEGER.matcher(answer).matches());
  }

  boolean contradicts(AnswerEvidence other) {
    return strength != Strength.NONE && other.strength != Strength.NONE && key != other.key;
  }

  boolean confirms(AnswerEvidence other) {
    return strength == Strength.INFORMATIVE
        && other.strength == Strength.INFORMATIVE
        && key == other.key;
  }
}
