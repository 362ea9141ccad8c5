package whetstone.internal.verify;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An exact rational number as answers spell it, perhaps with a unit after it.
 *
 * @param unit lower-case and singular; empty if none
 */
record Quantity(BigDecimal numerator, BigDecimal denominator, String unit) {
  private static final String DECIMAL =
      "(?:[1-9]\\d{0,2}(?:,\\d{3})++(?!\\d)|\\d++)(?:\\.\\d++)?|\\.\\d++";
  private static final Pattern SPELLING =
      Pattern.compile(
          "(?<sign>[+-]?) ?[€£¥]?(?:"
              + "(?:(?<whole>\\d++) ?)?\\\\frac\\{(?<top>-?(?:N))}\\{(?<bottom>-?(?:N))}"
                  .replace("N", DECIMAL)
              + "|(?:(?<mixed>\\d++) )?(?<over>N) ?/ ?(?<under>N)".replace("N", DECIMAL)
              + "|(?<plain>N)(?:[eE](?<exponent>[+-]?\\d{1,3}))?".replace("N", DECIMAL)
              + ")(?<unit> ?[%°]| [a-zA-Z]{2,}+(?: [a-zA-Z]{2,}+){0,3}+)?");

  /** After a number these change its value, or hedge it, so they are not units. */
  private static final Set<String> NOT_UNITS =
      Set.copyOf(
          Splitter.on(' ')
              .splitToList(
                  "hundred thousand million billion trillion dozen half halve third quarter fourth fifth tenth hundredth pi squared cubed factorial time plus minus or and not to than maybe"));

  /** Any other two letters after a number are likelier a product of variables, as in 5 xy. */
  private static final Pattern VARIABLES =
      Pattern.compile(
          " (?!cm|mm|km|mi|ft|in|kg|mg|lb|oz|ml|hr|sq|am|pm)[a-z]{2}(?: .*)?",
          Pattern.CASE_INSENSITIVE);

  static Optional<Quantity> parse(String text) {
    Matcher parts = SPELLING.matcher(text);
    if (!parts.matches()
        || VARIABLES.matcher(requireNonNullElse(parts.group("unit"), "")).matches()) {
      return Optional.empty();
    }
    List<String> words =
        Splitter.on(' ')
            .omitEmptyStrings()
            .splitToStream(requireNonNullElse(parts.group("unit"), "").toLowerCase(Locale.ROOT))
            .map(
                word ->
                    word.replaceFirst("(?<=..)s$", "")
                        .replace("percent", "%")
                        .replace("degree", "°"))
            .toList();
    BigDecimal denominator = first(parts, BigDecimal.ONE, "bottom", "under");
    if (denominator.signum() == 0
        || (words.stream().anyMatch(NOT_UNITS::contains) && !words.equals(List.of("time")))) {
      return Optional.empty();
    }
    BigDecimal numerator =
        first(parts, BigDecimal.ZERO, "top", "over", "plain")
            .scaleByPowerOfTen(first(parts, BigDecimal.ZERO, "exponent").intValue())
            .add(first(parts, BigDecimal.ZERO, "whole", "mixed").multiply(denominator));
    return Optional.of(
        new Quantity(
            parts.group("sign").equals("-") ? numerator.negate() : numerator,
            denominator,
            String.join(" ", words)));
  }

  /** Equal in value. A unit may be left out, but not changed; 50% equals both 50 and 0.5. */
  boolean matches(Quantity other) {
    if (!unit.isEmpty() && !other.unit.isEmpty()) {
      return unit.equals(other.unit) && ratioIs(other, 1);
    }
    return ratioIs(other, 1)
        || (unit.equals("%") && ratioIs(other, 100))
        || (other.unit.equals("%") && other.ratioIs(this, 100));
  }

  private boolean ratioIs(Quantity other, int ratio) {
    return numerator
            .multiply(other.denominator)
            .compareTo(other.numerator.multiply(denominator).multiply(BigDecimal.valueOf(ratio)))
        == 0;
  }

  private static BigDecimal first(Matcher parts, BigDecimal fallback, String... groups) {
    return Arrays.stream(groups)
        .map(parts::group)
        .filter(Objects::nonNull)
        .findFirst()
        .map(digits -> new BigDecimal(digits.replace(",", "")))
        .orElse(fallback);
  }
}
