package whetstone.internal.jobs.spark.estimate;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Row;
import whetstone.internal.core.Settings;
import whetstone.internal.curation.source.Source;
import whetstone.internal.curation.source.SourceFile;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.BuiltInVerifier;
import whetstone.internal.verify.Scoring;
import whetstone.internal.verify.Verifiers;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** Adds a verifier with one class and one line of a service file, and changes nothing else. */
class NewVerifierTest {
  /** Verifies colours such as #ff0000, in any case. */
  public static final class ColourVerifier implements BuiltInVerifier {
    @Override
    public String name() {
      return "colour";
    }

    @Override
    public String instruction() {
      return "Give only the colour.";
    }

    @Override
    public Verdict verify(String answer, String response) {
      return Verdict.of(answer.equalsIgnoreCase(response), response);
    }

    @Override
    public boolean recognises(String answer) {
      return answer.matches("#\\p{XDigit}{6}");
    }

    @Override
    public Set<Trait> traits() {
      return Set.of(Trait.PROSE_QUESTION);
    }

    @Override
    public Optional<String> responseStating(String answer) {
      return Optional.of(answer);
    }
  }

  /** Runs in a class loader of its own, so that no other test sees the new verifier. */
  public static List<String> ingestScoreAndVote(Path file) {
    Source source = Source.of(Location.of(file.toString()), Settings.NONE, Verifiers.names());
    List<String> results = new ArrayList<>();
    for (Row row : SourceFile.of(source, skipped -> {}).get(0).rows()) {
      String outcome =
          row.drop() != null
              ? row.drop().reason()
              : Scoring.DEFAULT.score(row.problem(), "#FF0000", false).join().status();
      results.add(row.problem().verifier() + " " + outcome);
    }
    Map<MajorityVote.Answer, Integer> answers =
        Map.of(
            new MajorityVote.Answer("#00ff00", false),
            2,
            new MajorityVote.Answer("#00FF00", false),
            2,
            new MajorityVote.Answer("#ff0000", true),
            3);
    results.add(
        MajorityVote.isPossible("colour")
            + " "
            + MajorityVote.of("colour", "#ff0000", answers).votes());
    return results;
  }

  @Test
  void ingestRecognisesItsRowsAndTheOtherStepsReadItsTraits(@TempDir Path folder) throws Exception {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve(Verifier.class.getName()), ColourVerifier.class.getName());
    Path file =
        Files.writeString(
            folder.resolve("rows.jsonl"),
            """
        {"question": "Which colour is red?", "answer": "#ff0000"}
        {"question": "Which colour has the figure below?", "answer": "#0000ff"}
        {"question": "Add 1 and 2.", "answer": "3"}
        """);
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    classPath.add(folder.toUri().toURL());
    // It stays open, since Hadoop's shutdown hook loads classes from it.
    ClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Method scenario =
        loader.loadClass(getClass().getName()).getMethod("ingestScoreAndVote", Path.class);
    scenario.setAccessible(true);
    FutureTask<Object> results = new FutureTask<>(() -> scenario.invoke(null, file));
    Thread thread = new Thread(results);
    thread.setContextClassLoader(loader);
    thread.start();
    assertThat(results.get())
        .isEqualTo(List.of("colour correct", "colour needs_picture", "math no_answer", "true 4"));
  }
}
