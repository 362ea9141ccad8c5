package whetstone.internal.verify.code;

/**
 * The resource limits of a sandbox.
 *
 * @param seconds of CPU time for each test, over all processes
 * @param memory resident bytes, over all processes
 * @param output bytes in stdout, in any file, or in a returned value
 * @param processes how many at once, threads included
 */
record SandboxLimits(double seconds, long memory, int output, int processes) {
  static final int MEGABYTE = 1 << 20;
  static final int MAX_SECONDS = 600;
  static final int MAX_MEGABYTES = 65_536;

  /** The limits for compilers and the checker, to which a problem's own limits do not apply. */
  static final SandboxLimits GENEROUS = new SandboxLimits(60, 2048L * MEGABYTE, 128 * MEGABYTE, 64);

  SandboxLimits plus(long moreMemory, int moreOutput) {
    return new SandboxLimits(seconds, memory + moreMemory, output + moreOutput, processes);
  }
}
