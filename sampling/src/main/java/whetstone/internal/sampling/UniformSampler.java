package whetstone.internal.sampling;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import whetstone.internal.curation.Settings;

/** Goes through the problems in a new random order each time round. */
public final class UniformSampler implements Sampler {
  private final List<Integer> order;
  private final Random random;
  private int next;

  public UniformSampler(List<Integer> problems, long seed) {
    order = new ArrayList<>(problems);
    random = new Random(seed);
  }

  @Override
  public int[] draw(int count) {
    int[] drawn = new int[count];
    for (int index = 0; index < count; index++) {
      if (next == 0) {
        Collections.shuffle(order, random);
      }
      drawn[index] = order.get(next);
      next = (next + 1) % order.size();
    }
    return drawn;
  }

  /** Registers the name {@code uniform}. */
  public static final class Kind implements Sampler.Kind {
    @Override
    public String name() {
      return "uniform";
    }

    @Override
    public List<String> options() {
      return List.of();
    }

    @Override
    public Plan configure(Settings options) {
      return new Uniform(name());
    }
  }

  record Uniform(String method) implements Plan {
    @Override
    public Sampler start(List<String> domains, long seed) {
      return new UniformSampler(IntStream.range(0, domains.size()).boxed().toList(), seed);
    }
  }
}
