package whetstone.internal.model.torch;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.IValue;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Compiles {@code .torchscript} files into one class for one model and device, and calls its
 * methods.
 *
 * <p>An argument is a number, a string, a {@code long[]} or {@code double[]} (a list), a {@link
 * HostTensor} or a list of them, a direct {@link ByteBuffer} (bytes that stay on the host, and that
 * the method may change), a {@link ScriptValue} or {@link Weights}, or a list of values that are
 * tensors.
 */
public final class Script {
  private static final Pattern MEMBER = Pattern.compile("self\\.(\\w+)");
  private static final Map<String, PtSymbolBlock> COMPILED = new ConcurrentHashMap<>();

  private final Map<String, Object> constants;
  private final List<String> files;
  private final PtSymbolBlock module;
  private final int gpu;

  /**
   * Compiles the files, unless this process has done so with the same constants.
   *
   * @param constants numbers, booleans and plain strings, each of which replaces {@code self.NAME}
   *     in the text
   * @param gpu where tensors are made, or -1 for the CPU
   */
  public Script(Map<String, Object> constants, List<String> files, int gpu) {
    this.constants = constants;
    this.files = files;
    this.gpu = gpu;
    module = COMPILED.computeIfAbsent(source(Map.of()), Torch::compile);
  }

  /** The text of the class, with other values for some of its constants. */
  public String source(Map<String, Object> overrides) {
    StringBuilder text =
        new StringBuilder(
            "class Model(Module):\n  __parameters__ = []\n  __buffers__ = []\n  training : bool\n");
    try {
      for (String file : files) {
        text.append(
            Resources.toString(Resources.getResource(Script.class, file + ".torchscript"), UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return MEMBER
        .matcher(text)
        .replaceAll(
            member -> {
              Object value =
                  overrides.getOrDefault(member.group(1), constants.get(member.group(1)));
              return value == null ? member.group() : literal(value);
            });
  }

  private static String literal(Object value) {
    if (value instanceof Boolean truth) {
      return truth ? "True" : "False";
    }
    return value instanceof String ? "\"" + value + "\"" : value.toString();
  }

  /** Calls a method that may use autograd, or whose result a later one may differentiate. */
  public ScriptValue call(String method, Object... arguments) {
    return invoke(method, arguments, false);
  }

  /** Like {@link #call}, for a method that returns nothing. */
  public void run(String method, Object... arguments) {
    call(method, arguments).close();
  }

  /** Calls a method in inference mode, which is faster. Its tensors serve only such calls. */
  public ScriptValue infer(String method, Object... arguments) {
    return invoke(method, arguments, true);
  }

  private ScriptValue invoke(String method, Object[] arguments, boolean inferenceMode) {
    List<IValue> made = new ArrayList<>();
    try (PtNDManager device = Torch.scope(gpu)) {
      List<IValue> converted = new ArrayList<>();
      for (Object argument : arguments) {
        if (argument instanceof Weights weights) {
          converted.add(weights.dictionary().handle());
        } else if (argument instanceof ScriptValue value) {
          converted.add(value.handle());
        } else {
          made.add(convert(argument, device));
          converted.add(made.get(made.size() - 1));
        }
      }
      ScriptValue result = new ScriptValue(Torch.run(module, method, converted, inferenceMode));
      try {
        CallObserver.current().called(this, method, List.of(arguments), result);
      } catch (RuntimeException e) {
        result.close();
        throw e;
      }
      return result;
    } finally {
      made.forEach(IValue::close);
    }
  }

  private static IValue convert(Object argument, PtNDManager device) {
    if (argument instanceof Integer || argument instanceof Long) {
      return IValue.from(((Number) argument).longValue());
    } else if (argument instanceof Double number) {
      return IValue.from(number.doubleValue());
    } else if (argument instanceof String text) {
      return IValue.from(text);
    } else if (argument instanceof long[] numbers) {
      return IValue.listFrom(numbers);
    } else if (argument instanceof double[] numbers) {
      return IValue.listFrom(numbers);
    } else if (argument instanceof ByteBuffer bytes) {
      try (PtNDManager host = Torch.scope(-1)) {
        return IValue.from(host.create(bytes, new Shape(bytes.remaining()), DataType.UINT8));
      }
    } else if (argument instanceof List<?> items) {
      return IValue.listFrom(
          items.stream().map(item -> tensor(item, device)).toArray(PtNDArray[]::new));
    }
    return IValue.from(tensor(argument, device));
  }

  private static PtNDArray tensor(Object argument, PtNDManager device) {
    return argument instanceof ScriptValue value
        ? value.handle().toTensor(device)
        : ((HostTensor) argument).copyTo(device);
  }
}
