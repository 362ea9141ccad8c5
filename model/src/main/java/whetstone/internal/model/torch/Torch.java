package whetstone.internal.model.torch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.IValueUtils;
import ai.djl.pytorch.jni.JniUtils;
import com.google.common.base.Suppliers;
import com.google.common.io.Resources;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Tracking;
import whetstone.internal.model.files.Safetensors;

/** Starts libtorch and calls the methods of the {@code .torchscript} files. */
public final class Torch {
  /** libtorch's numbers for scalar types. */
  public static final int FLOAT32 = 6;

  public static final int BFLOAT16 = 15;

  private static final PtNDManager ROOT;
  private static final PtSymbolBlock DECODER;
  private static final Supplier<PtSymbolBlock> ENCODER =
      Suppliers.memoize(() -> compile("Encoder", "encoder"));

  static {
    Tracking.optOut();
    Libtorch.prepare();
    // Spark sets OMP_NUM_THREADS to one task's cores, but one model serves the whole executor.
    System.getProperties()
        .putIfAbsent("ai.djl.pytorch.num_threads", "" + Runtime.getRuntime().availableProcessors());
    ROOT = (PtNDManager) NDManager.newBaseManager(Device.cpu(), "PyTorch");
    String products = System.getProperty("os.arch").equals("amd64") ? "onednn" : "portable";
    DECODER = compile("Decoder", "decoder", products, "generation", "learning");
  }

  private Torch() {}

  /** A scope on the CPU that frees its tensors when closed. */
  public static NDManager scope() {
    return scope(Hardware.CPU);
  }

  public static NDManager scope(Hardware hardware) {
    return ROOT.newSubManager(Devices.of(hardware));
  }

  /**
   * Calls a method without gradients; the result belongs to {@code scope}. An argument is a tensor
   * or an {@link NDList}. DJL gathers tensors named {@code x[]} into one list, and tensors named
   * {@code x.key} into one dictionary.
   */
  public static NDArray call(NDManager scope, String method, Object... arguments) {
    return run(DECODER, scope, method, false, arguments);
  }

  /** Like {@link #call}, for the encoder's one method. */
  public static NDArray embed(NDManager scope, Object... arguments) {
    return run(ENCODER.get(), scope, "embed", false, arguments);
  }

  /** Reads a weight into float32, named so that the script finds it in its dictionary. */
  public static NDArray load(NDManager scope, String name, Safetensors.Stored stored) {
    NDArray weight = scope.zeros(new Shape(stored.shape()));
    weight.setName("w." + name);
    load(stored, weight);
    return weight;
  }

  /** Fills a named float32 tensor from a file. */
  public static void load(Safetensors.Stored stored, NDArray weight) {
    try (NDManager scope = scope()) {
      NDArray raw = scope.create(stored.map(), new Shape(stored.length()), DataType.UINT8);
      call(scope, "widen", raw, scope.create(stored.scalarType()), weight);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A named tensor's bytes. DJL would keep its copy of one on a GPU for as long as the tensor. */
  public static ByteBuffer bytes(NDArray tensor) {
    try (NDManager scope = scope()) {
      return call(scope, "to_host", tensor).toByteBuffer();
    }
  }

  /** Like {@link #call}, for a method that differentiates. */
  public static NDArray differentiate(NDManager scope, String method, Object... arguments) {
    JniUtils.setGradMode(true);
    try {
      return run(DECODER, scope, method, true, arguments);
    } finally {
      JniUtils.setGradMode(false);
    }
  }

  private static NDArray run(
      PtSymbolBlock script, NDManager scope, String method, boolean training, Object[] arguments) {
    // A setting of the thread. The optimiser would recompile for every new batch shape.
    JniUtils.setGraphExecutorOptimize(false);
    try (NDArray selector = scope.create(0)) {
      selector.setName("module_method:" + method);
      NDList inputs = new NDList(selector);
      for (Object argument : arguments) {
        if (argument instanceof NDList several) {
          inputs.addAll(several);
        } else {
          inputs.add((NDArray) argument);
        }
      }
      return IValueUtils.forward(script, inputs, training).singletonOrThrow();
    }
  }

  /** libtorch compiles source only from a saved module, so this writes the smallest one. */
  private static PtSymbolBlock compile(String module, String... files) {
    try {
      ByteArrayOutputStream source = new ByteArrayOutputStream();
      for (String file : files) {
        Resources.copy(Resources.getResource(Torch.class, file + ".torchscript"), source);
      }
      Map<String, byte[]> entries =
          Map.of(
              "version", "3\n".getBytes(UTF_8),
              "code/__torch__.py", source.toByteArray(),
              // Pickles of an empty tuple, and of a module whose `training` is false.
              "constants.pkl", "\200\2).".getBytes(ISO_8859_1),
              "data.pkl",
                  ("\200\2c__torch__\n" + module + "\n)\201}(X\b\0\0\0training\211ub.")
                      .getBytes(ISO_8859_1));
      Path archive = Files.createTempFile("whetstone", ".pt");
      try {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
          for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
            zip.putNextEntry(new ZipEntry("module/" + entry.getKey()));
            zip.write(entry.getValue());
          }
        }
        return JniUtils.loadModule(ROOT, archive, true, new String[0], new String[0], true);
      } finally {
        Files.delete(archive);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
