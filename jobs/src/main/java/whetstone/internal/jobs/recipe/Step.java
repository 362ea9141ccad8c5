package whetstone.internal.jobs.recipe;

import whetstone.internal.core.Console;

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

  /** Adds the step's lines to a dry run, with the most that it could keep and generate. */
  void plan(DryRun dryRun);

  /**
   * Does the step, unless its folder holds the result already. A step that gives no {@link
   * RunContext#output} passes its input on.
   */
  void run(RunContext run);
}
