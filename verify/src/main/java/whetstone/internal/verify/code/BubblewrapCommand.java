package whetstone.internal.verify.code;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Builds the bubblewrap command line that creates a sandbox. */
final class BubblewrapCommand {
  // Not all of /usr, since images keep applications and their data in /usr/src and /usr/share.
  private static final List<Path> SYSTEM =
      Stream.of(
              "/usr/bin",
              "/usr/lib",
              "/usr/lib64",
              "/usr/libexec",
              "/bin",
              "/lib",
              "/lib64",
              "/etc/alternatives",
              "/etc/ld.so.cache")
          .map(Path::of)
          .toList();

  // Java can pass no descriptor but the standard three, so a shell opens the filter. It also makes
  // the sandbox the kernel's first choice should the machine run out of memory.
  private static final String SHELL =
      "{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec \"$@\" 3<\"$0\"";

  private BubblewrapCommand() {}

  /** Returns the prefix that confines a command to the system's libraries and {@code tools}. */
  static List<String> prefix(
      Path bubblewrap, HostToolchains host, List<Path> tools, SandboxLimits limits) {
    List<String> command = new ArrayList<>();
    String filter = host.support().resolve(HostToolchains.FILTER).toString();
    Collections.addAll(command, "/bin/sh", "-c", SHELL, filter, bubblewrap.toString());
    add(command, "--unshare-ipc --unshare-pid --unshare-net --unshare-uts --unshare-cgroup-try");
    add(command, "--hostname sandbox --as-pid-1 --die-with-parent --new-session");
    add(command, "--seccomp 3 --cap-drop ALL");
    // Root is exempt from the process limit even in a user namespace. It therefore keeps the right
    // to change user, which the scripts do first.
    add(command, host.root() ? "--cap-add CAP_SETUID --cap-add CAP_SETGID" : "--unshare-user");
    // Room for stdin, stdout and as much again.
    add(command, "--perms 1777 --size " + 3L * limits.output() + " --tmpfs /tmp --chdir /tmp");
    add(command, "--dev /dev --perms 1777 --size " + SandboxLimits.MEGABYTE + " --tmpfs /dev/shm");
    List<Path> shown = new ArrayList<>();
    for (Path path : Stream.of(SYSTEM, host.visible(), tools).flatMap(List::stream).toList()) {
      if (Files.exists(path) && shown.stream().noneMatch(path::startsWith)) {
        shown.add(path);
        // Without --dir, bubblewrap would create the parent folders readable only by their owner.
        Collections.addAll(command, "--dir", path.resolve("..").normalize().toString());
        Collections.addAll(command, "--ro-bind", path.toString(), path.toString());
      }
    }
    add(command, "--proc /proc --remount-ro /proc --remount-ro /dev --remount-ro / --");
    return command;
  }

  private static void add(List<String> command, String words) {
    Collections.addAll(command, words.split(" ", -1));
  }
}
