package whetstone.internal.model.files;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.hash.Funnels;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Hashes;
import whetstone.internal.model.ModelException;
import whetstone.internal.storage.hub.DownloadListener;
import whetstone.internal.storage.hub.HubSettings;

/**
 * The files of a model in Hugging Face layout, with those of its LoRA adapter if it has one.
 * Opening them checks that the decoder can run the model.
 */
public final class ModelFiles {
  public static final ObjectMapper JSON = new ObjectMapper();
  public static final String CONFIG = "config.json";
  public static final String TOKENIZER = "tokenizer.json";
  public static final String WEIGHTS = "model.safetensors";
  static final String WEIGHT_INDEX = "model.safetensors.index.json";

  /** Files that a model may lack. A checkpoint inherits those that its model has. */
  static final List<String> OPTIONAL =
      List.of(
          "generation_config.json",
          "tokenizer_config.json",
          "special_tokens_map.json",
          "chat_template.jinja");

  private final Path folder;
  private final Architecture architecture;
  private final List<Path> shards;
  private final Map<String, Safetensors.TensorLocation> weights;
  private final @Nullable AdapterFiles adapter;

  private ModelFiles(ModelFiles base, AdapterFiles adapter) {
    folder = base.folder;
    architecture = base.architecture;
    shards = base.shards;
    weights = base.weights;
    this.adapter = adapter;
    adapter.locate(architecture);
  }

  private ModelFiles(String name, Path folder) throws IOException {
    adapter = null;
    this.folder = folder;
    require(CONFIG);
    architecture = Architecture.of(name, json(CONFIG));
    require(TOKENIZER);
    shards =
        Files.exists(folder.resolve(WEIGHTS)) || !Files.exists(folder.resolve(WEIGHT_INDEX))
            ? List.of(require(WEIGHTS))
            : shardNames(folder.resolve(WEIGHT_INDEX)).stream().map(this::require).toList();
    weights = Safetensors.locate(shards, architecture.weights());
  }

  /**
   * Opens a folder, or a hub name such as {@code owner/model}, which is downloaded once. An
   * adapter's folder opens with its base.
   */
  public static ModelFiles open(String model) {
    return open(model, Downloads.NONE);
  }

  /** Like {@link #open(String)}, and tells {@code downloads} how each download is going. */
  public static ModelFiles open(String model, Downloads downloads) {
    if (AdapterFiles.isIn(Path.of(model))) {
      AdapterFiles adapter = AdapterFiles.open(Path.of(model));
      try {
        return openBaseModel(adapter.base(), downloads).with(adapter);
      } catch (ModelException e) {
        throw adapter.about(model, e);
      }
    }
    return openBaseModel(model, downloads);
  }

  /** This model with an adapter, which is checked to fit it. */
  public ModelFiles with(AdapterFiles added) {
    return new ModelFiles(this, added);
  }

