package whetstone.internal.sampling.online;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.KeySpec;
import whetstone.internal.core.Methods;
import whetstone.internal.core.Settings;
import whetstone.internal.sampling.stats.Posterior;

/**
 * Draws the problems of each training batch, and sees their rewards. Problems are numbered from 0.
 */
public interface Sampler {
  /** A step may draw several times, to refill its batch, before it reports what it saw. */
  int[] draw(int count);

  /**
   * Hears, once in every step, the passes and rollouts of each of its groups: 0 of 0 if no rollout
   * had a verdict. A problem may come twice, or without having been drawn here.
   */
  default void observe(int[] problems, List<Posterior> counts) {}

  /**
   * Hears the warm-up rollouts, once, before the first step. They are of the very policy that will
   * train, so they count for more than what was known before.
   */
  default void calibrate(int[] problems, List<Posterior> counts) {
    observe(problems, counts);
  }

  /** All that has changed since the start, added to {@link #newState}. Checkpoints store it. */
  ObjectNode state();

  /** Makes a sampler that was just started, with the same arguments, go on from {@code state}. */
  void restore(JsonNode state);

  static ObjectNode newState(int version) {
    return Json.object().put("format_version", version);
  }

  /** Refuses a state that a later release wrote. */
  static void requireVersion(JsonNode state, int newest) {
    if (state.path("format_version").asInt() > newest) {
      throw new InputException(
          "The checkpoint's sampler has format version %s. Upgrade Whetstone to resume from it."
              .formatted(state.path("format_version")));
    }
  }

  /** Each domain's share of the next batch, if the sampler sets one. */
  default Map<String, Double> weights() {
    return Map.of();
  }

  /** A method of sampling: a record of its keys, listed in {@link #METHODS}. */
  interface Options {
    Methods<Options> METHODS =
        new Methods<>(
            "domain-aware",
            Map.of(
                "domain-aware",
                DomainAwareSampler.DomainAwareOptions.class,
                "posterior",
                PosteriorSampler.PosteriorOptions.class,
                "uniform",
                UniformSampler.UniformOptions.class));

    static Options of(Settings settings, String key) {
      Settings block = settings.block(key);
      Class<? extends Options> method = METHODS.record(block);
      return block.allow(KeySpec.of(method), Methods.KEY).bind(method, METHODS.name(block));
    }

    /**
     * A sampler for one phase.
     *
     * @param domains each problem's domain
     * @param known each problem's counts from {@code estimate}, or from the phase before if that
     *     drew it; 0 of 0 if it is unmeasured
     * @param groupSize the rollouts that each drawn problem gets
     */
    Sampler start(List<String> domains, List<Posterior> known, int groupSize, long seed);
  }
}
