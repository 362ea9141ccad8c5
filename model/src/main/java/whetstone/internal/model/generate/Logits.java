package whetstone.internal.model.generate;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.List;
import whetstone.internal.model.torch.ScriptValue;

/** Computes the next-token logits of given sequences through the KV cache, for checks. */
public final class Logits implements AutoCloseable {
  private final InferenceModel model;
  private final ModelRunner runner;
  private final KvBlockAllocator pages;
  private final List<Sequence> responses = new ArrayList<>();

  public Logits(InferenceModel model) {
    this.model = model;
    runner = new ModelRunner(model);
    pages = new KvBlockAllocator(runner.limits, Integer.MAX_VALUE);
  }

  public float[] afterPrompts(List<int[]> prompts) {
    responses.clear();
    for (int[] prompt : prompts) {
      responses.add(
          new Sequence(2L * responses.size() + 1, new Sequence(2L * responses.size(), prompt)));
    }
    return feed(Lists.transform(responses, response -> requireNonNull(response.prompt)));
  }

  /** Adds the same tokens to each row. */
  public float[] after(int... tokens) {
    responses.forEach(response -> Ints.asList(tokens).forEach(token -> response.add(token, 0)));
    return feed(responses);
  }

  private float[] feed(List<Sequence> sequences) {
    ForwardBatch batch = new ForwardBatch(runner.limits);
    for (Sequence sequence : sequences) {
      pages.reserve(sequence);
      batch.add(sequence, sequence.size() - sequence.computedTokens);
    }
    try (ScriptValue hidden = runner.advance(batch, pages);
        ScriptValue logits = model.script.infer("head", model.weights, hidden)) {
      return logits.floats();
    }
  }

  @Override
  public void close() {
    runner.close();
    model.close();
  }
}
