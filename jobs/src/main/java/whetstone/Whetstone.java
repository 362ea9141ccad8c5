package whetstone;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import whetstone.internal.jobs.cli.Cli;

/** The main class, for the {@code whetstone} launcher and for {@code spark-submit}. */
public final class Whetstone {
  private Whetstone() {}

  public static void main(String[] arguments) {
    PrintStream out =
        new PrintStream(
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), false, UTF_8);
    PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    int status = Cli.execute(out, err, arguments);
    // Cluster managers read a call to exit as a failure, even with status 0.
    if (status != 0) {
      System.exit(status);
    }
  }
}
