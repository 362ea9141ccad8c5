package whetstone.internal.sampling.select;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import whetstone.internal.core.Hashes;
import whetstone.internal.core.Help;
import whetstone.internal.core.Include;
import whetstone.internal.core.Key;
import whetstone.internal.core.Problem;

/** Keeps a seeded random subset: the control that any other selector must beat. */
public record RandomSelector(
    @Include(value = "keep", stored = ALWAYS) KeepAmount keep,
    @Help("The seed of the random order. Default: the stage's, or 0.")
        @Key(name = "seed", stored = ALWAYS)
        long seed)
    implements Selector {
  /** Uniform from 0 to 1, and decided by the seed and the problem's id alone. */
  static double draw(long seed, Problem problem) {
    return (Hashes.seed(seed, "select", problem.id()) >>> 11) * 0x1p-53;
  }

  @Override
  public Score score(Candidate candidate, double[] statistics) {
    return new Score(draw(seed, candidate.problem()), null);
  }

  @Override
  public Cut cut(String domain, long problems, long eligible) {
    return keep.cut(problems);
  }
}
