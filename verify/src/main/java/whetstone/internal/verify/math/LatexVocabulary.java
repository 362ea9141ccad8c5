package whetstone.internal.verify.math;

import com.google.common.base.Splitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists the LaTeX commands, symbols and words that the lexer knows. */
final class LatexVocabulary {
  static final Splitter WORDS = Splitter.on(' ').omitEmptyStrings();

  static final Map<String, String> SYMBOLS =
      spellings(
          """
          * \\cdot \\times \\ast × · ⋅ ∗, / \\div ÷ ⁄, - − – —, ± \\pm +/- +-, ∓ \\mp, \
          ≤ \\le \\leq \\leqslant <= ⩽, ≥ \\ge \\geq \\geqslant >= ⩾, ≠ \\ne \\neq, < \\lt, > \\gt, \
          = ==, ∈ \\in, ≈ \\approx, ∪ \\cup \\bigcup, ∩ \\cap, ∀ \\forall, ∃ \\exists, ∖ \\setminus \\backslash, ∞ \\infty infinity inf oo, \
          ∅ \\emptyset \\varnothing, % \\%, ° \\degree, \\{ \\lbrace, \\} \\rbrace, \
          [ \\lbrack, ] \\rbrack, ⟨ \\langle, ⟩ \\rangle, ⌊ \\lfloor, ⌋ \\rfloor, ⌈ \\lceil, \
          ⌉ \\rceil, | \\vert \\lvert \\rvert \\mid, \\frac \\dfrac \\tfrac \\cfrac, \
          \\binom \\dbinom \\tbinom, √ \\sqrt sqrt, \\overline \\bar, or \\lor \\vee, \
          : \\colon, € \\euro, £ \\pounds, \\ldots \\dots \\cdots""");

  static final Map<String, String> GREEK =
      spellings(
          """
          pi π, alpha α, beta β, gamma γ, delta δ, epsilon varepsilon ε, theta vartheta θ, \
          lambda λ, mu μ, nu, rho ρ, sigma σ, tau τ, phi varphi φ, psi ψ, omega ω, eta, kappa, xi, \
          zeta, chi, ell, Delta Δ, Gamma, Omega Ω, angle ∠, triangle △""");

  static final Set<String> FUNCTIONS =
      set("sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan ln log lg exp abs");

  static final Set<String> LAYOUT =
      set(
          """
          left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr middle displaystyle \
          textstyle quad qquad rm bf it limits , ; : ! ( ) [ ]""");

  static final Set<String> PROSE =
      set("text textbf textit textrm textsf texttt textnormal textup mbox hbox mathrm");

  static final Set<String> STYLES =
      set("mathbf mathit mathsf boldsymbol bm operatorname boxed fbox underline");

  static final Set<String> SHORT_WORDS = set("or and no on of is to if so not all");

  static final List<String> NUMERALS =
      WORDS.splitToList("zero one two three four five six seven eight nine ten eleven twelve");

  private LatexVocabulary() {}

  static Set<String> set(String words) {
    return Set.copyOf(WORDS.splitToList(words));
  }

  /** From "a b c, d e" the map that takes a, b and c to a, and d and e to d. */
  static Map<String, String> spellings(String table) {
    Map<String, String> names = new HashMap<>();
    for (String row : Splitter.on(", ").split(table)) {
      List<String> words = WORDS.splitToList(row);
      words.forEach(word -> names.put(word, words.get(0)));
    }
    return names;
  }
}
