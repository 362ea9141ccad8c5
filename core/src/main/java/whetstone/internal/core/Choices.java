package whetstone.internal.core;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.Collection;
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
 * @param choice the right option's letter, from A; several right ones are joined as in {@code A, C}
 * @param options each option's text, without its letter
 */
public record Choices(String choice, List<String> options) {
  public static final int MOST_OPTIONS = 26;

  private static final Pattern LETTERED =
      Pattern.compile("(?is)\\(?([a-z])(?:\\)|[.:](?=\\s|$))\\s*(.*)");
  private static final Pattern ONLY_LETTERS = Pattern.compile("(?:\\(?[A-Z]\\)? ?)++");
  private static final Pattern BETWEEN_LETTERS = Pattern.compile("[() ]++|(?<=[A-Z])");
  private static final Pattern LIST_SEPARATOR =
      Pattern.compile("\\s*+[,;&|、，]\\s*+(?:and\\s++)?|\\s++and\\s++");

  /** The choices that an answer holds, if it is this record's JSON. */
  public static Optional<Choices> parse(String answer) {
    if (!answer.startsWith("{\"choice\"")) {
      return Optional.empty();
    }
    try {
      JsonNode json = Json.parse(answer);
      List<String> options = json.path("options").valueStream().map(Json::text).toList();
      return allNamed(json.path("choice").asText(), options).map(letters -> of(letters, options));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  /** The choices whose right options have these letters, given in any order. */
  public static Choices of(Collection<String> letters, List<String> options) {
    return new Choices(String.join(", ", new TreeSet<>(letters)), options);
  }

  /** The right options' letters, in order. */
  public List<String> letters() {
    return List.of(choice.split(", ", -1));
  }

  /** The right option's text; those of several are joined by commas. */
  public String text() {
    return String.join(
        ", ", letters().stream().map(letter -> options.get(letter.charAt(0) - 'A')).toList());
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

  /**
   * The letters of the options that {@code text} names: one as {@link #named} reads it, or a list
   * such as {@code A, C}, {@code (A) and (C)}, {@code AC} or {@code red; blue}.
   */
  public static Optional<Set<String>> allNamed(String text, List<String> options) {
    Optional<String> one = named(text, options);
    if (one.isPresent()) {
      return one.map(Set::of);
    }
    Pattern separator = ONLY_LETTERS.matcher(text).matches() ? BETWEEN_LETTERS : LIST_SEPARATOR;
    Set<String> letters = new TreeSet<>();
    for (String item : separator.splitAsStream(text).filter(part -> !part.isEmpty()).toList()) {
      Optional<String> letter = named(item, options);
      if (letter.isEmpty() || !letters.add(letter.get())) {
        return Optional.empty();
      }
    }
    // Capitals run together are letters only in alphabetical order: "BAD" is a word.
    boolean word = text.matches("[A-Z]++") && !text.equals(String.join("", letters));
    return letters.size() < 2 || word ? Optional.empty() : Optional.of(letters);
  }

  private static boolean sameText(String one, String other) {
    CharMatcher ending = CharMatcher.whitespace().or(CharMatcher.is('.'));
    return ending.trimTrailingFrom(one).equalsIgnoreCase(ending.trimTrailingFrom(other.strip()));
  }
}
