package whetstone.internal.jobs.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class ExamplesTest {
  /** A word, or several within single quotes. */
  private static final Pattern WORD = Pattern.compile("'[^']*'|\\S+");

  static Set<String> commands() {
    return Cli.parser().getSubcommands().keySet();
  }

  /** The arguments of each example, as the help prints it. */
  private static List<String[]> examples(CommandLine command) {
    String footer =
        StringUtils.substringAfter(
            command.getUsageMessage(CommandLine.Help.Ansi.OFF), "\nExample:\n");
    return footer
        .replace("\\\n", "")
        .lines()
        .map(String::strip)
        .filter(line -> line.startsWith("whetstone "))
        .map(
            line ->
                WORD.matcher(StringUtils.substringBefore(line, " > "))
                    .results()
                    .skip(1)
                    .map(MatchResult::group)
                    .toArray(String[]::new))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandHasAnExampleThatParses(String name) {
    CommandLine command = Cli.parser().getSubcommands().get(name);
    assertThat(examples(command))
        .isNotEmpty()
        .allSatisfy(
            arguments ->
                assertThat(Cli.parser().parseArgs(arguments).subcommand().commandSpec().name())
                    .isEqualTo(name));
    assertThat(command.getUsageMessage(CommandLine.Help.Ansi.OFF))
        .as("no line is wrapped, which would break its command")
        .contains(command.getCommandSpec().usageMessage().footer());
  }

  @Test
  void soHasTheProgram() {
    assertThat(examples(Cli.parser()))
        .isNotEmpty()
        .allSatisfy(
            arguments -> assertThat(Cli.parser().parseArgs(arguments).hasSubcommand()).isTrue());
  }
}
