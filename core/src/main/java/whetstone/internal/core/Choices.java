package whetstone.internal.core;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The answer to a multiple-choice problem, stored as this record's JSON.
 *
 * @param choice the right option's letter, from A
 * @param options each option's text, without its letter
 */
public record Choices(String choice, List<String> options) {
  public static final int MOST_OPTIONS = 26;

  private static final Pattern LETTERED =
      Pattern.compile("(?is)\\(?([a-z])(?:\\)|[.:](?=\\s|$))\\s*(.*)");

  /** The choices that an answer holds, if it is this record's JSON. */
  public static Optional<Choices> parse(String answer) {
    if (!answer.startsWith("{\"choice\"")) {
      return Optional.empty();
    }
    try {
      JsonNode json = Json.parse(answer);
      List<String> options = json.path("options").valueStream().map(Json::text).toList();
      return named(json.path("choice").asText(), options)
          .map(letter -> new Choices(letter, options));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  /** The right option's text. */
  public String text() {
    return options.get(choice.charAt(0) - 'A');
  }

  public static String letter(int index) {
    return Character.toString('A' + index);
  }

  /** Takes the letters off options, if they all carry their own as in {@code A) True}. */
  public static List<String> unlettered(List<String> options) {
    List<String> texts = new ArrayList<>();
    for (String option : options) {
      Matcher lettered = LETTERED.matcher(option.strip());
      if (!lettered.matches() || !lettered.group(1).equalsIgnoreCase(letter(texts.size()))) {
        return options;
      }
      texts.add(lettered.group(2));
    }
    return texts;
  }

  /** The letter of the one option that {@code text} names: by letter, by text, or by both. */
  public static Optional<String> named(String text, List<String> options) {
    Matcher lettered = LETTERED.matcher(text);
    Set<String> letters = new TreeSet<>();
    for (int index = 0; index < options.size(); index++) {
      String letter = letter(index);
      if (text.equalsIgnoreCase(letter)
          || sameText(text, options.get(index))
          || (lettered.matches()
              && lettered.group(1).equalsIgnoreCase(letter)
              && (lettered.group(2).isEmpty()
                  || sameText(lettered.group(2), options.get(index))))) {
        letters.add(letter);
      }
    }
    // Where options are themselves letters, a letter names its place.
    if (letters.size() > 1 && letters.contains(text.toUpperCase(Locale.ROOT))) {
      return Optional.of(text.toUpperCase(Locale.ROOT));
    }
    return letters.size() == 1 ? letters.stream().findFirst() : Optional.empty();
  }

  private static boolean sameText(String one, String other) {
    CharMatcher ending = CharMatcher.whitespace().or(CharMatcher.is('.'));
    return ending.trimTrailingFrom(one).equalsIgnoreCase(ending.trimTrailingFrom(other.strip()));
  }
}
