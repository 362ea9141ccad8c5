package whetstone.internal.training;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import whetstone.internal.core.Json;

/**
 * The learning rate and the phase of each step of a stage. A stage can go on from the checkpoint of
 * one with another length if their schedules agree up to that checkpoint.
 */
public record StageSchedule(OptimizerSettings optimizer, List<GrpoSettings.Phase> phases) {
  /** Matches the keys that do nothing but set the schedule. */
  public static final String KEYS = "steps|ramp|schedule|then\\..*";

  /** Rates are equal within this share, since two ramps of equal length may round differently. */
  private static final double TOLERANCE = 1e-12;

  public static StageSchedule of(GrpoSettings settings) {
    return new StageSchedule(settings.optimizer(), settings.phases());
  }

  /** The schedule of a stage that recorded these {@code settings}, at this one's peak rate. */
  public StageSchedule asStoredIn(JsonNode settings) {
    return new StageSchedule(
        optimizer.scheduledAs(settings.path("optimiser")),
        settings
            .path("phases")
            .valueStream()
            .map(
                phase ->
                    new GrpoSettings.Phase(
                        phase.path("hardest").asInt(), phase.path("steps").asInt()))
            .toList());
  }

  public int steps() {
    return phases.stream().mapToInt(GrpoSettings.Phase::steps).sum();
  }

  /**
   * The steps that a longer stage could go on from: for each phase, its last step or the last
   * before the rate falls, whichever comes first.
   */
  public Set<Integer> branchPoints() {
    Set<Integer> points = new TreeSet<>();
    int steady = optimizer.lastSteadyStep(steps());
    int end = 0;
    for (GrpoSettings.Phase phase : phases) {
      end += phase.steps();
      points.add(Math.min(end, steady));
    }
    points.remove(0);
    return points;
  }

  /** How many of the first steps have the same rate and the same problems in {@code other}. */
  public int stepsSharedWith(StageSchedule other) {
    int most = stepsOnSameProblems(other);
    int steps = steps();
    int otherSteps = other.steps();
    for (int step = 1; step <= most; step++) {
      double rate = optimizer.rate(step, steps);
      if (Math.abs(rate - other.optimizer.rate(step, otherSteps)) > TOLERANCE * rate) {
        return step - 1;
      }
    }
    return most;
  }

  private int stepsOnSameProblems(StageSchedule other) {
    int shared = 0;
    for (int index = 0; index < Math.min(phases.size(), other.phases.size()); index++) {
      GrpoSettings.Phase own = phases.get(index);
      GrpoSettings.Phase theirs = other.phases.get(index);
      if (own.hardest() == theirs.hardest()) {
        shared += Math.min(own.steps(), theirs.steps());
      }
      if (!own.equals(theirs)) {
        break;
      }
    }
    return shared;
  }

  /**
   * Says why this schedule can go on from none of the {@code saved} steps of an {@code earlier}
   * one.
   */
  public String obstacle(StageSchedule earlier, List<Integer> saved) {
    int shared = stepsSharedWith(earlier);
    int steady = earlier.optimizer.lastSteadyStep(earlier.steps());
    if (shared == stepsOnSameProblems(earlier) || (steady > 0 && shared >= steady)) {
      return "only the first %d steps are the same, and no checkpoint of those was kept"
          .formatted(shared);
    }
    String differs = "the learning rate differs from step " + (shared + 1);
    if (optimizer.schedule() == earlier.optimizer.schedule()
        && optimizer.lastSteadyStep(steps()) == 0) {
      return "%s, since a %s schedule spans all the steps"
          .formatted(differs, optimizer.schedule().name().toLowerCase(Locale.ROOT));
    }
    double ramp = earlier.optimizer.ramp() * earlier.steps() / steps();
    ObjectNode rescaled =
        Json.object().put("schedule", optimizer.schedule().name()).put("ramp", ramp);
    int reach = new StageSchedule(optimizer.scheduledAs(rescaled), phases).stepsSharedWith(earlier);
    if (reach <= shared || ramp > 1) {
      return differs;
    }
    return differs
        + ", since the ramp is a share of the steps"
        + saved.stream()
            .filter(step -> step <= reach)
            .max(Integer::compare)
            .map(
                step ->
                    ". With ramp = %s it would go on after step %d"
                        .formatted(
                            new BigDecimal(ramp, new MathContext(14))
                                .stripTrailingZeros()
                                .toPlainString(),
                            step))
            .orElse("");
  }
}
