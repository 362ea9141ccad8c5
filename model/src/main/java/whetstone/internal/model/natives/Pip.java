package whetstone.internal.model.natives;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import whetstone.internal.model.ModelException;

/**
 * Fetches wheels for Linux on x86-64 with the machine's pip, so that the user's index, proxy and
 * certificates apply. No code from a wheel is run.
 *
 * @param command what starts pip
 */
record Pip(List<String> command) {
  /** The minor versions of the oldest and the newest glibc that a wheel may be tagged with. */
  private static final int OLDEST_GLIBC = 5;

  private static final int NEWEST_GLIBC = 28;

  /** Refuses a Python that is missing, or has no pip. */
  void check() {
    try {
      run(List.of("--version"), Map.of());
    } catch (IOException e) {
      throw new ModelException(
          "The download needs pip, and %s does not run (%s). Install it (apt-get install python3-pip, or dnf install python3-pip), or name a Python that has it with --python."
              .formatted(String.join(" ", command), e.getMessage()),
          e);
    }
  }

  /** Downloads one wheel, without what it requires, to a new folder within {@code work}. */
  Path download(String requirement, Path work) throws IOException {
    Path folder = Files.createTempDirectory(work, "wheel");
    List<String> arguments = new ArrayList<>();
    Collections.addAll(arguments, "download", requirement, "--dest", folder.toString());
    Collections.addAll(arguments, "--quiet", "--no-input", "--disable-pip-version-check");
    Collections.addAll(arguments, "--no-deps", "--no-cache-dir", "--only-binary=:all:");
    // Only the native libraries are kept, so the wheel need not suit the Python that fetches it.
    Collections.addAll(arguments, "--python-version=3.11", "--implementation=cp", "--abi=cp311");
    for (int minor = NEWEST_GLIBC; minor >= OLDEST_GLIBC; minor--) {
      arguments.add("--platform=manylinux_2_" + minor + "_x86_64");
    }
    arguments.add("--platform=manylinux2014_x86_64");
    try {
      // The system's temporary folder may be too small for a wheel.
      run(arguments, Map.of("TMPDIR", work.toString()));
    } catch (IOException e) {
      throw new ModelException(
          "pip could not fetch %s, and nothing was installed. Check the network, the disk and pip's settings (pip config list). It said: %s"
              .formatted(requirement, e.getMessage()),
          e);
    }
    return MoreFiles.listFiles(folder).get(0);
  }

  private void run(List<String> arguments, Map<String, String> variables) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command)).redirectErrorStream(true);
    builder.command().addAll(arguments);
    builder.environment().putAll(variables);
    Process process = builder.start();
    process.getOutputStream().close();
    List<String> output =
        new String(process.getInputStream().readAllBytes(), UTF_8).strip().lines().toList();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(
          String.join("\n", output.subList(Math.max(0, output.size() - 3), output.size())));
    }
  }
}