  private static ModelFiles openBaseModel(String model, Downloads downloads) {
    try {
      return new ModelFiles(
          model, folder(model, downloads, config -> Architecture.of(model, config), OPTIONAL));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * The folder that {@code model} names, or that it was downloaded to; see {@link
   * ModelDownloader#snapshot}.
   */
  static Path folder(
      String model, Downloads downloads, Consumer<ObjectNode> check, List<String> optional)
      throws IOException {
    Path folder = Path.of(model);
    if (Files.isDirectory(folder)) {
      return folder;
    }
    if (!ModelDownloader.isName(model)) {
      throw new ModelException(
          model
              + " is neither a model folder nor a hub name such as owner/model or owner/model@revision.");
    }
    return new ModelDownloader(model, HubSettings.OF_PROCESS).snapshot(check, optional, downloads);
  }

  /**
   * Asks for each file that a decoder, an adapter or an encoder reads, and for no other. {@code
   * fetch} says whether the model has the file, and if so leaves it in {@code folder}.
   */
  @SuppressWarnings("ReturnValueIgnored") // Loading the copy tells whether a file was needed.
  public static void gather(Path folder, Predicate<String> fetch) {
    List<String> names =
        new ArrayList<>(List.of(CONFIG, TOKENIZER, AdapterFiles.CONFIG, AdapterFiles.WEIGHTS));
    names.addAll(OPTIONAL);
    names.addAll(EncoderFiles.OPTIONAL);
    if (!fetch.test(WEIGHTS) && fetch.test(WEIGHT_INDEX)) {
      names.addAll(shardNames(folder.resolve(WEIGHT_INDEX)));
    }
    names.forEach(fetch::test);
  }

  /** Is told how far the downloads of a model's files have come. */
  public interface Downloads extends DownloadListener {
    Downloads NONE = (file, bytes, total) -> {};
  }

  /** A hash of the weights, the configuration and the tokenizer. Reads all of them. */
  public String fingerprint() {
    String whole = hash(Iterables.concat(nonWeightFiles(), shards));
    return adapter == null ? whole : AdapterFiles.fingerprint(whole, adapter.fingerprint());
  }

  static String hash(Iterable<Path> files) {
    Hasher hasher = Hashing.sha256().newHasher();
    try {
      for (Path file : files) {
        MoreFiles.asByteSource(file).copyTo(Funnels.asOutputStream(hasher));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Hashes.hex128(hasher.hash());
  }

  public long parameters() {
    return architecture.parameters();
  }

  public @Nullable AdapterFiles adapter() {
    return adapter;
  }

  /** The type that most of its parameters are stored in. */
  public DType storedType() {
    Map<DType, Long> counts = new EnumMap<>(DType.class);
    weights
        .values()
        .forEach(
            stored -> counts.merge(stored.type(), Safetensors.elements(stored.shape()), Long::sum));
    return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** Writes this model with other weights, as a folder that transformers loads. */
  public void writeWith(Path target, DType type, Safetensors.Source source) throws IOException {
    for (Path file : nonWeightFiles()) {
      Files.write(target.resolve(file.getFileName()), Files.readAllBytes(file));
    }
    ObjectNode config =
        json(CONFIG).put("torch_dtype", type.torchName()).put("dtype", type.torchName());
    Files.writeString(target.resolve(CONFIG), config.toPrettyString());
    Safetensors.write(target.resolve(WEIGHTS), architecture.weights(), type, source);
  }

  public Path folder() {
    return folder;
  }

  public Architecture architecture() {
    return architecture;
  }

  public Map<String, Safetensors.TensorLocation> weights() {
    return weights;
  }

  /** The model's configuration and tokenizer files. */
  private List<Path> nonWeightFiles() {
    return Stream.concat(Stream.of(CONFIG, TOKENIZER), OPTIONAL.stream())
        .map(folder::resolve)
        .filter(Files::exists)
        .toList();
  }

  /** One of the folder's JSON files; empty if it is absent. */
  public ObjectNode json(String name) {
    return json(folder, name);
  }

  static ObjectNode json(Path folder, String name) {
    return Files.exists(folder.resolve(name))
        ? read(folder.resolve(name))
        : JSON.createObjectNode();
  }

  public static ObjectNode read(Path file) {
    try {
      return JSON.readValue(file.toFile(), ObjectNode.class);
    } catch (IOException e) {
      throw new ModelException(file + " cannot be read as a JSON object.", e);
    }
  }

  static SortedSet<String> shardNames(Path index) {
    SortedSet<String> names = new TreeSet<>();
    read(index).path("weight_map").forEach(name -> names.add(name.asText()));
    if (names.isEmpty() || !names.stream().allMatch(name -> name.matches("\\w[\\w.-]*"))) {
      throw new ModelException(index + " must list weight files that lie beside it.");
    }
    return names;
  }

  private Path require(String name) {
    return require(folder, name);
  }

  static Path require(Path folder, String name) {
    if (!Files.isRegularFile(folder.resolve(name))) {
      throw new ModelException(
          "%s has no %s. Name a folder that transformers' save_pretrained wrote."
              .formatted(folder, name));
    }
    return folder.resolve(name);
  }
}
