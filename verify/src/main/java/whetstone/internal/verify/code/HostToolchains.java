package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import whetstone.internal.core.Json;

/**
 * Locates Python and bubblewrap on this machine, once for each choice of the two.
 *
 * @param bubblewrap empty to run without a sandbox
 * @param python the interpreter itself, not a shim or a virtual environment's link to it
 * @param packages the folders of its installed packages
 * @param visible what it needs to see, beyond the system's libraries
 * @param support a folder with our scripts and the seccomp filter
 */
record HostToolchains(
    Optional<Path> bubblewrap,
    Path python,
    List<String> packages,
    List<Path> visible,
    Path support,
    boolean root) {
  static final String FILTER = "filter.bpf";
  static final String INSTALL =
      "Install bubblewrap 0.8 or later (apt-get install bubblewrap, dnf install bubblewrap, or"
          + " conda install -c conda-forge bubblewrap) on Linux with user namespaces allowed. To run"
          + " model-written code with all your own rights instead, set the code verifier's option"
          + " sandbox = none.";

  private static final List<String> SCRIPTS =
      List.of("confinement.py", "plain_values.py", "runner.py", "remote.py", "judge.py");
  // It also compiles the scripts, which a sandbox would have to do at every start.
  private static final String PROBE_SCRIPT =
      """
      import compileall, json, os, site, sys
      assert sys.version_info >= (3, 9), "it is older than 3.9"
      os.umask(0o022)
      compileall.compile_dir(sys.argv[1], quiet=2)
      print(json.dumps([os.path.realpath(sys.executable), sys.base_prefix, site.getsitepackages()]))
      """;
  private static final Map<List<Object>, HostToolchains> FOUND = new HashMap<>();

  static synchronized HostToolchains find(String python, Optional<String> bubblewrap)
      throws UndecidableException {
    List<Object> key = List.of(python, bubblewrap);
    HostToolchains host = FOUND.get(key);
    if (host == null) {
      Optional<Path> found = bubblewrap.flatMap(HostToolchains::program);
      if (bubblewrap.isPresent() && (found.isEmpty() || SeccompFilter.filter().isEmpty())) {
        throw new UndecidableException(
            "no_sandbox",
            "The code verifier needs a sandbox, and found no %s for x86-64 or AArch64. %s"
                .formatted(bubblewrap.get(), INSTALL));
      }
      try {
        host = probe(program(python).orElseThrow(() -> new IOException("not found")), found);
      } catch (IOException e) {
        throw new UndecidableException(
            "no_interpreter",
            "The code verifier cannot run %s: %s. Install Python 3.9 or later, or name it in the option python."
                .formatted(python, e.getMessage()));
      }
      FOUND.put(key, host);
    }
    return host;
  }

  /** The program of this name on the PATH, or at this path. */
  static Optional<Path> program(String name) {
    Stream<String> folders =
        name.contains("/")
            ? Stream.of("")
            : Splitter.on(File.pathSeparator)
                .omitEmptyStrings()
                .splitToStream(requireNonNullElse(System.getenv("PATH"), ""));
    return folders
        .map(folder -> Path.of(folder, name).toAbsolutePath())
        .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
        .findFirst();
  }

  private static HostToolchains probe(Path python, Optional<Path> bubblewrap) throws IOException {
    Path support = Files.createTempDirectory("whetstone-code").toRealPath();
    Runnable removal = () -> Sandbox.delete(support);
    try {
      for (String script : SCRIPTS) {
        Files.write(
            support.resolve(script),
            Resources.toByteArray(Resources.getResource(HostToolchains.class, script)));
        makeReadable(support.resolve(script));
      }
      Files.write(support.resolve(FILTER), SeccompFilter.filter().orElse(new byte[0]));
      makeReadable(support);
      JsonNode facts =
          Json.parse(lastLine(python.toString(), "-I", "-c", PROBE_SCRIPT, support.toString()));
      Path executable = Path.of(facts.path(0).asText());
      List<String> packages = facts.path(2).valueStream().map(JsonNode::asText).toList();
      // Not the whole prefix, which may be a home folder.
      Path prefix = Path.of(facts.path(1).asText());
      List<Path> visible =
          new ArrayList<>(
              List.of(support, executable, prefix.resolve("lib"), prefix.resolve("lib64")));
      packages.forEach(folder -> visible.add(Path.of(folder)));
      boolean root = Files.getAttribute(support, "unix:uid").equals(0);
      Runtime.getRuntime().addShutdownHook(new Thread(removal));
      return new HostToolchains(bubblewrap, executable, packages, visible, support, root);
    } catch (IOException e) {
      removal.run();
      throw e;
    }
  }

  /** Makes a file readable by all, since a sandbox that root starts runs as another user. */
  private static void makeReadable(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  private static String lastLine(String... command) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    process.getOutputStream().close();
    CompletableFuture.delayedExecutor(1, TimeUnit.MINUTES).execute(process::destroyForcibly);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    String line = output.substring(output.lastIndexOf('\n') + 1);
    if (!line.startsWith("[")) {
      throw new IOException(line.isEmpty() ? "it is not Python" : line);
    }
    return line;
  }
}
