package whetstone.internal.verify.constraints;

import com.fasterxml.jackson.databind.node.TextNode;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts Python's {@code repr} of lists, dictionaries, strings and None to JSON. */
final class PythonLiteral {
  /** An unclosed string takes the rest of the text, so that no quote in it starts another try. */
  private static final Pattern TOKEN =
      Pattern.compile("(?s)None|(['\"])((?:\\\\.|(?!\\1).)*+)\\1?");

  private static final Pattern ESCAPE =
      Pattern.compile("\\\\(?:x\\p{XDigit}{2}|u\\p{XDigit}{4}|U\\p{XDigit}{8}|.)");

  private PythonLiteral() {}

  static String toJson(String literal) {
    return TOKEN.matcher(literal).replaceAll(token -> Matcher.quoteReplacement(json(token)));
  }

  private static String json(MatchResult token) {
    if (token.group(1) == null) {
      return "null";
    }
    return TextNode.valueOf(
            ESCAPE
                .matcher(token.group(2))
                .replaceAll(escape -> Matcher.quoteReplacement(character(escape.group()))))
        .toString();
  }

  private static String character(String escape) {
    return escape.length() == 2
        ? escape.translateEscapes()
        : Character.toString(Integer.parseInt(escape.substring(2), 16));
  }
}
