package whetstone.internal.jobs.recipe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import whetstone.internal.core.Json;
import whetstone.internal.curation.source.RowCount;
import whetstone.internal.report.run.Rerun;

/**
 * What a run would do, in order, and the most that it could generate.
 *
 * @param reruns what becomes of each step, by its folder; empty if the run folder is new
 * @param notes what the figures leave out, and what has not been checked
 */
public record DryRunReport(
    List<Line> lines, List<Memory> memory, Map<String, Rerun> reruns, List<String> notes) {
  /**
   * A step's peak memory, in bytes; 0 for what it does not do.
   *
   * @param advice what to change, or empty if it fits
   */
  record Memory(
      String step,
      String precision,
      long generation,
      long update,
      String device,
      long available,
      String advice) {
    long peak() {
      return Math.max(generation, update);
    }
  }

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
      Rerun rerun = reruns.getOrDefault(line.step, Rerun.NEW);
      steps
          .addObject()
          .put("step", line.step)
          .put("part", line.part)
          .put("problems", line.problems.most())
          .put("exact", line.problems.exact())
          .put("rollouts", line.rollouts)
          .put("tokens", line.tokens())
          .put("action", rerun.action().toString())
          .put("reason", rerun.reason());
    }
    ArrayNode actions = json.putArray("reruns");
    reruns.forEach(
        (step, rerun) ->
            actions
                .addObject()
                .put("step", step)
                .put("action", rerun.action().toString())
                .put("reason", rerun.reason()));
    json.put("rollouts", total(Line::rollouts)).put("tokens", total(Line::tokens));
    ArrayNode peaks = json.putArray("memory");
    for (Memory step : memory) {
      peaks
          .addObject()
          .put("step", step.step)
          .put("precision", step.precision)
          .put("generation_bytes", step.generation)
          .put("update_bytes", step.update)
          .put("peak_bytes", step.peak())
          .put("device_bytes", step.available)
          .put("fits", step.advice.isEmpty())
          .put("advice", step.advice);
    }
    return json.set("notes", Json.tree(notes));
  }

  public String text() {
    int width =
        lines.stream()
            .mapToInt(line -> line.label().length())
            .reduce("peak memory".length(), Math::max);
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
    rows.addAll(rerunRows());
    rows.addAll(memoryRows(layout));
    rows.addAll(notes);
    rows.add("Nothing was run or written.");
    return rows.stream().map(row -> row.stripTrailing() + "\n").collect(Collectors.joining());
  }

  private List<String> rerunRows() {
    if (reruns.isEmpty()) {
      return List.of();
    }
    int width =
        reruns.keySet().stream().mapToInt(String::length).reduce("step".length(), Math::max);
    String layout = "%-" + width + "s  %-8s %s";
    List<String> rows = new ArrayList<>(List.of(layout.formatted("step", "will be", "")));
    reruns.forEach(
        (step, rerun) -> rows.add(layout.formatted(step, rerun.action(), rerun.reason())));
    rows.add("");
    return rows;
  }

  private List<String> memoryRows(String layout) {
    if (memory.isEmpty()) {
      return List.of();
    }
    List<String> rows =
        new ArrayList<>(
            List.of(layout.formatted("peak memory", "generating", "updating", "available", "")));
    for (Memory step : memory) {
      rows.add(
          layout.formatted(
              step.step,
              size(step.generation),
              size(step.update),
              size(step.available),
              "%s on %s".formatted(step.precision, step.device)));
    }
    rows.add("");
    memory.stream()
        .filter(step -> !step.advice.isEmpty())
        .forEach(step -> rows.add("%s will not fit. %s".formatted(step.step, step.advice)));
    return rows;
  }

  private static String size(long bytes) {
    return bytes == 0 ? "" : MemoryForecast.gibibytes(bytes);
  }

  private long total(ToLongFunction<Line> figure) {
    return lines.stream().mapToLong(figure).reduce(0, LongMath::saturatedAdd);
  }

  private static String grouped(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }
}
