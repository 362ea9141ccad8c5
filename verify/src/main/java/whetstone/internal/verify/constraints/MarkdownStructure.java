package whetstone.internal.verify.constraints;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;

/** Finds a response's structure. Marks with no word in them, such as {@code []}, never count. */
final class MarkdownStructure {
  /** Not the project's own reader, which takes NaN and refuses a repeated key. */
  private static final JsonFactory STANDARD_JSON = new JsonFactory();

  private static final Pattern FENCE = Pattern.compile("(?i)\\A```(?:json)?|```\\z");
  private static final Pattern BLANK_LINE = Pattern.compile("\\n[ \\t]*+\\n");
  private static final Pattern PLACEHOLDER = Pattern.compile("\\[[^\\[\\]\\n]*+]");
  private static final Pattern TITLE = Pattern.compile("<<(?:[^<>\\n]|<(?!<)|>(?!>))++>>");

  /** A line that starts with emphasis, as "*Note*" does, or with a negative number is no bullet. */
  private static final Pattern BULLET =
      Pattern.compile("(?md)^[ \\t]*+(?:[-*][ \\t].*+|-\\p{L}.*+|\\*[^*\\n]++$)");

  /** As in Markdown, the stars touch their text, which a bullet's star does not. */
  private static final Pattern HIGHLIGHT =
      Pattern.compile("(?<!\\*)\\*++[^*\\s][^*\\n]*+(?<=\\S)\\*++");

  private MarkdownStructure() {}

  /**
   * Splits at dividers, and returns nothing if two have no word between them. The text may start or
   * end with one.
   */
  static List<String> parts(String text, String divider) {
    List<String> parts = Splitter.on(divider).trimResults().splitToList(text);
    boolean gap =
        parts.size() > 2
            && !parts.subList(1, parts.size() - 1).stream().allMatch(TextCounts::hasWord);
    return gap ? List.of() : parts.stream().filter(TextCounts::hasWord).toList();
  }

  static List<String> paragraphs(String text) {
    return BLANK_LINE.splitAsStream(text).filter(TextCounts::hasWord).toList();
  }

  static int bullets(String text) {
    return countWithWords(BULLET, text);
  }

  static int highlights(String text) {
    return countWithWords(HIGHLIGHT, text);
  }

  static int placeholders(String text) {
    return countWithWords(PLACEHOLDER, text);
  }

  static boolean hasTitle(String text) {
    return countWithWords(TITLE, text) > 0;
  }

  /** Counts the different numbers after {@code word}, so that naming a section again adds none. */
  static ToIntFunction<String> numberedSections(String word) {
    Pattern heading = Pattern.compile(Pattern.quote(word) + "\\s?(\\d++(?:\\.\\d++)*+)");
    return text ->
        (int) heading.matcher(text).results().map(match -> match.group(1)).distinct().count();
  }

  /** Counts the marks that have text after them. What precedes the first is no section. */
  static ToIntFunction<String> sections(String mark) {
    Splitter splitter = Splitter.onPattern(TextCounts.bounded(mark));
    return text -> (int) splitter.splitToStream(text).skip(1).filter(TextCounts::hasWord).count();
  }

  static String unfenced(String text) {
    return FENCE.matcher(text).replaceAll("");
  }

  /** An object or an array: any prose would be JSON once it was put in quotes. */
  static boolean isJson(String text) {
    try (JsonParser parser = STANDARD_JSON.createParser(text)) {
      JsonToken first = parser.nextToken();
      return first != null && first.isStructStart() && parser.skipChildren().nextToken() == null;
    } catch (IOException malformed) {
      return false;
    }
  }

  private static int countWithWords(Pattern pattern, String text) {
    return TextCounts.count(pattern, text, match -> TextCounts.hasWord(match.group()));
  }
}
