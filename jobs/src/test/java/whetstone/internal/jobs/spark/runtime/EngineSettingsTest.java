package whetstone.internal.jobs.spark.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.core.Console;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Settings;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.natives.Libtorch;

class EngineSettingsTest {
  private static final Path CONF = Path.of("../conf").toAbsolutePath().normalize();
  private static final EngineSettings GPU =
      EngineSettings.of(Settings.flags(Map.of("device", "gpu")));

  @TempDir Path folder;

  @Test
  void keysBecomeHardware() {
    assertThat(EngineSettings.of(Settings.NONE)).isEqualTo(EngineSettings.DEFAULT);
    Map<String, String> keys = Map.of("device", "cpu", "precision", "bfloat16", "cache-mb", "4096");
    assertThat(EngineSettings.of(Settings.flags(keys)).hardware())
        .isEqualTo(new Hardware(-1, Hardware.Precision.BFLOAT16, 1L << 32));
  }

  @Test
  void askingForAGpuWhereThereIsNoneIsAnError() {
    assumeTrue(Libtorch.gpus() == 0);
    assertThat(EngineSettings.DEFAULT.hardware()).isEqualTo(Hardware.CPU);
    assertThatThrownBy(GPU::hardware).hasMessageContaining("The device is gpu");
    // Before the model is even looked for.
    assertThatThrownBy(() -> ModelHandle.open(folder.toString(), GPU, new Console(System.err)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("The device is gpu");
    System.setProperty("spark.master", "yarn");
    try {
      assertThatThrownBy(GPU::checkTasks).hasMessageContaining("spark-gpu.conf");
    } finally {
      System.clearProperty("spark.master");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"3||3", "3|3|0", "1|3, 1|1", "GPU-b|GPU-a,GPU-b|1", "0|2,3|", "0|''|", "GPU-a||"})
  void cudaNumbersOnlyTheVisibleGpus(String address, String visible, Integer ordinal) {
    if (ordinal == null) {
      assertThatThrownBy(() -> EngineSettings.ordinal(address, visible))
          .hasMessageContaining("CUDA_VISIBLE_DEVICES");
    } else {
      assertThat(EngineSettings.ordinal(address, visible)).isEqualTo(ordinal);
    }
  }

  @Test
  void discoveryListsWhatNvidiaSmiDoesOrFails() throws IOException, InterruptedException {
    Path fake = Files.writeString(folder.resolve("nvidia-smi"), "#!/bin/sh\necho 0; echo 1\n");
    assertThat(fake.toFile().setExecutable(true)).isTrue();
    ProcessBuilder script = new ProcessBuilder(CONF + "/find-gpus.sh");
    script.environment().remove("CUDA_VISIBLE_DEVICES");
    script.environment().put("PATH", folder + ":" + System.getenv("PATH"));
    assertThat(new String(script.start().getInputStream().readAllBytes(), UTF_8))
        .isEqualTo("{\"name\": \"gpu\", \"addresses\": [\"0\", \"1\"]}\n");
    Files.writeString(fake, "#!/bin/sh\necho No devices were found; exit 6\n");
    assertThat(script.start().waitFor()).isNotZero();
    script.environment().put("CUDA_VISIBLE_DEVICES", "");
    assertThat(script.start().waitFor()).isNotZero();
  }

  /** A master, a worker that believes in two GPUs, and an executor process for each. */
  @Test
  void withTheProfileEachExecutorsTasksShareAGpuOfItsOwn()
      throws IOException, InterruptedException {
    String classPath = System.getProperty("java.class.path");
    Properties spark = new Properties();
    try (Reader profile = Files.newBufferedReader(CONF.resolve("spark-gpu.conf"))) {
      spark.load(profile);
    }
    spark.putAll(
        Map.of(
            "spark.master", "local-cluster[1,8,1024]",
            "spark.ui.enabled", "false",
            "spark.executor.memory", "512m",
            "spark.executor.extraClassPath", classPath,
            "spark.executor.extraJavaOptions", "@" + CONF + "/../.mvn/test-jvm.options",
            "spark.worker.resource.gpu.amount", "2",
            "spark.worker.resource.gpu.discoveryScript", CONF + "/find-gpus.sh"));
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(
        List.of(
            "@" + CONF + "/jvm.options",
            "@" + CONF + "/../.mvn/test-jvm.options",
            "-cp",
            classPath));
    spark.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.addAll(List.of("-Djava.io.tmpdir=" + folder, Driver.class.getName()));
    // A worker starts executors from a Spark home, whose jars are on our class path already.
    Files.createDirectory(folder.resolve("jars"));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(CONF.getParent().toFile())
            .redirectOutput(folder.resolve("out").toFile())
            .redirectError(folder.resolve("err").toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("MALLOC_"));
    builder
        .environment()
        .putAll(
            Map.of(
                "SPARK_HOME", folder.toString(),
                "SPARK_SCALA_VERSION", "2.13",
                "SPARK_LOCAL_IP", "127.0.0.1",
                "CUDA_VISIBLE_DEVICES", "5,3"));
    Process driver = builder.start();
    try {
      assertThat(driver.waitFor(4, TimeUnit.MINUTES)).isTrue();
    } finally {
      driver.descendants().forEach(ProcessHandle::destroyForcibly);
      driver.destroyForcibly();
    }
    assertThat(driver.exitValue()).as(Files.readString(folder.resolve("err"))).isZero();
    List<String> tasks = Files.readAllLines(folder.resolve("out"));
    assertThat(tasks).hasSize(8).allMatch(task -> task.endsWith(" 67108864"));
    assertThat(tasks.stream().distinct().map(task -> task.split(" ")[1]))
        .containsExactlyInAnyOrder("0", "1");
    assertThat(tasks.stream().map(task -> task.split(" ")[0]).distinct()).hasSize(2);
  }

  /** Prints each task's executor, GPU and one malloc setting. */
  static final class Driver {
    public static void main(String[] arguments) {
      GPU.checkTasks();
      try (Cluster cluster = new Cluster(new Console(System.err), null)) {
        List<EngineSettings> tasks = Collections.nCopies(8, GPU);
        cluster
            .run("tasks", 8, "tasks", job -> job.parallelize(tasks).map(Driver::task).collect())
            .forEach(System.out::println);
      }
    }

    private static String task(EngineSettings engine) throws IOException, InterruptedException {
      // All eight must run at once, which they can only by sharing the GPUs.
      Path arrived = Files.createDirectories(Path.of(System.getenv("SPARK_HOME"), "arrived"));
      Files.createTempFile(arrived, "task", "");
      while (arrived.toFile().list().length < 8) {
        Thread.sleep(20);
      }
      return "%s %d %s"
          .formatted(
              SparkEnv.get().executorId(),
              engine.hardware().gpu(),
              System.getenv("MALLOC_TOP_PAD_"));
    }
  }
}
