package whetstone.internal.curation.text;

/**
 * Splits the scripts in which spaces between words are absent or optional: Chinese, Japanese,
 * Korean, Thai, Lao, Tibetan, Burmese and Khmer. Each syllable makes a token, so two texts that
 * differ only in their spaces have the same tokens.
 */
final class UnspacedScripts {
  /** Thai and Lao write these vowels before their consonant. */
  private static final String LEADING_VOWELS = "เแโใไເແໂໃໄ";

  /** These follow their consonant, but Unicode counts them as letters and not as marks. */
  private static final String TRAILING_VOWELS = "ะาๅະາ";

  private UnspacedScripts() {}

  static boolean includes(int letter) {
    return letter >= 0x0E00
        && (letter <= 0x109F // Thai, Lao, Tibetan and Burmese
            || (letter >= 0x1780 && letter <= 0x17FF) // Khmer
            || (letter >= 'ぁ' && letter <= 'ヿ')
            || (letter >= '가' && letter <= '힣')
            || Character.isIdeographic(letter));
  }

  /** Returns the end of the letter at {@code start}, with the vowels and marks that it carries. */
  static int syllableEnd(String text, int start) {
    int end = start + 1;
    if (text.charAt(start) > 0x17FF) {
      return end;
    }
    if (LEADING_VOWELS.indexOf(text.charAt(start)) >= 0
        && end < text.length()
        && includes(text.charAt(end))
        && Character.isLetter(text.charAt(end))) {
      end++;
    }
    while (end < text.length() && isAttached(text.charAt(end))) {
      end++;
    }
    return end;
  }

  private static boolean isAttached(char letter) {
    int type = Character.getType(letter);
    return type == Character.NON_SPACING_MARK
        || type == Character.COMBINING_SPACING_MARK
        || TRAILING_VOWELS.indexOf(letter) >= 0;
  }
}
