package whetstone.internal.sampling.online;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Options;
import whetstone.internal.core.Given;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Help;
import whetstone.internal.core.Json;
import whetstone.internal.core.Key;

/**
 * Draws more from the domains with lower rewards (RuleReasoner's domain-aware dynamic sampling). At
 * each update, with r a domain's mean reward in the newest batch:
 *
 * <pre>smoothed = α · smoothed + (1 − α) · r
 * weight ∝ exp(max(0, target − smoothed) / τ)</pre>
 */
public final class DomainAwareSampler implements Sampler {
  private static final int FORMAT_VERSION = 1;

  private final DomainAwareOptions options;
  private final List<String> domainOf;
  private final Map<String, Sampler> domainSamplers = new TreeMap<>();
  private final Map<String, Double> smoothed = new TreeMap<>();
  private final Random random;
  private long draws;
  private int batches;

  /** The defaults are those of the paper's authors. */
  record DomainAwareOptions(
      @Given("method") String method,
      @Help("The weight of a domain's earlier reward in its running mean.")
          @Key(name = "smoothing", fallback = "0.5", max = 1, stored = ALWAYS)
          double smoothing,
      @Help("A lower one favours the weakest domains more.")
          @Key(name = "temperature", fallback = "0.3", max = 100, positive = true, stored = ALWAYS)
          double temperature,
      @Help("The reward at which a domain counts as learned.")
          @Key(name = "target", fallback = "1", max = 1, stored = ALWAYS)
          double target,
      @Help("The part of every batch that is shared equally between domains.")
          @Key(name = "floor", fallback = "0.1", max = 1, stored = ALWAYS)
          double floor,
      @Help("Steps between updates of the weights.")
          @Key(name = "every", fallback = "8", min = 1, stored = ALWAYS)
          int every)
      implements Options {
    @Override
    public Sampler start(Pool pool, int groupSize, long seed) {
      return new DomainAwareSampler(this, pool.domains(), seed);
    }
  }

  private DomainAwareSampler(DomainAwareOptions options, List<String> domains, long seed) {
    this.options = options;
    this.domainOf = domains;
    this.random = new Random(seed);
    IntStream.range(0, domains.size())
        .boxed()
        .collect(Collectors.groupingBy(domains::get))
        .forEach(
            (domain, problems) ->
                domainSamplers.put(
                    domain, new UniformSampler(problems, Hashes.seed(seed, domain))));
  }

  /** Systematic sampling: each domain's count is within one of its exact share, and unbiased. */
  @Override
  public int[] draw(int count) {
    List<Double> weights = List.copyOf(weights().values());
    int[] drawn = new int[0];
    double edge = offset();
    int index = 0;
    for (Sampler domain : domainSamplers.values()) {
      edge += weights.get(index++) * count;
      int reached = index == weights.size() ? count : Math.min(count, (int) edge);
      drawn = Ints.concat(drawn, domain.draw(reached - drawn.length));
    }
    return drawn;
  }

  private double offset() {
    draws++;
    return random.nextDouble();
  }

  @Override
  public void observe(List<GroupOutcome> groups) {
    if (++batches % options.every() == 0) {
      passRates(groups).forEach((domain, rate) -> smoothed.merge(domain, rate, this::smooth));
    }
  }

  private double smooth(double earlier, double latest) {
    return options.smoothing() * earlier + (1 - options.smoothing()) * latest;
  }

  /** Sets the weights at once, without waiting {@code every} steps. */
  @Override
  public void calibrate(List<GroupOutcome> groups) {
    smoothed.putAll(passRates(groups));
  }

  private Map<String, Double> passRates(List<GroupOutcome> groups) {
    return groups.stream()
        .filter(group -> group.unhintedCounts().rollouts() > 0)
        .collect(
            Collectors.groupingBy(
                group -> domainOf.get(group.problem()),
                Collectors.averagingDouble(group -> group.counts().passRate())));
  }

  @Override
  public ObjectNode state() {
    ObjectNode state = Sampler.newState(FORMAT_VERSION).put("draws", draws).put("batches", batches);
    state.set("smoothed", Json.tree(smoothed));
    return state.set("domains", Json.tree(Maps.transformValues(domainSamplers, Sampler::state)));
  }

  @Override
  public void restore(JsonNode state) {
    Sampler.requireVersion(state, FORMAT_VERSION);
    for (long target = state.required("draws").asLong(); draws < target; ) {
      offset();
    }
    batches = state.required("batches").asInt();
    state.required("smoothed").forEachEntry((name, rate) -> smoothed.put(name, rate.asDouble()));
    domainSamplers.forEach(
        (name, domain) -> domain.restore(state.required("domains").required(name)));
  }

  @Override
  public Map<String, Double> weights() {
    // A domain not yet seen counts as unsolved, so that it is soon drawn.
    Map<String, Double> gaps =
        Maps.toMap(
            domainSamplers.keySet(),
            domain -> Math.max(0, options.target() - smoothed.getOrDefault(domain, 0.0)));
    double maxGap = Collections.max(gaps.values());
    Map<String, Double> raw =
        Maps.transformValues(gaps, gap -> Math.exp((gap - maxGap) / options.temperature()));
    double total = raw.values().stream().mapToDouble(Double::doubleValue).sum();
    return new TreeMap<>(
        Maps.transformValues(
            raw, weight -> options.floor() / raw.size() + (1 - options.floor()) * weight / total));
  }
}
