package whetstone.internal.jobs.doctor;

import static whetstone.internal.jobs.doctor.Finding.Status.BROKEN;
import static whetstone.internal.jobs.doctor.Finding.Status.LIMITED;
import static whetstone.internal.jobs.doctor.Finding.Status.OK;

import com.google.common.base.Throwables;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import whetstone.internal.core.InputException;
import whetstone.internal.jobs.spark.runtime.StorageFailure;
import whetstone.internal.model.ModelException;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.verify.code.CodeVerifier;
import whetstone.verify.Verdict;

/** Runs every check of this machine. */
public final class Doctor {
  private static final double GIBIBYTE = 1 << 30;
  private static final long SMALL_HEAP_BYTES = 900L << 20;

  private final BiConsumer<String, Finding> findings;

  private Doctor(BiConsumer<String, Finding> findings) {
    this.findings = findings;
  }

  /** Hands each check's name and finding to {@code findings} as soon as it is made. */
  public static void runAll(List<String> folders, BiConsumer<String, Finding> findings) {
    Doctor doctor = new Doctor(findings);
    doctor.check("java", Doctor::java);
    doctor.check("memory", Doctor::memory);
    doctor.check("sandbox", Doctor::sandbox);
    for (String folder : folders) {
      doctor.check("storage", () -> StorageCheck.run(Location.of(folder)));
    }
    doctor.check(
        "scratch", () -> StorageCheck.run(Location.of(System.getProperty("java.io.tmpdir"))));
    ModelChecks.run(doctor);
  }

  /** Reports what {@code check} finds or throws, and returns whether it found nothing broken. */
  boolean check(String name, Callable<Finding> check) {
    Finding finding;
    try {
      finding = check.call();
    } catch (Exception | LinkageError | AssertionError e) {
      // Native libraries fail to load with errors, and DJL throws assertions of its own.
      finding = Finding.of(BROKEN, "%s", explain(e));
    }
    findings.accept(name, finding);
    return finding.status() != BROKEN;
  }

  static String explain(Throwable failure) {
    return StorageFailure.explain(failure)
        .or(
            () ->
                Throwables.getCausalChain(failure).stream()
                    .filter(e -> e instanceof InputException || e instanceof ModelException)
                    .findFirst()
                    .map(Throwable::getMessage))
        .orElseGet(() -> Throwables.getRootCause(failure).toString());
  }

  private static Finding java() {
    return Finding.of(
        OK,
        "%s, on %s %s with %d cores.",
        Runtime.version(),
        System.getProperty("os.name"),
        System.getProperty("os.arch"),
        Runtime.getRuntime().availableProcessors());
  }

  private static Finding memory() {
    long total =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    long heap = Runtime.getRuntime().maxMemory();
    boolean small = heap < SMALL_HEAP_BYTES;
    return Finding.of(
            small ? LIMITED : OK,
            "%.1f GiB, of which Java's heap may take %.1f. %s",
            total / GIBIBYTE,
            heap / GIBIBYTE,
            small
                ? "That is little for Spark. Raise it, as with WHETSTONE_JAVA_OPTS=-Xmx2g."
                : "Models live outside the heap.")
        .with("total_bytes", total)
        .with("heap_bytes", heap);
  }

  private static Finding sandbox() {
    CodeVerifier code = new CodeVerifier();
    try {
      code.check();
    } catch (InputException e) {
      return Finding.of(LIMITED, "Code problems cannot be scored. %s", explain(e));
    }
    Verdict verdict =
        code.verify("{\"assertions\": [\"assert f(1) == 2\"]}", "f = lambda x: x + 1");
    return Boolean.TRUE.equals(verdict.correct())
        ? Finding.of(OK, "A Python program ran confined, and passed its test.")
        : Finding.of(
            BROKEN,
            "A correct program got the verdict %s. See docs/reference/code.md.",
            verdict.status());
  }
}
