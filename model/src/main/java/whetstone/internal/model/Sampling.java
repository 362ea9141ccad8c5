package whetstone.internal.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.Serializable;
import java.util.List;
import java.util.OptionalInt;

/**
 * How tokens are drawn. Temperature 0 is greedy. The last two are left out of a step's key unless
 * they are set.
 *
 * @param topK how many of the likeliest tokens to draw from, or 0 for all; top-p then narrows them
 * @param stop texts that end a response, which keeps the one that ended it
 */
public record Sampling(
    int maxTokens,
    double temperature,
    double topP,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int topK,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> stop)
    implements Serializable {
  public Sampling {
    stop = List.copyOf(stop);
  }

  public Sampling(int maxTokens, double temperature, double topP) {
    this(maxTokens, temperature, topP, 0, List.of());
  }

  /** Where the first stop text in {@code text} ends. */
  public OptionalInt endOfStop(String text) {
    return stop.stream()
        .filter(text::contains)
        .mapToInt(each -> text.indexOf(each) + each.length())
        .min();
  }

  public Sampling greedy() {
    return new Sampling(maxTokens, 0, 1, 0, stop);
  }
}
