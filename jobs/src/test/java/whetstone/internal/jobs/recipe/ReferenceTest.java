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
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import whetstone.internal.core.InputException;
import whetstone.internal.core.KeySpec;
import whetstone.internal.storage.fs.Location;

/**
 * Holds the manual to the parser. The parser's keys are learnt as a user would learn them: it lists
 * those of a block when it refuses an unknown one.
 */
class ReferenceTest {
  private static final Path DOCS = Path.of("../docs");
  private static final Path INDEX = DOCS.resolve("reference/keys.md");
  private static final Pattern CODE = Pattern.compile("`([^`\n]+)`");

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

  /** The keys of each block, by its path. */
  private static Map<String, List<KeySpec>> declared(String block, List<KeySpec> keys) {
    Map<String, List<KeySpec>> blocks =
        new LinkedHashMap<>(keys.isEmpty() ? Map.of() : Map.of(block, keys));
    keys.forEach(key -> blocks.putAll(declared(inner(block, key.name()), key.within())));
    return blocks;
  }

  private static List<String> pages() throws IOException {
    List<String> pages = new ArrayList<>();
    try (Stream<Path> files = Files.walk(DOCS)) {
      for (Path file :
          files.filter(each -> each.toString().endsWith(".md") && !each.equals(INDEX)).toList()) {
        pages.add(Files.readString(file));
      }
    }
    return pages;
  }

  @Test
  void theParserTakesExactlyTheDeclaredKeys() {
    Map<String, Set<String>> listed =
        Maps.transformValues(
            declared("top level", Pipeline.keys()), keys -> new TreeSet<>(KeySpec.names(keys)));
    assertThat(Maps.difference(listed, ACCEPTED))
        .as("the annotations, then the parser")
        .hasToString("equal");
  }

  /** With -Dwhetstone.write=true it writes the page. */
  @Test
  void theIndexIsWhatTheAnnotationsSay() throws IOException {
    Map<List<KeySpec>, List<String>> alike = new LinkedHashMap<>();
    // The keys that a probe shares with train are listed under train.
    declared("top level", Pipeline.keys()).entrySet().stream()
        .sorted(Comparator.comparing(block -> block.getKey().endsWith("probe")))
        .forEach(
            block ->
                alike
                    .computeIfAbsent(block.getValue(), first -> new ArrayList<>())
                    .add(block.getKey()));
    StringBuilder page =
        new StringBuilder(StringUtils.substringBefore(Files.readString(INDEX), "\n## "));
    Map<KeySpec, String> firstSeen = new HashMap<>();
    alike.forEach(
        (keys, blocks) -> {
          page.append("\n## %s\n\n".formatted(String.join(", ", blocks)));
          Map<String, List<String>> shared = new LinkedHashMap<>();
          StringBuilder table = new StringBuilder();
          for (KeySpec key : keys) {
            String first = firstSeen.putIfAbsent(key, blocks.get(0));
            if (first == null) {
              table.append("| `%s` | %s |\n".formatted(key.name(), key.help().replace("|", "\\|")));
            } else {
              shared.computeIfAbsent(first, block -> new ArrayList<>()).add("`" + key.name() + "`");
            }
          }
          List<String> parts =
              new ArrayList<>(
                  table.isEmpty()
                      ? List.of()
                      : List.of("| Key | Meaning |\n| --- | --- |\n" + table));
          shared.forEach(
              (block, names) ->
                  parts.add("As in %s: %s.\n".formatted(block, String.join(", ", names))));
          page.append(String.join("\n", parts));
        });
    if (Boolean.getBoolean("whetstone.write")) {
      Files.writeString(INDEX, page);
    }
    assertThat(INDEX).as("Run this test with -Dwhetstone.write=true").hasContent(page.toString());
  }

  @Test
  void eachKeyIsAlsoExplainedInAPageOfTheManual() throws IOException {
    Set<String> named = new HashSet<>();
    pages()
        .forEach(
            page ->
                all(CODE, page)
                    .forEach(
                        code -> named.addAll(Splitter.onPattern("^--|[ .]").splitToList(code))));
    assertThat(ACCEPTED.values().stream().flatMap(Set::stream).filter(key -> !named.contains(key)))
        .isEmpty();
  }

  @Test
  void eachKeyInTheManualsTablesIsAccepted() throws IOException {
    List<String> paths =
        ACCEPTED.keySet().stream().flatMap(block -> within(block).stream()).toList();
    assertThat(
            pages().stream()
                .flatMap(page -> all(KEY_TABLE, page).stream())
                .flatMap(String::lines)
                .flatMap(row -> all(CODE, StringUtils.substringBetween(row, "|")).stream())
                .filter(key -> !key.startsWith("--"))
                .filter(key -> !paths.contains(key)))
        .isEmpty();
  }
}
