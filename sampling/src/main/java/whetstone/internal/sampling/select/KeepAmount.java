package whetstone.internal.sampling.select;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Help;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;

/** How many problems to keep: a count, or a share of those that the selector is given. */
record KeepAmount(
    @Help("How many to keep.") @Key(name = "count", min = 1) @Nullable Integer count,
    @Help("The share to keep, in place of count.") @Key(name = "share", max = 1, positive = true)
        @Nullable Double share)
    implements Checked, Serializable {

  @Override
  public void check(Settings settings) {
    if ((count == null) == (share == null)) {
      throw missing(settings);
    }
  }

  static InputException missing(Settings settings) {
    return settings.wrong("count", "or share must say how many to keep. Give one of the two.");
  }

  /** The best rows. A share is rounded to the nearest count, but never to none. */
  Selector.Cut cut(long problems) {
    return new Selector.Cut(
        0, count != null ? count : Math.max(1, Math.round(requireNonNull(share) * problems)));
  }
}
