package whetstone.internal.jobs.doctor;

import static whetstone.internal.jobs.doctor.Finding.Status.LIMITED;
import static whetstone.internal.jobs.doctor.Finding.Status.OK;

import java.util.List;
import whetstone.internal.model.torch.Libtorch;
import whetstone.internal.model.torch.NvidiaGpus;

/** The checks of libtorch and of each device that it can use. */
final class ModelChecks {
  private ModelChecks() {}

  static void run(Doctor doctor) {
    boolean loaded = doctor.check("libtorch", ModelChecks::libtorch);
    doctor.check("gpus", () -> gpus(loaded));
  }

  private static Finding libtorch() {
    Libtorch.load();
    return Libtorch.folder()
        .map(
            folder ->
                Finding.of(
                    OK,
                    "Loaded from %s, %s CUDA.",
                    folder,
                    Libtorch.hasCuda() ? "with" : "without"))
        .orElseGet(() -> Finding.of(OK, "The jar's %s, for the CPU.", Libtorch.neededVersion()));
  }

  private static Finding gpus(boolean loaded) {
    int usable = loaded ? Libtorch.gpus() : 0;
    if (usable == 0 && !NvidiaGpus.present()) {
      return Finding.of(OK, "This machine has no NVIDIA GPU, so models run on the CPU.")
          .with("usable", 0);
    }
    List<String> listed = NvidiaGpus.listed();
    String names = listed.isEmpty() ? "" : " nvidia-smi lists: " + String.join("; ", listed) + ".";
    Finding finding =
        usable > 0
            ? Finding.of(OK, "%d can be used.%s", usable, names)
            : Finding.of(
                LIMITED,
                "This machine has an NVIDIA GPU that models cannot use. %s%s",
                loaded ? Libtorch.whyNoGpu() : "Mend libtorch first.",
                names);
    return finding.with("usable", usable);
  }
}
