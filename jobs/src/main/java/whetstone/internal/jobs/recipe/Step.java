package whetstone.internal.jobs.recipe;

import java.util.List;
import whetstone.internal.core.Console;
import whetstone.internal.report.run.StepInfo;

/** One step of a recipe, with its settings checked. The checks are called before any step runs. */
interface Step {
  /** Reads enough of the user's files to refuse a wrong one. A dry run calls this too. */
  default void checkFiles(Console console) {}

  /** Downloads or connects to the models that the step needs, and refuses one that would fail. */
  default void openModels(Console console) {}

  /**
   * Refuses settings that do not fit the datasets so far. It is called before each step of the same
   * stage, so that a mistake costs no rollouts.
   */
  default void checkProblems(RunContext run) {}

  /** What the user should know before any work starts. A dry run shows it too. */
  default List<String> warnings(StepInfo place) {
    return List.of();
  }

  /**
   * Does for a dry run what {@link #run} does, up to the point where that would start to work.
   * {@code run} writes nothing, and a step must override this if it would open a remote model.
   */
  default void forecast(RunContext run) {
    run(run);
  }

  /** Adds the step's lines to a dry run, with the most that it could keep and generate. */
  void plan(DryRun dryRun);

  /**
   * Does the step, unless its folder holds the result already. A step that gives no {@link
   * RunContext#output} passes its input on.
   */
  void run(RunContext run);
}
