package whetstone.internal.sampling.online;

import java.util.List;
import java.util.stream.IntStream;
import whetstone.internal.sampling.stats.Posterior;

/** Builds the arguments that the samplers' tests pass. */
final class Samplers {
  private Samplers() {}

  /** The built-in samplers must read no whole problem, since a pool may have ten million. */
  static Sampler.Pool pool(List<String> domains, List<Posterior> known) {
    return new Sampler.Pool(
        domains,
        known,
        problem -> {
          throw new AssertionError("Problem " + problem + " was read.");
        });
  }

  static List<Sampler.GroupOutcome> groups(int[] problems, List<Posterior> counts) {
    return IntStream.range(0, problems.length)
        .mapToObj(at -> new Sampler.GroupOutcome(problems[at], counts.get(at), 16, false))
        .toList();
  }
}
