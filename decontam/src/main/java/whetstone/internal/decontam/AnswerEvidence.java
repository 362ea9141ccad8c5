package whetstone.internal.decontam;

import com.google.common.base.CharMatcher;
import java.util.Optional;
import java.util.regex.Pattern;
import whetstone.internal.core.Choices;
import whetstone.internal.curation.text.AnswerKey;

/** An answer as evidence that two problems are one. */
record AnswerEvidence(Strength strength, long key) {
  private static final Pattern GUESS =
      Pattern.compile("(?i)(?:\\\\text(?:bf)?\\{)?(?:yes|no|true|false|unknown|\\(?[a-z]\\)?)}?");
  private static final int LONGEST = 2000;

  enum Strength {
    /** There is none, or it is a set of tests, which two copies of a problem need not share. */
    NONE,
    /** One of a few labels, so that only a difference tells anything. */
    GUESSABLE,
    TELLING
  }

  static AnswerEvidence of(String answer) {
    Optional<Choices> choices = Choices.parse(answer);
    if (answer.isEmpty()
        || (choices.isEmpty()
            && (answer.length() > LONGEST
                || answer.startsWith("{\"")
                || answer.startsWith("[{")))) {
      return new AnswerEvidence(Strength.NONE, 0);
    }
    // An option counts as an answer of its own if it is a value, and not a statement.
    boolean guessable =
        choices
            .map(options -> CharMatcher.inRange('0', '9').matchesNoneOf(options.text()))
            .orElseGet(() -> GUESS.matcher(answer).matches());
    return new AnswerEvidence(
        guessable ? Strength.GUESSABLE : Strength.TELLING, AnswerKey.of(answer));
  }

  boolean contradicts(AnswerEvidence other) {
    return strength != Strength.NONE && other.strength != Strength.NONE && key != other.key;
  }

  boolean confirms(AnswerEvidence other) {
    return strength == Strength.TELLING && other.strength == Strength.TELLING && key == other.key;
  }
}
