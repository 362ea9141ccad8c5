package whetstone.internal.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import whetstone.Whetstone;
import whetstone.internal.core.Console;
import whetstone.internal.jobs.spark.runtime.Cluster;
import whetstone.internal.jobs.spark.runtime.EngineSettings;
import whetstone.internal.jobs.spark.runtime.Logging;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.files.Tokenizer;
import whetstone.internal.model.natives.Libtorch;

/** A process chooses its libtorch once, so each test starts one, on a machine that it makes up. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class GpuMachineTest {
  private static final String WARNING = "has an NVIDIA GPU, but the model runs on the CPU";
  private static final String RUNTIME =
      """
      #include <stdlib.h>
      extern "C" {
      int cudaGetDeviceCount(int* count) { *count = 2; return atoi(getenv("CUDA_STATUS")); }
      const char* cudaGetErrorString(int) { return "the driver is insufficient"; }
      int cudaRuntimeGetVersion(int* version) { *version = 12060; return 0; }
      int cudaDeviceGetAttribute(int* value, int, int) { *value = 9; return 0; }
      }
      """;

  @TempDir Path folder;
  private final Map<String, String> variables = new HashMap<>();
  private final List<String> options = new ArrayList<>();

  @BeforeEach
  void pretendToHaveAGpu() throws IOException {
    Path smi = Files.writeString(folder.resolve("nvidia-smi"), "#!/bin/sh\necho 0, Pretended\n");
    assertThat(smi.toFile().setExecutable(true)).isTrue();
    variables.put("PATH", folder + ":" + System.getenv("PATH"));
    variables.put("WHETSTONE_CACHE", folder.toString());
  }

  /** Installs an empty libtorch, whose CUDA runtime answers with {@code status}. */
  private void install(int status) throws IOException, InterruptedException {
    assumeTrue(Files.isExecutable(Path.of("/usr/bin/g++")), "g++ is not installed");
    Path root = folder.resolve("libtorch-2.7.1-cuda");
    Files.createFile(
        Files.createDirectories(root.resolve("torch/lib")).resolve("libtorch_cuda.so"));
    Path runtime =
        Files.createDirectories(root.resolve("nvidia/cuda_runtime/lib")).resolve("libcudart.so.12");
    Path source = Files.writeString(folder.resolve("runtime.cpp"), RUNTIME);
    ProcessBuilder compiler =
        new ProcessBuilder("/usr/bin/g++", "-shared", "-fPIC", "-o", "" + runtime, "" + source);
    assertThat(compiler.start().waitFor()).isZero();
    variables.put("CUDA_STATUS", "" + status);
  }

  private Outcome java(Class<?> main, Object... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(List.of("@../conf/jvm.options", "@../.mvn/test-jvm.options"));
    command.addAll(options);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("PYTORCH_.*|CUDA_VISIBLE.*"));
    builder.environment().putAll(variables);
    Process process = builder.start();
    try {
      assertThat(process.waitFor(4, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
    return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
  }

  /** Loads a tokenizer first, as commands do, and prints what Whetstone and DJL each then see. */
  static final class Choosing {
    public static void main(String[] arguments) throws ReflectiveOperationException {
      Logging.silence();
      new Tokenizer(ModelFiles.open(Estimating.LLAMA)).close();
      EngineSettings.DEFAULT.hardware();
      System.out.printf(
          "gpu=%d cuda=%b counted=%s",
          EngineSettings.DEFAULT.hardware().gpu(),
          Libtorch.hasCuda(),
          Class.forName("ai.djl.util.cuda.CudaUtils").getMethod("getGpuCount").invoke(null));
    }
  }

  @Test
  void theInstalledLibtorchIsFoundAndItsGpusAreCounted() throws Exception {
    install(0);
    Outcome outcome = java(Choosing.class);
    assertThat(outcome.out()).as(outcome.err()).isEqualTo("gpu=0 cuda=true counted=2");
    assertThat(outcome.err()).doesNotContain(WARNING);
  }

  @Test
  void withAnOldDriverTheJarsLibtorchRunsAndOneWarningSaysWhy() throws Exception {
    install(35);
    Outcome outcome = java(Choosing.class);
    assertThat(outcome.out()).as(outcome.err()).isEqualTo("gpu=-1 cuda=false counted=0");
    assertThat(outcome.err())
        .containsOnlyOnce(WARNING)
        .contains("\"the driver is insufficient\"", "525 or later");
  }

  @Test
  void withNothingInstalledTheWarningNamesTheCommand() throws Exception {
    assertThat(java(Choosing.class).err()).containsOnlyOnce(WARNING).contains("install-cuda");
  }

  /** Prints the GPU of each of four tasks, and how many its executor could use. */
  static final class Driver {
    public static void main(String[] arguments) {
      Logging.silence();
      try (Cluster cluster = new Cluster(new Console(System.err), null)) {
        System.out.print(
            cluster.<List<String>>run(
                "tasks",
                4,
                "tasks",
                job ->
                    job.parallelize(List.of(1, 2, 3, 4))
                        .map(
                            task ->
                                EngineSettings.DEFAULT.hardware().gpu() + " of " + Libtorch.gpus())
                        .collect()));
      }
    }
  }

  @Test
  void executorsFindTheDriversLibtorchAndTheirWarningReachesItsConsole() throws Exception {
    install(0);
    Files.createDirectory(folder.resolve("jars"));
    variables.put("SPARK_HOME", folder.toString());
    variables.put("SPARK_SCALA_VERSION", "2.13");
    variables.put("SPARK_LOCAL_IP", "127.0.0.1");
    options.addAll(
        List.of(
            "-Djava.io.tmpdir=" + folder,
            "-Dspark.master=local-cluster[1,2,1024]",
            "-Dspark.ui.enabled=false",
            "-Dspark.executorEnv.WHETSTONE_CACHE=" + folder.resolve("empty"),
            "-Dspark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
            "-Dspark.executor.extraClassPath=" + System.getProperty("java.class.path")));
    Outcome outcome = java(Driver.class);
    assertThat(outcome.out()).as(outcome.err()).isEqualTo("[-1 of 2, -1 of 2, -1 of 2, -1 of 2]");
    assertThat(outcome.err())
        .containsOnlyOnce(WARNING)
        .contains("from an executor on", "Spark assigned its tasks none");
  }

  @Test
  void theDoctorGoesOnPastALibtorchThatIsBroken() throws Exception {
    variables.put("PYTORCH_LIBRARY_PATH", folder.toString());
    Outcome outcome = java(Whetstone.class, "doctor", folder);
    assertThat(outcome.status()).isOne();
    assertThat(outcome.out())
        .containsPattern("broken +libtorch .*holds no libtorch.so")
        .containsPattern("limited +gpus .*0, Pretended");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "WHETSTONE_PYTHON", matches = ".+")
  void pipsCudaLibtorchRunsAModelOnTheCpuWithTheCudaBindings() throws Exception {
    Process python =
        new ProcessBuilder(
                System.getenv("WHETSTONE_PYTHON"),
                "-c",
                "import sysconfig; print(sysconfig.get_path('platlib'), end='/torch/lib')")
            .start();
    Path lib = Path.of(new String(python.getInputStream().readAllBytes(), UTF_8));
    assumeTrue(Files.exists(lib.resolve("libtorch_cuda.so")), "Python's torch is for the CPU");
    variables.put("PYTORCH_LIBRARY_PATH", lib.toString());
    variables.put("DJL_CACHE_DIR", folder.resolve("djl").toString());
    variables.put("CUDA_VISIBLE_DEVICES", "");
    Path problems =
        Files.writeString(folder.resolve("a.jsonl"), "{\"question\": \"1+1?\", \"answer\": 2}\n");
    Path dataset = folder.resolve("dataset");
    Outcome.succeed("ingest", problems, "--out", dataset);
    Outcome outcome =
        java(Whetstone.class, "eval", dataset, "--model", Estimating.LLAMA, "--max-tokens", 4);
    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(outcome.err()).containsOnlyOnce(WARNING).contains("hides every GPU");
    assertThat(folder.resolve("djl/pytorch")).isDirectoryContaining("glob:**-cu128-linux-x86_64");
  }
}
