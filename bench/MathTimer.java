import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import whetstone.internal.verify.math.MathVerifier;
import whetstone.verify.Verifier;

/**
 * The Java side of math_verifier.py. It reads lists of [answer, response] under "cases" and
 * "hostile", and prints their verdicts and times.
 */
public final class MathTimer {
  private static final long SECOND = 1_000_000_000;

  /** Its processor time includes garbage collection, and leaves out other programs. */
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private MathTimer() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    JsonNode input = json.readTree(System.in);
    String[][][] sets = json.convertValue(input.get("cases"), String[][][].class);
    String[][] hostile = json.convertValue(input.get("hostile"), String[][].class);

    long start = System.nanoTime();
    Verifier math = new MathVerifier();
    math.verify("\\frac{1}{2}", "\\boxed{0.5}");
    double startUp = secondsSince(start);

    for (start = System.nanoTime(); sets.length > 0 && secondsSince(start) < 15; ) {
      for (String[][] cases : sets) {
        judge(math, cases);
      }
    }
    List<Object> results = new ArrayList<>();
    for (String[][] cases : sets) {
      int passes = 0;
      long before = SYSTEM.getProcessCpuTime();
      for (start = System.nanoTime(); secondsSince(start) < 1; passes++) {
        judge(math, cases);
      }
      double seconds = (double) (SYSTEM.getProcessCpuTime() - before) / SECOND / passes;
      results.add(Map.of("seconds", seconds, "verdicts", judge(math, cases)));
    }
    List<Object> rounds = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      List<Object> timed = new ArrayList<>();
      for (String[] pair : hostile) {
        start = System.nanoTime();
        Boolean correct = math.verify(pair[0], pair[1]).correct();
        timed.add(Map.of("seconds", secondsSince(start), "correct", Boolean.TRUE.equals(correct)));
      }
      rounds.add(timed);
    }
    json.writeValue(System.out, Map.of("start_up", startUp, "cases", results, "hostile", rounds));
  }

  private static boolean[] judge(Verifier math, String[][] cases) {
    boolean[] verdicts = new boolean[cases.length];
    for (int index = 0; index < cases.length; index++) {
      verdicts[index] =
          Boolean.TRUE.equals(math.verify(cases[index][0], cases[index][1]).correct());
    }
    return verdicts;
  }

  private static double secondsSince(long start) {
    return (double) (System.nanoTime() - start) / SECOND;
  }
}
