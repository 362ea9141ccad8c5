package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.source.RowCount;

/**
 * What a run would do, in order, and the most that it could generate.
 *
 * @param notes what the figures leave out, and what has not been checked
 */
public record Plan(List<Line> lines, List<String> notes) {
  /**
   * A step, or one of the reasons for which a step generates.
   *
   * @param step its folder within the run's
   * @param part empty for the step's own work
   * @param problems how many go into it
   * @param how what the rollouts are the product of, or what a step without any does
   */
  record Line(
      String step, String part, RowCount problems, long rollouts, int maxTokens, String how) {
    long tokens() {
      return LongMath.saturatedMultiply(rollouts, maxTokens);
    }

    String label() {
      return part.isEmpty() ? step : step + ", " + part;
    }
  }

  public ObjectNode json() {
    ObjectNode json = Json.object();
    ArrayNode steps = json.putArray("steps");
    for (Line line : lines) {
      steps
          .addObject()
          .put("step", line.step)
          .put("part", line.part)
          .put("problems", line.problems.most())
          .put("exact", line.problems.exact())
          .put("rollouts", line.rollouts)
          .put("tokens", line.tokens());
    }
    json.put("rollouts", total(Line::rollouts)).put("tokens", total(Line::tokens));
    return json.set("notes", Json.tree(notes));
  }

  public String text() {
    int width = lines.stream().mapToInt(line -> line.label().length()).reduce(5, Math::max);
    String layout = "%-" + width + "s %17s %14s %17s  %s";
    List<String> rows = new ArrayList<>();
    rows.add(layout.formatted("step", "problems in", "most rollouts", "most tokens", ""));
    for (Line line : lines) {
      rows.add(
          layout.formatted(
              line.label(),
              line.problems,
              line.rollouts == 0 ? "" : grouped(line.rollouts),
              line.rollouts == 0 ? "" : grouped(line.tokens()),
              line.how));
    }
    rows.add(
        layout.formatted(
            "total", "", grouped(total(Line::rollouts)), grouped(total(Line::tokens)), ""));
    rows.add("");
    rows.addAll(notes);
    rows.add("Nothing was run or written.");
    return rows.stream().map(row -> row.stripTrailing() + "\n").collect(Collectors.joining());
  }

  private long total(ToLongFunction<Line> figure) {
    return lines.stream().mapToLong(figure).reduce(0, LongMath::saturatedAdd);
  }

  private static String grouped(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }
}
