package whetstone.internal.sampling.online;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Ints;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Options;
import whetstone.internal.core.Given;

/** Draws every problem once in each epoch, in a new random order each time. */
public final class UniformSampler implements Sampler {
  private static final int FORMAT_VERSION = 1;

  private final int[] order;
  private final Random random;
  private long drawn;

  /** Draws from the problems numbered 0 to {@code size - 1}. */
  public UniformSampler(int size, long seed) {
    this(Ints.asList(IntStream.range(0, size).toArray()), seed);
  }

  public UniformSampler(List<Integer> problems, long seed) {
    order = Ints.toArray(problems);
    random = new Random(seed);
  }

  @Override
  public int[] draw(int count) {
    return IntStream.generate(this::next).limit(count).toArray();
  }

  private int next() {
    int place = (int) (drawn++ % order.length);
    if (place == 0) {
      Collections.shuffle(Ints.asList(order), random);
    }
    return order[place];
  }

  @Override
  public ObjectNode state() {
    return Sampler.newState(FORMAT_VERSION).put("drawn", drawn);
  }

  /** Replays the draws, which is fast and keeps the shuffled order out of the checkpoint. */
  @Override
  public void restore(JsonNode state) {
    Sampler.requireVersion(state, FORMAT_VERSION);
    for (long target = state.required("drawn").asLong(); drawn < target; ) {
      next();
    }
  }

  record UniformOptions(@Given("method") String method) implements Options {
    @Override
    public Sampler start(Pool pool, int groupSize, long seed) {
      return new UniformSampler(pool.domains().size(), seed);
    }
  }
}
