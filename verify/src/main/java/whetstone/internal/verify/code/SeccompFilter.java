package whetstone.internal.verify.code;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/**
 * Builds the seccomp filter that blocks ways around the other limits: memory that belongs to no
 * process, new user namespaces, sockets that no network namespace confines, and the kernel's larger
 * attack surfaces. A blocked call fails with ENOSYS, so libraries fall back to another.
 */
final class SeccompFilter {
  private record SyscallAbi(int audit, int column) {}

  private static final Map<String, SyscallAbi> ARCHITECTURES =
      Map.of("amd64", new SyscallAbi(0xC000003E, 0), "aarch64", new SyscallAbi(0xC00000B7, 1));

  // Each call's number on x86-64, and on AArch64.
  private static final int[] CLONE = {56, 220};
  private static final int[] SOCKET = {41, 198};
  private static final int[][] REFUSED = {
    {29, 194}, // shmget
    {64, 190}, // semget
    {68, 186}, // msgget
    {319, 279}, // memfd_create
    {447, 447}, // memfd_secret
    {272, 97}, // unshare
    {435, 435}, // clone3, whose flags a filter cannot see
    {101, 117}, // ptrace
    {311, 271}, // process_vm_writev
    {248, 217}, // add_key
    {249, 218}, // request_key
    {250, 219}, // keyctl
    {298, 241}, // perf_event_open
    {321, 280}, // bpf
    {323, 282}, // userfaultfd
    {425, 425}, // io_uring_setup
  };

  private static final int LOAD = 0x20;
  private static final int IF_EQUAL = 0x15;
  private static final int IF_ABOVE = 0x25;
  private static final int IF_ANY_BIT = 0x45;
  private static final int RETURN = 0x06;
  private static final int ALLOW = 0x7FFF0000;
  private static final int ENOSYS = 0x00050026;
  // Offsets in struct seccomp_data.
  private static final int NUMBER = 0;
  private static final int ARCHITECTURE = 4;
  private static final int FIRST_ARGUMENT = 16;

  private static final int X32_CALL = 0x40000000;
  private static final int CLONE_NEWUSER = 0x10000000;
  private static final int AF_INET6 = 10;

  private final ByteBuffer program = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);

  private SeccompFilter() {}

  /** The filter in classic BPF, if this architecture's numbers are known. */
  static Optional<byte[]> filter() {
    return Optional.ofNullable(ARCHITECTURES.get(System.getProperty("os.arch")))
        .map(architecture -> new SeccompFilter().assemble(architecture));
  }

  private byte[] assemble(SyscallAbi architecture) {
    add(LOAD, 0, 0, ARCHITECTURE);
    add(IF_EQUAL, 1, 0, architecture.audit());
    add(RETURN, 0, 0, ENOSYS);
    add(LOAD, 0, 0, NUMBER);
    refuse(IF_ANY_BIT, X32_CALL);
    for (int[] call : REFUSED) {
      refuse(IF_EQUAL, call[architecture.column()]);
    }
    refuseByArgument(CLONE[architecture.column()], IF_ANY_BIT, CLONE_NEWUSER);
    refuseByArgument(SOCKET[architecture.column()], IF_ABOVE, AF_INET6);
    add(RETURN, 0, 0, ALLOW);
    return Arrays.copyOf(program.array(), program.position());
  }

  private void refuseByArgument(int call, int test, int value) {
    add(IF_EQUAL, 0, 4, call);
    add(LOAD, 0, 0, FIRST_ARGUMENT);
    refuse(test, value);
    add(RETURN, 0, 0, ALLOW);
  }

  private void refuse(int test, int value) {
    add(test, 0, 1, value);
    add(RETURN, 0, 0, ENOSYS);
  }

  private void add(int code, int skipIfTrue, int skipIfFalse, int value) {
    program.putShort((short) code).put((byte) skipIfTrue).put((byte) skipIfFalse).putInt(value);
  }
}
