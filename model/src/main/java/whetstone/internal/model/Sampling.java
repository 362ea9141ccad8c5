package whetstone.internal.model;

import java.io.Serializable;

/** How tokens are drawn. Temperature 0 is greedy. */
public record Sampling(int maxTokens, double temperature, double topP) implements Serializable {
  public Sampling greedy() {
    return new Sampling(maxTokens, 0, 1);
  }
}
