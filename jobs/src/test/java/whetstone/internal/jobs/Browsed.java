package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The charts of {@link ReportedRun}'s run, as {@code report_browser.py} saw them drawn. */
record Browsed(JsonNode charts) {
  /** What each folder's report showed, which must have loaded nothing and run no user's text. */
  static List<JsonNode> open(List<Path> folders, List<String> searches)
      throws IOException, InterruptedException {
    List<String> command =
        Lists.newArrayList(System.getenv("WHETSTONE_PYTHON"), "src/test/python/report_browser.py");
    folders.forEach(folder -> command.add(folder + "/report.html"));
    searches.forEach(words -> command.add("--search=" + words));
    Process browser =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    List<JsonNode> pages =
        new String(browser.getInputStream().readAllBytes(), UTF_8)
            .lines()
            .map(Outcome::parse)
            .toList();
    assertThat(browser.waitFor()).isZero();
    for (JsonNode page : pages) {
      Stream.of("errors", "requests", "overflows")
          .forEach(name -> assertThat(page.get(name)).as(name).isEmpty());
      assertThat(page.get("ran").isNull()).isTrue();
      assertThat(page.get("injected").asBoolean()).isFalse();
      assertThat(page.get("scripts").asInt()).isEqualTo(3);
      assertThat(texts(page.get("tags"))).doesNotContain("img", "b");
    }
    return pages;
  }

  static List<String> texts(JsonNode list) {
    return list.valueStream().map(JsonNode::asText).toList();
  }

  void assertBarsShow(JsonNode data) {
    JsonNode funnel = chart("Rows kept and dropped at each step");
    assertDrawn(
        funnel, "width", data.get("funnel").valueStream().map(step -> step.get("kept")).toList());
    assertThat(texts(funnel.get("labels"))).contains("rows in", "48 kept", "46 kept");
    assertThat(funnel.get("tip").asText()).contains("in: ", "kept: ");
    assertThat(texts(chart("Share of each benchmark that was in the corpus").get("labels")))
        .contains("<b>quiz", "50.0%");
    for (JsonNode domain : data.at("/estimates/0/domains")) {
      JsonNode histogram = chart(domain.get("name").asText());
      assertDrawn(histogram, "height", Lists.newArrayList(domain.get("kept")));
      assertThat(histogram.get("tip").asText())
          .matches("Pass rate \\d+%; selected: \\d+; not selected: \\d+");
      // The bars are 0.25 apart, and the band is 0.2..0.8.
      List<JsonNode> bars = shapes(histogram, "fill", "#0072b2");
      double pitch = bars.get(1).get("x").asDouble() - bars.get(0).get("x").asDouble();
      JsonNode band = shapes(histogram, "fill", "#a9dfcf").get(0);
      assertThat(band.get("width").asDouble()).isCloseTo(2.4 * pitch, within(1.0));
      assertThat(middle(band)).isCloseTo(middle(bars.get(2)), within(1.0));
    }
  }

  void assertAccuracyIs(JsonNode after) {
    JsonNode held = chart("Held-out pass@1");

    assertThat(held.at("/series/2/1/0").asDouble())
        .isPositive()
        .isEqualTo(after.at("/pass_at_k/1/high").asDouble());
    assertThat(shapes(held, "stroke", "#0072b2"))
        .anyMatch(line -> line.get("width").asDouble() > 100);
    after
        .get("domains")
        .fieldNames()
        .forEachRemaining(name -> assertThat(texts(held.get("labels"))).contains(name));
  }

  void assertCurvesShow(List<String> log, List<String> domains) {
    JsonNode weights = chart("Domain weights");
    assertThat(texts(weights.get("keys"))).containsExactlyInAnyOrderElementsOf(domains);
    assertThat(weights.get("tip").asText()).contains(domains);
    List<JsonNode> steps =
        log.stream().map(Outcome::parse).filter(line -> line.has("entropy")).toList();
    JsonNode entropy = chart("Entropy");
    assertThat(steps).hasSize(10);
    for (int step = 0; step < steps.size(); step++) {
      JsonNode point = entropy.at(step < 4 ? "/series/0/" + step : "/series/1/" + (step - 4));
      assertThat(point.get(0).asInt()).isEqualTo(step + 1);
      assertThat(point.get(1).asDouble())
          .isCloseTo(steps.get(step).get("entropy").asDouble(), within(1e-3));
    }
    assertThat(shapes(entropy, "stroke", "#e69f00"))
        .anyMatch(line -> line.get("width").asDouble() > 100);
  }

  /** Every interval is drawn, and no marker of its colour touches one. */
  void assertMarkersLeaveIntervalsClear(String colour) {
    JsonNode held = chart("Held-out pass@1");
    List<JsonNode> markers = shapes(held, "fill", colour);
    JsonNode lines = Iterables.getOnlyElement(shapes(held, "stroke", colour));
    assertThat(markers).hasSize(4);
    // One path holds the intervals of all the rows, which are evenly spaced.
    for (int row = 0; row < markers.size(); row++) {
      double line =
          lines.get("y").asDouble() + lines.get("height").asDouble() * row / (markers.size() - 1);
      double height = markers.get(row).get("height").asDouble();
      assertThat(Math.abs(markers.get(row).get("y").asDouble() + height / 2 - line))
          .isBetween((height + lines.get("thickness").asDouble()) / 2, 12.0);
    }
  }

  /** The blue bars' lengths on the screen are in proportion to the counts. */
  private static void assertDrawn(JsonNode chart, String length, List<JsonNode> counts) {
    double[] drawn =
        shapes(chart, "fill", "#0072b2").stream()
            .mapToDouble(bar -> bar.get(length).asDouble())
            .toArray();
    double scale =
        Arrays.stream(drawn).sum() / counts.stream().mapToDouble(JsonNode::asDouble).sum();
    assertThat(scale).isGreaterThan(1);
    assertThat(drawn)
        .containsExactly(
            counts.stream().mapToDouble(count -> scale * count.asDouble()).toArray(), within(1.0));
  }

  private static double middle(JsonNode shape) {
    return shape.get("x").asDouble() + shape.get("width").asDouble() / 2;
  }

  JsonNode chart(String title) {
    return Iterables.find(charts, chart -> chart.get("title").asText().equals(title));
  }

  private static List<JsonNode> shapes(JsonNode chart, String paint, String colour) {
    return chart
        .get("shapes")
        .valueStream()
        .filter(shape -> shape.get(paint).asText().equals(colour))
        .toList();
  }
}
