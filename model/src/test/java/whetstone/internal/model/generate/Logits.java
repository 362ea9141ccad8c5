package whetstone.internal.model.generate;

import ai.djl.ndarray.NDManager;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import whetstone.internal.model.torch.Torch;
import whetstone.internal.model.train.TrainableModel;

/** Feeds chosen tokens through the cache, and shows the logits, row after row. */
public final class Logits implements AutoCloseable {
  private final InferenceModel model;
  private final ModelRunner decoding;
  private final KvBlockAllocator pages = new KvBlockAllocator(Integer.MAX_VALUE);
  private final List<Sequence> responses = new ArrayList<>();

  public Logits(TrainableModel decoder) {
    model = decoder.freeze();
    decoding = new ModelRunner(model);
  }

  public float[] afterPrompts(List<int[]> prompts) {
    responses.clear();
    for (int[] prompt : prompts) {
      responses.add(
          new Sequence(2L * responses.size() + 1, new Sequence(2L * responses.size(), prompt)));
    }
    return feed(Lists.transform(responses, response -> response.prompt));
  }

  /** Adds the same token to each row. */
  public float[] after(int token) {
    responses.forEach(response -> response.add(token));
    return feed(responses);
  }

  private float[] feed(List<Sequence> strands) {
    ForwardBatch batch = new ForwardBatch();
    for (Sequence strand : strands) {
      pages.reserve(strand);
      batch.add(strand, strand.size() - strand.cached);
    }
    try (NDManager scope = Torch.scope()) {
      return Torch.call(scope, "head", model.weights, decoding.advance(scope, batch, pages))
          .toFloatArray();
    }
  }

  @Override
  public void close() {
    decoding.close();
    model.close();
  }
}
