package whetstone.internal.verify.label;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import whetstone.internal.core.Choices;
import whetstone.internal.verify.AnswerExtraction;
import whetstone.internal.verify.math.MathAnswer;

/** Finds the option that an answer names by its value, in other LaTeX than the option's own. */
final class OptionValues {
  /** Longer text is prose, which is matched as text. */
  private static final int MAX_LENGTH = 200;

  private static final CharMatcher MATHEMATICAL =
      CharMatcher.inRange('0', '9').or(CharMatcher.anyOf("\\$π√"));
  private static final Pattern LETTERED = Pattern.compile("(?s)\\(?([A-Z])(?:\\)|[.:] )\\s*+(.++)");
  private static final Pattern LAYOUT =
      Pattern.compile("[\\s$]|\\\\(?:left|right|[,;!() ])|(?<=\\\\)[dt](?=frac)");
  private static final Pattern SEVERAL_OR_WORDS =
      Pattern.compile("[,;]|(?<![\\\\\\p{L}])\\p{L}{3}");

  private OptionValues() {}

  /** Returns the letter of the one option that fits {@code text}, and any letter before it. */
  static Optional<String> named(String text, List<String> options) {
    Matcher lettered = LETTERED.matcher(text);
    if (lettered.matches() && lettered.group(1).charAt(0) - 'A' < options.size()) {
      String option = options.get(lettered.group(1).charAt(0) - 'A');
      List<String> fitting =
          isSpelledAlike(option, lettered.group(2))
              ? List.of(lettered.group(1))
              : fitting(lettered.group(2), options);
      return Optional.of(lettered.group(1)).filter(fitting::contains);
    }
    List<String> fitting = fitting(text, options);
    return fitting.size() == 1 ? Optional.of(fitting.get(0)) : Optional.empty();
  }

  /** The options that are spelled like the text or, if there are none, equal to it. */
  private static List<String> fitting(String text, List<String> options) {
    if (text.length() > MAX_LENGTH || MATHEMATICAL.matchesNoneOf(text)) {
      return List.of();
    }
    List<String> alike = letters(options, option -> isSpelledAlike(option, text));
    return alike.isEmpty() ? letters(options, option -> isEqual(option, text)) : alike;
  }

  private static List<String> letters(List<String> options, Predicate<String> fits) {
    return IntStream.range(0, options.size())
        .filter(index -> fits.test(options.get(index)))
        .mapToObj(Choices::letter)
        .toList();
  }

  private static boolean isSpelledAlike(String option, String text) {
    return LAYOUT
        .matcher(AnswerExtraction.bare(option))
        .replaceAll("")
        .equals(LAYOUT.matcher(AnswerExtraction.bare(text)).replaceAll(""));
  }

  /**
   * A list's order or a sentence's words may be what sets an option apart, so neither is parsed.
   */
  private static boolean isEqual(String option, String text) {
    return option.length() <= MAX_LENGTH
        && MATHEMATICAL.matchesAnyOf(option)
        && !SEVERAL_OR_WORDS.matcher(option).find()
        && MathAnswer.of(AnswerExtraction.bare(option))
            .accepts(List.of(AnswerExtraction.bare(text)));
  }
}
