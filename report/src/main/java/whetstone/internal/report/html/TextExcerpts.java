package whetstone.internal.report.html;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;
import whetstone.internal.core.Problem;

/**
 * Shortens users' text for the report. A passage is a JSON list of pieces: a string is plain text,
 * a list of one string is highlighted text, and a number counts the characters cut at that point.
 */
final class TextExcerpts {
  static final int PASSAGE = 900;
  private static final int NAME = 60;
  private static final int NOTE = 1200;

  private static final Pattern USER = Pattern.compile("(?<=://)(?:[^\\s/]*|[^\\s/:]*:\\S*)@");
  private static final Pattern QUERY = Pattern.compile("(://[^\\s?]*+)\\?\\S+");

  private TextExcerpts() {}

  /** Keeps both ends, since a prompt ends with its question and a rollout with its answer. */
  static ArrayNode passage(String text, int longest) {
    ArrayNode pieces = Json.MAPPER.createArrayNode();
    if (text.length() <= longest) {
      return pieces.add(text);
    }
    int head = boundary(text, longest / 2);
    int tail = boundary(text, text.length() - longest / 2);
    return pieces
        .add(text.substring(0, head))
        .add(text.codePointCount(head, tail))
        .add(text.substring(tail));
  }

  /** Shortens a name, and adds a hash so that long names with the same start stay distinct. */
  static String name(String name) {
    return name.length() <= NAME && !name.contains("://")
        ? name
        : shorten(note(name), NAME - 8) + " " + Hashes.hex(name).substring(0, 6);
  }

  /** Shortens a message, and removes the user, password and query from any URL in it. */
  static String note(String text) {
    String bare = USER.matcher(shorten(text, 8 * NOTE)).replaceAll("");
    return shorten(QUERY.matcher(bare).replaceAll("$1"), NOTE);
  }

  /** Where a problem came from: its source's name, and its position there. */
  static ObjectNode place(Problem problem) {
    return Json.object()
        .put("source", name(problem.source()))
        .put("position", problem.origin().position());
  }

  /** What every example shows of its problem. */
  static ObjectNode problem(Problem problem) {
    return place(problem)
        .put("id", name(problem.id()))
        .<ObjectNode>set("prompt", passage(problem.text(), PASSAGE))
        .set("answer", answer(problem.answer()));
  }

  static ArrayNode answer(String answer) {
    return passage(
        Choices.parse(answer).map(right -> right.choice() + ") " + right.text()).orElse(answer),
        200);
  }

  /** Returns the names by descending count, and equal counts by name. */
  static List<String> largest(Map<String, ? extends Number> counts) {
    Comparator<String> byCount =
        Comparator.comparingDouble(name -> -requireNonNull(counts.get(name)).doubleValue());
    return ImmutableList.sortedCopyOf(byCount.thenComparing(name -> name), counts.keySet());
  }

  /** The offset, or the one before if it would part a surrogate pair. */
  static int boundary(String text, int at) {
    return at > 0 && at < text.length() && Character.isLowSurrogate(text.charAt(at)) ? at - 1 : at;
  }

  private static String shorten(String text, int longest) {
    return text.length() <= longest ? text : text.substring(0, boundary(text, longest)) + "…";
  }
}
