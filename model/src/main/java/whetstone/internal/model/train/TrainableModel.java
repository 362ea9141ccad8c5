package whetstone.internal.model.train;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Request;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.Sampling;
import whetstone.internal.model.files.Architecture;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Safetensors;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.generate.BatchScheduler;
import whetstone.internal.model.generate.Engine;
import whetstone.internal.model.generate.InferenceModel;
import whetstone.internal.model.torch.Torch;

/** A Llama, Qwen2 or Qwen3 model in memory, in float32. For one thread at a time. */
public final class TrainableModel implements AutoCloseable {
  private final ModelFiles files;
  private final Hardware hardware;
  private final Tokenizer tokenizer;
  private final NDManager memory;
  private final NDList weights;

  /** The leading arguments of a forward pass: weights, shape and rotary frequencies. */
  private final NDList arguments;

  public TrainableModel(ModelFiles files) {
    this(files, Hardware.CPU);
  }

  public TrainableModel(ModelFiles files, Hardware hardware) {
    this.files = files;
    this.hardware = hardware;
    memory = scope();
    // An estimate in this process may have left its model and cache there.
    Engine.vacate(hardware);
    tokenizer = new Tokenizer(files);
    weights = new NDList();
    for (String name : files.architecture().weights().keySet()) {
      weights.add(Torch.load(memory, name, requireNonNull(files.weights().get(name))));
    }
    arguments = new NDList(weights).addAll(constants(files.architecture(), memory));
  }

  /** The script's {@code shape} and {@code frequencies}. */
  public static NDList constants(Architecture model, NDManager memory) {
    return new NDList(
        memory.create(
            new double[] {
              model.layers(), model.heads(), model.keyValueHeads(), model.normEpsilon()
            }),
        memory.create(model.rotary().frequencies(model.headWidth())));
  }

  /** A scope on the weights' device. */
  NDManager scope() {
    return Torch.scope(hardware);
  }

  public Tokenizer tokenizer() {
    return tokenizer;
  }

  /** The most tokens that a prompt and its response may have together. */
  public int context() {
    return architecture().context();
  }

  /** The rollouts of each request, from the weights as they are now. */
  public List<List<Rollout>> generate(List<Request> requests, Sampling sampling) {
    List<CompletableFuture<List<Rollout>>> results =
        requests.stream().map(request -> new CompletableFuture<List<Rollout>>()).toList();
    try (InferenceModel model = freeze();
        BatchScheduler generation = new BatchScheduler(model)) {
      for (int index = 0; index < requests.size(); index++) {
        generation.submit(requests.get(index), sampling, results.get(index));
      }
      generation.finish();
    }
    return results.stream().map(CompletableFuture::join).toList();
  }

  public InferenceModel freeze() {
    Map<String, NDArray> byName = Maps.uniqueIndex(weights, TrainableModel::name);
    return new InferenceModel(
        architecture(), tokenizer, hardware, (name, scope) -> requireNonNull(byName.get(name)));
  }

  /** Writes a folder that transformers loads. It must be new or empty. */
  public void save(Path folder) throws IOException {
    Files.createDirectories(folder);
    for (Path file : files.companions()) {
      Files.write(folder.resolve(file.getFileName()), Files.readAllBytes(file));
    }
    ObjectNode config =
        files.json(ModelFiles.CONFIG).put("torch_dtype", "float32").put("dtype", "float32");
    Files.writeString(folder.resolve(ModelFiles.CONFIG), config.toPrettyString());
    Safetensors.write(
        folder.resolve(ModelFiles.WEIGHTS),
        architecture().weights(),
        name -> Torch.bytes(weights.get("w." + name)));
  }

  public Architecture architecture() {
    return files.architecture();
  }

  NDList weights() {
    return weights;
  }

  NDList arguments() {
    return arguments;
  }

  static String name(NDArray tensor) {
    return tensor.getName().substring(tensor.getName().indexOf('.') + 1);
  }

  @Override
  public void close() {
    memory.close();
    tokenizer.close();
  }
}
