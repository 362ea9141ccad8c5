package whetstone.internal.verify.code;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A language that programs may be written in, with its names in tests and code fences. */
enum ProgrammingLanguage {
  PYTHON("python", "python3", "py", "py3"),
  CPP("cpp", "c++", "cc", "cxx", "cpp17", "cpp20", "c++17", "c++20"),
  JAVA("java");

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> names;

  ProgrammingLanguage(String... names) {
    this.names = List.of(names);
  }

  static Optional<ProgrammingLanguage> named(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return Arrays.stream(values()).filter(language -> language.names.contains(lower)).findFirst();
  }
}
