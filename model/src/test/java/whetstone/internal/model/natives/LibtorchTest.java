package whetstone.internal.model.natives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LibtorchTest {
  @TempDir Path root;
  private Path library;
  private String lib;

  @BeforeEach
  void install() throws IOException {
    library =
        Files.createFile(
            Files.createDirectory(root.resolve("lib")).resolve(System.mapLibraryName("torch")));
    lib = library.getParent().toString();
  }

  @ParameterizedTest
  @CsvSource({
    "build-version, %s+cu128",
    "version.py, __version__ = '%s+cu128'",
    "share/cmake/Torch/TorchConfigVersion.cmake, set(PACKAGE_VERSION \"%s\")"
  })
  void onlyTheBindingsVersionIsTaken(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text.formatted("2.10.0"));
    assertThatThrownBy(() -> Libtorch.check(lib, "2.7.1"))
        .hasMessageContainingAll("libtorch 2.10.0", "only with 2.7.1");
    Files.writeString(root.resolve(file), text.formatted("2.7.1"));
    assertThat(Libtorch.check(root + File.pathSeparator + lib, null)).hasToString(lib);
    assertThat(Libtorch.check(library.toString(), null)).hasToString(lib);
  }

  @Test
  void aLibtorchThatDoesNotSayItsVersionNeedsTheUsersWord() {
    assertThatThrownBy(() -> Libtorch.check(lib, null))
        .hasMessageContaining("PYTORCH_VERSION=2.7.1");
    assertThat(Libtorch.check(lib, "2.7.1")).hasToString(lib);
  }

  @Test
  void withTheUsersOwnBindingsAnyVersionIsTaken() throws IOException {
    Files.writeString(root.resolve("build-version"), "2.10.0+cu130");
    Files.createFile(library.resolveSibling(System.mapLibraryName("djl_torch")));
    assertThat(Libtorch.check(lib, null)).hasToString(lib);
  }

  @Test
  void aGpuWithNoDriverIsSeenOnTheBus() throws IOException {
    Path device = Files.createDirectories(root.resolve("sys/bus/pci/devices/first"));
    Files.writeString(device.resolve("vendor"), "0x10de\n");
    Files.writeString(device.resolve("class"), "0x040300\n");
    assertThat(NvidiaGpus.shownUnder(root)).as("a sound device").isFalse();
    Files.writeString(device.resolve("class"), "0x030200\n");
    assertThat(NvidiaGpus.shownUnder(root)).isTrue();
  }

  @Test
  void aFolderWithNoLibtorchIsNotPassedOver() {
    assertThatThrownBy(() -> Libtorch.check(root.toString(), null))
        .hasMessageContaining("lib folder");
  }
}
