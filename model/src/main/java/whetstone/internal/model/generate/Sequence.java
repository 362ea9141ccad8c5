package whetstone.internal.model.generate;

import com.google.common.primitives.Floats;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run of tokens in the cache: a prompt, or a response that goes on from one. */
final class Sequence {
  /** Lower numbers are scheduled first and preempted last. */
  final long priority;

  final @Nullable Sequence prompt;
  final List<Integer> pages = new ArrayList<>();

  /** How many of its tokens are in its pages. */
  int computedTokens;

  private int[] tokens;
  private float[] logProbs = {};
  private int size;

  /** A prompt. */
  Sequence(long priority, int[] tokens) {
    this.priority = priority;
    this.prompt = null;
    this.tokens = tokens;
    this.size = tokens.length;
  }

  /** A response with no token yet. It starts on a page of its own, so the prompt's are shared. */
  Sequence(long priority, Sequence prompt) {
    this.priority = priority;
    this.prompt = prompt;
    this.tokens = new int[0];
  }

  int size() {
    return size;
  }

  /** A view, which is valid until the next {@link #add}. */
  List<Integer> tokens() {
    return Ints.asList(tokens).subList(0, size);
  }

  int token(int index) {
    return tokens[index];
  }

  void add(int token, float logProb) {
    logProbs = Floats.ensureCapacity(logProbs, size + 1, size + 8);
    logProbs[size] = logProb;
    tokens = Ints.ensureCapacity(tokens, size + 1, size + 8);
    tokens[size++] = token;
  }

  float[] logProbs() {
    return Arrays.copyOf(logProbs, size);
  }
}
