package whetstone.internal.storage.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.core.InputException;

@Timeout(60)
class FolderLockTest {
  private static final FolderLock.Listener SILENT =
      new FolderLock.Listener() {
        @Override
        public void waiting(String note) {}

        @Override
        public void lost() {}
      };

  @TempDir Path temporary;

  /** Another process, which holds a folder until its input ends. */
  public static final class Holder {
    public static void main(String[] arguments) throws IOException {
      try (FolderLock lock = FolderLock.take(Location.of(arguments[0]), "run", SILENT)) {
        System.out.println("held " + lock.folder());
        System.in.read();
      } catch (InputException refused) {
        System.out.println(refused.getMessage());
      }
    }
  }

  private Process holder(Location folder) throws IOException {
    return new ProcessBuilder(
            ProcessHandle.current().info().command().orElseThrow(),
            "@../.mvn/test-jvm.options",
            "-cp",
            System.getProperty("java.class.path"),
            Holder.class.getName(),
            folder.address())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  private static void assertInUse(Location wanted, Location held, long process) {
    assertThatThrownBy(() -> FolderLock.take(wanted, "dedupe", SILENT))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(held + " is in use by whetstone run (process " + process + " on ");
  }

  @Test
  void aFolderIsRefusedUntilItsHolderIsKilled() throws Exception {
    Location folder = Location.of(temporary + "/run");
    OwnedFolder.claim(folder, "run");
    Process holder = holder(folder);
    try {
      assertThat(holder.inputReader(UTF_8).readLine()).startsWith("held");
      assertInUse(folder, folder, holder.pid());
      assertInUse(folder.resolve("stages/a"), folder, holder.pid());
      assertThat(folder.resolve("stages").exists()).isFalse();
      FolderLock.take(Location.of(temporary + "/run2"), "run", SILENT).close();
    } finally {
      holder.destroyForcibly().waitFor();
    }
    FolderLock.take(folder.resolve("stages/a"), "dedupe", SILENT).close();
    FolderLock.take(folder, "run", SILENT).close();
    assertThat(folder.children()).containsExactly(".whetstone", "stages");
  }

  @Test
  void nothingThatItsOwnProcessDoesEndsALock() throws Exception {
    Location folder = Location.of(temporary + "/run");
    long self = ProcessHandle.current().pid();
    try (FolderLock lock = FolderLock.take(folder, "run", SILENT)) {
      OwnedFolder.claim(lock.folder(), "run");
      Location link =
          Location.of(
              Files.createSymbolicLink(temporary.resolve("link"), temporary.resolve("run"))
                  .toString());
      assertInUse(folder, folder, self);
      assertInUse(link, link, self);
      assertInUse(link.resolve("ingest"), link, self);
      Location copy = Location.of(temporary + "/copy");
      folder.copyTo(copy);
      assertThat(copy.children()).containsExactly(".whetstone");
      Process other = holder(folder);
      try {
        assertThat(other.inputReader(UTF_8).readLine()).contains("is in use", "process " + self);
      } finally {
        other.destroyForcibly().waitFor();
      }
    }
  }
}
