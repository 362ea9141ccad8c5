package whetstone.internal.jobs.steps;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Settings;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.dataset.RolloutStore;
import whetstone.internal.curation.dataset.Step;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.Cluster;
import whetstone.internal.jobs.Console;
import whetstone.internal.model.Sampling;
import whetstone.internal.sampling.Band;
import whetstone.internal.verify.Scoring;
import whetstone.internal.verify.Verifiers;

/**
 * Measures each problem's pass rate, and drops nothing. Its fields are its step's settings.
 *
 * @param rollouts how many to draw for a problem; with a band, the most
 * @param band if given, a problem stops once it is surely inside or outside
 * @param budget the mean rollouts for a problem, which the undecided share out; 0 for no such limit
 * @param verifier judges in place of each problem's own
 * @param strong the model to ask about problems that the first never solves
 * @param store where rollouts are kept, if not in the output folder
 */
public record Estimation(
    int rollouts,
    @Nullable Band band,
    Sampling sampling,
    Scoring scoring,
    long seed,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int budget,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String verifier,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Imported imported,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Strong strong,
    @JsonIgnore @Nullable Location store)
    implements Serializable {
  public static final List<String> KEYS =
      SamplingKeys.and(
          "rollouts",
          "band",
          "budget",
          "verifier",
          "import",
          "id-field",
          "strong-model",
          "strong-rollouts",
          "store");

  static final String OWN_STORE = "rollouts";

  private static final int VERSION = 1;

  /** The second model of a cascade. Its fingerprint, and not its name, is in the step's key. */
  public record Strong(@JsonIgnore String model, int rollouts) implements Serializable {}

  public static Estimation of(Settings settings, Scoring scoring, long seed) {
    needs(settings, "budget", "band");
    needs(settings, "id-field", "import");
    needs(settings, "strong-rollouts", "strong-model");
    int rollouts = settings.count("rollouts", 1, 8);
    int budget = settings.count("budget", 1, 0);
    if (budget > rollouts) {
      throw settings.wrong(
          "budget",
          "is a mean, and cannot be over rollouts (%d), the most for one problem."
              .formatted(rollouts));
    }
    return new Estimation(
        rollouts,
        settings.has("band") ? Band.of(settings, "band") : null,
        SamplingKeys.read(settings),
        scoring,
        seed,
        budget,
        settings.has("verifier") ? settings.choice("verifier", Verifiers.names()) : null,
        settings.has("import")
            ? new Imported(Location.of(settings.text("import")), settings.optionalText("id-field"))
                .check()
            : null,
        settings.has("strong-model")
            ? new Strong(settings.text("strong-model"), settings.count("strong-rollouts", 1, 8))
            : null,
        settings.has("store")
            ? new RolloutStore(Location.of(settings.text("store"))).check().folder()
            : null);
  }

  private static void needs(Settings settings, String key, String other) {
    if (settings.has(key) && !settings.has(other)) {
      throw settings.wrong(key, "has no effect without %s. Give both.".formatted(other));
    }
  }

  public Dataset run(Cluster cluster, Dataset input, Model model, Location out) {
    return run(cluster, input, model, model.backend(), out);
  }

  /** With no model, only imported rollouts are counted. */
  public Dataset run(
      Cluster cluster, Dataset input, @Nullable Model model, Backend backend, Location out) {
    RolloutStore kept = new RolloutStore(requireNonNullElse(store, out.resolve(OWN_STORE))).check();
    Model second = openStrong(backend, cluster.console());
    String file = imported == null ? null : imported.file().checksum();
    String[] inputs =
        Stream.of(
                input.fingerprint(),
                model == null ? null : model.fingerprint(),
                scoring.fingerprint(),
                second == null ? null : second.fingerprint(),
                file)
            .filter(Objects::nonNull)
            .toArray(String[]::new);
    return cluster.produce(
        out,
        new Step("estimate", VERSION, this, inputs),
        input,
        job -> new Cascade(this, job, input, kept).rows(model, file, second));
  }

  /** The cascade's second model, if there is one. */
  public @Nullable Model openStrong(Backend backend, Console console) {
    return strong == null ? null : Model.open(strong.model, backend, console);
  }

  /** Says so if something other than the problems decided the pass rates. */
  public static List<String> warnings(Dataset estimated) {
    JsonNode band = estimated.manifest().settings().path("band");
    return warnings(estimated, band.isObject() ? Json.MAPPER.convertValue(band, Band.class) : null);
  }

  /** The same, for the band that the problems will be cut by. */
  public static List<String> warnings(Dataset estimated, @Nullable Band band) {
    return new Caveats(estimated).list(band);
  }
}
