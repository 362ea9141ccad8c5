package whetstone.internal.sampling.select;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import whetstone.internal.core.Checked;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;
import whetstone.internal.sampling.stats.Posterior;

/**
 * Orders problems from the easiest to the hardest, {@code score = posterior mean}, and keeps one of
 * several equal parts. A stage for each part makes a curriculum.
 */
public record EasyToHardSelector(
    @Help("The part to keep; 1 is the easiest.") @Key(name = "part", min = 1, stored = ALWAYS)
        int part,
    @Help("How many equal parts to make.") @Key(name = "parts", min = 2, stored = ALWAYS) int parts,
    @Help(Selector.ByPassRate.KEEP_TRUNCATED) @Key(name = "keep-truncated", stored = ALWAYS)
        boolean keepTruncated)
    implements Selector.ByPassRate, Checked {
  @Override
  public void check(Settings settings) {
    if (part > parts) {
      throw settings.wrong("part", "must be from 1 to %d, not %d.".formatted(parts, part));
    }
  }

  @Override
  public Score score(Posterior posterior) {
    return new Score(posterior.mean(), null);
  }

  @Override
  public Cut cut(String domain, long problems, long eligible) {
    return new Cut(eligible * (part - 1) / parts, eligible * part / parts);
  }
}
