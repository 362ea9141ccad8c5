package whetstone.internal.decontam;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.LongIndex;
import whetstone.internal.curation.text.TokenizedText;

/** Looks up the tokens that {@link Wording} leaves out or treats alike, by their hashes. */
final class Vocabulary {
  enum Role {
    /** A word or a mark that says nothing about which problem this is. */
    FILLER,
    OPEN,
    CLOSE,
    FRACTION,
    /** Begins or ends a LaTeX environment. */
    ENVIRONMENT,
    /** A Greek letter or an invented operator, which a copy may rename. */
    NAME,
    /** A word that is compared as another word. */
    SYNONYM,
    /** A word that is compared as digits. */
    NUMERAL,
    /** A sign that is compared as another sign. */
    SIGN
  }

  /** A token's role, and the hash under which it is compared. */
  record Entry(Role role, long term) {}

  private static final LongIndex NUMBERS = new LongIndex(1024);
  private static final List<Entry> ENTRIES = new ArrayList<>();

  static {
    for (String group :
        List.of(
            "maximum maximal largest greatest biggest max",
            "minimum minimal smallest least min",
            "triangle \\triangle",
            "angle \\angle",
            "mod modulo \\pmod",
            "distinct different",
            "probability chance")) {
      String first = words(group).get(0);
      add(Role.SYNONYM, group, Wording.stem(first, 0, first.length()));
    }
    List<String> numerals =
        words("zero one two three four five six seven eight nine ten eleven twelve");
    numerals.forEach(word -> add(Role.NUMERAL, word, hash("" + numerals.indexOf(word))));
    add(Role.SIGN, "= \\cong equals", hash("="));
    each(
        Role.FILLER,
        "the an of in on at to for by with as is are be been was were has have had do does did and that"
            + " which what how many much it its this these those there their such so then if let suppose"
            + " given where when can will would we you value values number possible following each every"
            + " & _ \\mathbb \\mathcal \\mathscr \\mathfrak \\mathsf \\cal \\rm \\bf \\it \\overline \\underline"
            + " \\item \\hline \\newline \\noindent \\nonumber \\substack \\boxed");
    each(Role.OPEN, "( [ { \\{");
    each(Role.CLOSE, ") ] } \\}");
    each(Role.FRACTION, "\\frac");
    each(Role.ENVIRONMENT, "\\begin \\end");
    each(
        Role.NAME,
        "\\alpha \\beta \\gamma \\delta \\theta \\lambda \\mu \\sigma \\tau \\omega \\rho \\phi \\psi \\zeta"
            + " \\ell \\Gamma \\Omega \\star \\bigstar \\diamond \\Diamond \\diamondsuit \\heartsuit \\spadesuit"
            + " \\clubsuit \\oplus \\ominus \\otimes \\odot \\bullet \\bowtie \\nabla \\square \\Box \\dagger"
            + " \\blacksquare \\boxplus \\triangledown \\Delta @ \\# ★ ☆ ⋆ ◇ ◆ ⋄ ♦ ♥ ♠ ♣ ⊕ ⊗ ⊙ □ ※");
  }

  private Vocabulary() {}

  static @Nullable Entry find(long hash) {
    int number = NUMBERS.find(hash);
    return number < 0 ? null : ENTRIES.get(number);
  }

  /** Returns the hash of a spelling that makes one token. */
  static long hash(String spelling) {
    return TokenizedText.of(spelling).hash(0);
  }

  private static List<String> words(String spaced) {
    return Splitter.on(' ').splitToList(spaced);
  }

  private static void each(Role role, String spellings) {
    words(spellings).forEach(word -> add(role, word, hash(word)));
  }

  private static void add(Role role, String spellings, long term) {
    for (String spelling : words(spellings)) {
      if (NUMBERS.isNew(hash(spelling))) {
        ENTRIES.add(new Entry(role, term));
      }
    }
  }
}
