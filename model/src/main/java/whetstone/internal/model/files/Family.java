package whetstone.internal.model.files;

import java.util.Arrays;
import java.util.Optional;

/** The kinds of decoder that Whetstone runs. Each is named as {@code model_type} names it. */
public enum Family {
  LLAMA,
  MISTRAL,
  QWEN2,
  QWEN3,
  OLMO2;

  static Optional<Family> of(String modelType) {
    return Arrays.stream(values())
        .filter(family -> family.name().equalsIgnoreCase(modelType))
        .findFirst();
  }

  /** Whether queries and keys are normalised before they are rotated. */
  public boolean normsHeads() {
    return this == QWEN3 || this == OLMO2;
  }

  /** Whether the norms follow attention and the MLP, where other families have them before. */
  public boolean normsOutputs() {
    return this == OLMO2;
  }
}
