package whetstone.internal.jobs.recipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/**
 * Holds docs/reference/recipes.md to the parser. The parser's keys are learnt as a user would learn
 * them: it lists those of a block when it refuses an unknown one.
 */
class ReferenceTest {
  private static final Path DOCS = Path.of("../docs");
  private static final Pattern CODE = Pattern.compile("`([^`\n]+)`");
  private static final Pattern LINK = Pattern.compile("]\\(([\\w.-]*)#?[^)]*\\)");
  private static final Pattern KEY_TABLE =
      Pattern.compile("(?m)^\\| (?:Key|Option|Flag)\\b.*\n.*\n((?:\\|.*\n)+)");

  /** Keys whose value decides which others their block takes. */
  private static final List<String> KINDS = List.of("method", "generate");

  /** What these blocks need before the parser looks into the blocks within them. */
  private static final Map<String, String> NEEDED =
      Map.of(
          "top level", "train.steps = 1, stages = [{ name = a }]",
          "stages", "name = a, select.method = lim, probe.epochs = 1",
          "stages.probe", "epochs = 1");

  private static final Map<String, Set<String>> ACCEPTED = new TreeMap<>();

  /** A row of the page's last table. */
  private record Entry(List<String> blocks, List<String> keys, List<String> pages) {}

  @BeforeAll
  static void askTheParser() {
    explore("top level", UnaryOperator.identity());
  }

  /** {@code recipe} puts the text of a block in its place in a recipe. */
  private static void explore(String block, UnaryOperator<String> recipe) {
    UnaryOperator<String> whole =
        body -> recipe.apply(NEEDED.getOrDefault(block, "") + "\n" + body);
    Set<String> keys = new TreeSet<>(valid(whole.apply("zzz = 1"), "unknown key"));
    for (String kind : KINDS) {
      for (String name : valid(whole.apply(kind + " = zzz"), "cannot be")) {
        keys.addAll(valid(whole.apply("zzz = 1, %s = %s".formatted(kind, name)), "unknown key"));
      }
    }
    if (!keys.isEmpty()) {
      ACCEPTED.computeIfAbsent(block, first -> new TreeSet<>()).addAll(keys);
    }
    for (String key : keys) {
      explore(inner(block, key), body -> whole.apply("%s {%s}".formatted(key, body)));
      explore(inner(block, key), body -> whole.apply("%s = [{%s}]".formatted(key, body)));
    }
  }

  /** What the parser offers in place of zzz; none if it has another complaint, or none. */
  private static List<String> valid(String recipe, String complaint) {
    try {
      new Recipe(ConfigFactory.parseString(recipe).root(), Location.of("unused"));
      return List.of();
    } catch (InputException refusal) {
      Matcher listed =
          Pattern.compile(complaint + " \\S*zzz\\. .*\\(valid: (.*)\\)")
              .matcher(refusal.getMessage());
      return listed.find() ? Splitter.on(", ").splitToList(listed.group(1)) : List.of();
    }
  }

  private static List<String> all(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(found -> found.group(1)).toList();
  }

  private static String page(String name) throws IOException {
    return Files.readString(DOCS.resolve(name.isEmpty() ? "recipes.md" : name));
  }

  private static List<Entry> index() throws IOException {
    return StringUtils.substringAfter(page(""), "\n## Every key\n")
        .lines()
        .filter(line -> line.startsWith("| "))
        .skip(2)
        .map(line -> Splitter.on('|').trimResults().splitToList(line))
        .map(
            cells ->
                new Entry(
                    Splitter.on(", ").splitToList(cells.get(1).replace("`", "")),
                    all(CODE, cells.get(2)),
                    all(LINK, cells.get(3))))
        .toList();
  }

  /** A block's keys, and those of the blocks within it, such as {@code sampler.method}. */
  private static List<String> within(String block) {
    List<String> paths = new ArrayList<>();
    for (String key : ACCEPTED.getOrDefault(block, Set.of())) {
      paths.add(key);
      within(inner(block, key)).forEach(path -> paths.add(key + "." + path));
    }
    return paths;
  }

  private static String inner(String block, String key) {
    return block.equals("top level") ? key : block + "." + key;
  }

  @Test
  void theIndexHasExactlyTheKeysOfEachBlock() throws IOException {
    Map<String, Set<String>> listed = new TreeMap<>();
    for (Entry entry : index()) {
      entry.blocks.forEach(
          block -> listed.computeIfAbsent(block, first -> new TreeSet<>()).addAll(entry.keys));
    }
    assertThat(Maps.difference(listed, ACCEPTED))
        .as("the index, then the parser")
        .hasToString("equal");
  }

  @Test
  void eachKeyIsExplainedWhereTheIndexSays() throws IOException {
    List<String> unexplained = new ArrayList<>();
    for (Entry entry : index()) {
      Set<String> named = new HashSet<>();
      for (String name : entry.pages) {
        all(CODE, StringUtils.substringBefore(page(name), "\n## Every key\n"))
            .forEach(code -> named.addAll(Splitter.onPattern("^--|[ .]").splitToList(code)));
      }
      entry.keys.stream()
          .filter(key -> !named.contains(key))
          .forEach(key -> unexplained.add(key + " in " + entry.pages));
    }
    assertThat(unexplained).isEmpty();
  }

  @Test
  void eachKeyInTheTablesOfThosePagesIsAccepted() throws IOException {
    Map<String, Set<String>> byPage = new TreeMap<>();
    for (Entry entry : index()) {
      for (String name : entry.pages) {
        entry.blocks.forEach(
            block -> byPage.computeIfAbsent(name, first -> new HashSet<>()).addAll(within(block)));
      }
    }
    for (Map.Entry<String, Set<String>> accepted : byPage.entrySet()) {
      List<String> keys =
          all(KEY_TABLE, page(accepted.getKey())).stream()
              .flatMap(String::lines)
              .flatMap(row -> all(CODE, StringUtils.substringBetween(row, "|")).stream())
              .map(code -> code.replaceFirst("^--", ""))
              .toList();
      assertThat(keys).as(accepted.getKey()).isSubsetOf(accepted.getValue());
    }
  }
}
