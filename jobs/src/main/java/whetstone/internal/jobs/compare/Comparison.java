package whetstone.internal.jobs.compare;

import com.google.common.io.MoreFiles;
import com.typesafe.config.ConfigObject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.curation.storage.OwnedFolder;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.recipe.RecipeFile;
import whetstone.internal.jobs.recipe.Run;

/** Runs every recipe with every seed, each in a run folder of its own. */
public final class Comparison {
  private static final String KIND = "compare";

  private final Location out;
  private final Cluster cluster;

  /** For each seed its recipes, the baseline first. */
  private final List<List<Entrant>> rounds = new ArrayList<>();

  /** Checks every recipe and folder, and writes nothing. */
  public Comparison(
      List<Path> recipes, List<Long> seeds, List<String> overrides, Location out, Cluster cluster) {
    this.out = out;
    this.cluster = cluster;
    if (seeds.isEmpty() || Set.copyOf(seeds).size() < seeds.size()) {
      throw new InputException("--seeds must name each seed once, as in 1,2,3.");
    }
    if (overrides.stream().anyMatch(override -> override.startsWith("seed="))) {
      throw new InputException("--set seed would make all runs alike. Use --seeds.");
    }
    OwnedFolder.check(out, KIND);
    for (long seed : seeds) {
      List<String> seeded = Stream.concat(overrides.stream(), Stream.of("seed=" + seed)).toList();
      List<Entrant> round = new ArrayList<>();
      for (Path file : recipes) {
        round.add(admit(file, RecipeFile.read(file, seeded), seed, round));
      }
      rounds.add(round);
    }
    rounds.get(0).forEach(first -> new Run(first.recipe(), first.folder(), cluster).check());
  }

  public Results run() {
    cluster.claim(out, KIND);
    Results.withdraw(out);
    Map<String, List<Trial>> trials = new LinkedHashMap<>();
    // Seed by seed, so that an interrupted comparison can report on the seeds that it finished.
    for (List<Entrant> round : rounds) {
      for (int index = 0; index < round.size(); index++) {
        Entrant entrant = round.get(index);
        round.subList(0, index).forEach(entrant::borrowFrom);
        trials
            .computeIfAbsent(entrant.name(), first -> new ArrayList<>())
            .add(
                Trial.read(
                    entrant.seed(),
                    entrant.settings(),
                    entrant.folder(),
                    new Run(entrant.recipe(), entrant.folder(), cluster).whole().json()));
        if (!heldOut(entrant).equals(heldOut(round.get(0)))) {
          throw new InputException(
              "%s and %s have different held-out problems. If a file changed between them, run this again."
                  .formatted(round.get(0).folder(), entrant.folder()));
        }
      }
    }
    Results report = new Results(trials);
    report.write(out);
    return report;
  }

  private Entrant admit(Path file, ConfigObject recipe, long seed, List<Entrant> earlier) {
    String name = MoreFiles.getNameWithoutExtension(file);
    if (name.matches("\\.*")
        || earlier.stream().map(Entrant::name).anyMatch(name::equalsIgnoreCase)) {
      throw new InputException(
          "%s needs a file name of its own, since that names its runs. Rename it.".formatted(file));
    }
    Entrant entrant = new Entrant(name, seed, recipe, out.resolve("seed-" + seed).resolve(name));
    new Run(recipe, entrant.folder(), cluster);
    if (entrant.settings().blocks("stages").isEmpty()) {
      throw new InputException(file + " has no stages, so there is no training to compare.");
    }
    if (entrant.settings().blocks("stages").stream().anyMatch(stage -> stage.has("external"))) {
      throw new InputException(
          file + " has an external stage, whose tokens cannot be counted. Compare it by eval.");
    }
    if (!earlier.isEmpty()) {
      entrant.requireSameTestAs(earlier.get(0));
    }
    return entrant;
  }

  private static List<String> heldOut(Entrant entrant) {
    List<String> problems = new ArrayList<>();
    Dataset.open(entrant.folder().resolve("held-out"))
        .problems()
        .forEach(problem -> problems.add(Hashes.hex(problem.id(), problem.answer())));
    return problems;
  }
}
