package whetstone.internal.model.natives;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.model.ModelException;

/** The real pip, on small wheels in a folder. */
@EnabledIfEnvironmentVariable(named = "WHETSTONE_PYTHON", matches = ".+")
class CudaInstallTest {
  private static final String REQUIREMENTS =
      """
      Requires-Dist: sympy>=1.13.3
      Requires-Dist: nvidia-cuda-runtime-cu12==12.6.77; platform_system == "Linux"
      Requires-Dist: triton==3.3.1; platform_system == "Linux"
      """;

  @TempDir Path wheels;
  @TempDir Path cache;

  private CudaInstall install(long neededBytes) {
    return new CudaInstall(
        cache,
        new Pip(
            List.of(
                "env",
                "PIP_NO_INDEX=1",
                "PIP_FIND_LINKS=" + wheels,
                System.getenv("WHETSTONE_PYTHON"),
                "-m",
                "pip")),
        neededBytes);
  }

  private void wheel(String name, String version, String tag, String requires, String... files)
      throws IOException {
    Path wheel = wheels.resolve("%s-%s-%s.whl".formatted(name, version, tag));
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(wheel))) {
      String info = "%s-%s.dist-info/".formatted(name, version);
      zip.putNextEntry(new ZipEntry(info + "METADATA"));
      zip.write(
          "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s"
              .formatted(name, version, requires)
              .getBytes(UTF_8));
      zip.putNextEntry(new ZipEntry(info + "WHEEL"));
      zip.write("Wheel-Version: 1.0\nTag: %s\n".formatted(tag).getBytes(UTF_8));
      for (String file : files) {
        zip.putNextEntry(new ZipEntry(file));
      }
    }
  }

  private void torch(String... files) throws IOException {
    wheel("torch", "2.7.1", "cp311-cp311-manylinux_2_28_x86_64", REQUIREMENTS, files);
  }

  private List<String> installed() throws IOException {
    try (Stream<Path> files = Files.walk(cache)) {
      return files
          .filter(file -> Files.isRegularFile(file) && !file.toString().endsWith(".lock"))
          .map(file -> cache.resolve("libtorch-2.7.1-cuda").relativize(file).toString())
          .toList();
    }
  }

  @Test
  void itInstallsTheLibrariesWholeOrNotAtAll() throws IOException {
    torch(
        "torch/lib/libtorch.so",
        "torch/lib/libtorch_cuda.so",
        "torch/lib/libtorch_python.so",
        "torch/nn/__init__.py",
        "torch-2.7.1.dist-info/LICENSE",
        "../../lib/liboutside.so");
    CudaInstall install = install(0);
    assertThatThrownBy(() -> install.run(note -> {}))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("could not fetch nvidia-cuda-runtime-cu12==12.6.77");
    assertThat(installed()).isEmpty();

    wheel(
        "nvidia_cuda_runtime_cu12",
        "12.6.77",
        "py3-none-manylinux2014_x86_64",
        "",
        "nvidia/cuda_runtime/lib/libcudart.so.12",
        "nvidia/cuda_runtime/include/cuda.h");
    Path killed = Files.createDirectories(cache.resolve("libtorch-2.7.1-cuda.partial/staged"));
    Files.createFile(killed.resolve("half.so"));
    install.run(note -> {});
    assertThat(installed())
        .containsExactlyInAnyOrder(
            "torch/lib/libtorch.so",
            "torch/lib/libtorch_cuda.so",
            "torch/build-version",
            "torch-2.7.1.dist-info/LICENSE",
            "nvidia/cuda_runtime/lib/libcudart.so.12");
    assertThat(Libtorch.check(install.lib().toString(), null)).isEqualTo(install.lib());

    // A second install needs neither pip nor room.
    new CudaInstall(cache, new Pip(List.of("false")), Long.MAX_VALUE).run(note -> {});
  }

  @Test
  void aWheelForTheCpuIsRefused() throws IOException {
    torch("torch/lib/libtorch.so");
    assertThatThrownBy(() -> install(0).run(note -> {})).hasMessageContaining("without CUDA");
    assertThat(installed()).isEmpty();
  }

  @Test
  void tooLittleRoomIsFoundBeforeAnyDownload() {
    assertThatThrownBy(() -> install(Long.MAX_VALUE).run(note -> {}))
        .hasMessageContainingAll("GB free", "WHETSTONE_CACHE");
  }

  @Test
  void aMissingPipIsNamed() {
    Pip missing = new Pip(List.of(wheels.resolve("python3").toString()));
    assertThatThrownBy(() -> new CudaInstall(cache, missing, 0).run(note -> {}))
        .hasMessageContainingAll("needs pip", "--python");
  }
}
