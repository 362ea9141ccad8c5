package whetstone.internal.sampling;

import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.SortedMap;
import java.util.TreeMap;
import whetstone.internal.curation.Settings;

/**
 * Draws the problems of each training batch, and sees their rewards. Problems are numbered from 0.
 */
public interface Sampler {
  int[] draw(int count);

  /** Hears each drawn problem's mean reward, which is NaN if none of its rollouts had a verdict. */
  default void observe(int[] problems, double[] rewards) {}

  /** Each domain's share of the next batch, if the sampler sets one. */
  default Map<String, Double> weights() {
    return Map.of();
  }

  /** A method of sampling, found by name through {@link ServiceLoader}. */
  interface Kind {
    String name();

    /** The options that {@link #configure} reads. */
    List<String> options();

    Plan configure(Settings options);

    static SortedMap<String, Kind> all() {
      SortedMap<String, Kind> kinds = new TreeMap<>();
      ServiceLoader.load(Kind.class, Kind.class.getClassLoader())
          .forEach(kind -> kinds.put(kind.name(), kind));
      return kinds;
    }
  }

  /** A kind with its options, as a record of them. */
  interface Plan {
    /** A sampler over problems whose domains are {@code domains}. */
    Sampler start(List<String> domains, long seed);
  }
}
