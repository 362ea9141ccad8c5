package whetstone.internal.model;

import static whetstone.internal.core.Key.Stored.ALWAYS;

import java.io.Serializable;
import java.util.List;
import java.util.OptionalInt;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;

/** The settings by which a response's tokens are sampled, named as in vLLM. */
public record SamplingParams(
    @Help("The longest response.")
        @Key(name = "max-tokens", fallback = "1024", min = 1, stored = ALWAYS)
        int maxTokens,
    @Help("Divides the logits. 0 is greedy.")
        @Key(name = "temperature", fallback = "1", max = 10, stored = ALWAYS)
        double temperature,
    @Help("Draw from the likeliest tokens that have this much probability.")
        @Key(name = "top-p", fallback = "1", max = 1, positive = true, stored = ALWAYS)
        double topP,
    @Help("Draw from this many of the likeliest tokens, or with 0 from all.")
        @Key(name = "top-k", fallback = "0")
        int topK,
    @Help("Texts that end a response, which keeps the text.") @Key(name = "stop") List<String> stop)
    implements Serializable {
  public SamplingParams {
    stop = List.copyOf(stop);
  }

  public SamplingParams(int maxTokens, double temperature, double topP) {
    this(maxTokens, temperature, topP, 0, List.of());
  }

  /** Where the first stop text in {@code text} ends. */
  public OptionalInt endOfStop(String text) {
    return stop.stream()
        .filter(text::contains)
        .mapToInt(each -> text.indexOf(each) + each.length())
        .min();
  }

  public SamplingParams greedy() {
    return new SamplingParams(maxTokens, 0, 1, 0, stop);
  }
}
