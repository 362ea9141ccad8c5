package whetstone.internal.model.files;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** A floating-point type that weights are stored or multiplied in. */
public enum DType {
  FLOAT16("F16", 5, 2),
  FLOAT32("F32", 6, 4),
  BFLOAT16("BF16", 15, 2);

  private final String safetensorsName;
  private final int scalarType;
  private final int bytes;

  DType(String safetensorsName, int scalarType, int bytes) {
    this.safetensorsName = safetensorsName;
    this.scalarType = scalarType;
    this.bytes = bytes;
  }

  static Optional<DType> ofSafetensors(String name) {
    return Arrays.stream(values()).filter(type -> type.safetensorsName.equals(name)).findFirst();
  }

  String safetensorsName() {
    return safetensorsName;
  }

  /** Its name in PyTorch and in {@code config.json}. */
  public String torchName() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** libtorch's number for it. */
  public int scalarType() {
    return scalarType;
  }

  public int bytes() {
    return bytes;
  }
}
