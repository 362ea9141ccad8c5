package whetstone.internal.jobs.spark.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.Console;

class DriverRpcPluginTest {
  private static final List<Integer> SIZES = List.of(0, 4 << 20, (9 << 20) + 1);

  @TempDir Path folder;

  @Test
  void anExecutorDownloadsServedFilesOfAnySizeAndNoOthers() throws Exception {
    for (int size : SIZES) {
      byte[] bytes = new byte[size];
      new Random(size).nextBytes(bytes);
      Files.write(folder.resolve("file-" + size), bytes);
    }
    Files.writeString(folder.resolve("unserved"), "not a model's");
    // A worker starts executors from a Spark home, whose jars are on our class path already.
    Files.createDirectory(folder.resolve("jars"));
    String classPath = System.getProperty("java.class.path");
    ProcessBuilder builder =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "@../conf/jvm.options",
                "@../.mvn/test-jvm.options",
                "-cp",
                classPath,
                "-Djava.io.tmpdir=" + folder,
                "-Dspark.master=local-cluster[1,1,1024]",
                "-Dspark.ui.enabled=false",
                "-Dspark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
                "-Dspark.executor.extraClassPath=" + classPath,
                Driver.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("out").toFile());
    builder.environment().put("SPARK_HOME", folder.toString());
    builder.environment().put("SPARK_SCALA_VERSION", "2.13");
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    Process driver = builder.start();
    try {
      assertThat(driver.waitFor(4, TimeUnit.MINUTES)).isTrue();
    } finally {
      driver.descendants().forEach(ProcessHandle::destroyForcibly);
      driver.destroyForcibly();
    }
    assertThat(Files.readString(folder.resolve("out")))
        .containsPattern(
            "Warning from an executor on (127.0.0.1|localhost): .*unserved is no file");
    for (int size : SIZES) {
      assertThat(Files.mismatch(folder.resolve("file-" + size), folder.resolve("copy-" + size)))
          .isEqualTo(-1);
    }
  }

  static final class Driver {
    public static void main(String[] arguments) {
      String home = System.getenv("SPARK_HOME");
      SIZES.forEach(size -> DriverRpcPlugin.serve(Path.of(home, "file-" + size)));
      try (Cluster cluster = new Cluster(new Console(System.err), null)) {
        cluster.run(
            "copies",
            1,
            "tasks",
            job -> job.parallelize(List.of(home)).map(Driver::download).count());
      }
    }

    private static String download(String home) throws IOException {
      for (int size : SIZES) {
        DriverRpcPlugin.download(home + "/file-" + size, Path.of(home, "copy-" + size));
      }
      try {
        DriverRpcPlugin.download(home + "/unserved", Path.of(home, "refused"));
      } catch (UncheckedIOException e) {
        ExecutorWarnings.send(e.getMessage());
      }
      return home;
    }
  }
}
