package whetstone.internal.jobs.dedupe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.dataset.Slice;
import whetstone.internal.curation.text.Signature;

/**
 * A slice as hashes. Rows with one prompt and one answer make one entry, so that a million copies
 * send no more than one does.
 *
 * @param entries each row's entry
 * @param keys for each entry, the two halves of its prompt key, its answer key, its first row's
 *     place and how many rows it has
 * @param buckets for each entry, its MinHash buckets
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Sketch(int[] entries, long[] keys, long[] buckets) implements Serializable {
  private static final int WIDTH = 5;
  private static final int ANSWER = 2;
  private static final int PLACE = 3;
  private static final int COPIES = 4;

  static Sketch of(int number, Slice slice) {
    int[] entries = new int[slice.size()];
    long[] keys = new long[slice.size() * WIDTH];
    long[] buckets = new long[slice.size() * Signature.BANDS];
    Groups groups = new Groups(slice.size());
    int row = 0;
    for (Iterator<Problem> problems = slice.outlines(); problems.hasNext(); row++) {
      Signature signature = Signature.of(problems.next());
      long[] key = {
        signature.promptKey(0), signature.promptKey(1), signature.answerKey(), Place.of(number, row)
      };
      int entry = groups.add(key[0], key[1] ^ key[ANSWER]);
      entries[row] = entry;
      if (keys[entry * WIDTH + COPIES]++ == 0) {
        System.arraycopy(key, 0, keys, entry * WIDTH, key.length);
        System.arraycopy(signature.buckets(), 0, buckets, entry * Signature.BANDS, Signature.BANDS);
      }
    }
    return new Sketch(
        entries,
        Arrays.copyOf(keys, groups.size() * WIDTH),
        Arrays.copyOf(buckets, groups.size() * Signature.BANDS));
  }

  /** Sends each entry to where those with its prompt meet. */
  void sendKeys(Mail mail) {
    for (int at = 0; at < keys.length; at++) {
      mail.send(mail.meeting(keys[at - at % WIDTH]), keys[at]);
    }
  }

  /**
   * Settles the entries that met: of those with one prompt, the earliest with the commonest answer
   * survives. Sends each of the others its place and the survivor's, complemented if their answers
   * differ.
   */
  static void settle(long[] met, Mail mail) {
    int count = met.length / WIDTH;
    Groups prompts = new Groups(count);
    Groups variants = new Groups(count);
    int[] promptOf = new int[count];
    int[] variantOf = new int[count];
    long[] copies = new long[count];
    for (int entry = 0; entry < count; entry++) {
      promptOf[entry] = prompts.add(met[entry * WIDTH], met[entry * WIDTH + 1]);
      variantOf[entry] = variants.add(promptOf[entry], met[entry * WIDTH + ANSWER]);
      copies[variantOf[entry]] += met[entry * WIDTH + COPIES];
    }
    int[] survivors = new int[prompts.size()];
    Arrays.fill(survivors, -1);
    for (int entry = 0; entry < count; entry++) {
      int best = survivors[promptOf[entry]];
      if (best < 0 || copies[variantOf[entry]] > copies[variantOf[best]]) {
        survivors[promptOf[entry]] = entry;
      }
    }
    for (int entry = 0; entry < count; entry++) {
      int survivor = survivors[promptOf[entry]];
      if (survivor != entry) {
        long place = met[entry * WIDTH + PLACE];
        long kept = met[survivor * WIDTH + PLACE];
        mail.send(Place.slice(place), place);
        mail.send(Place.slice(place), variantOf[entry] == variantOf[survivor] ? kept : ~kept);
      }
    }
  }

  /** For each row, what {@link #settle} sent for its entry; else its entry's first row's place. */
  long[] originals(long[] settled) {
    long[] ofEntry = new long[keys.length / WIDTH];
    Arrays.setAll(ofEntry, entry -> keys[entry * WIDTH + PLACE]);
    for (int at = 0; at < settled.length; at += 2) {
      ofEntry[entries[Place.row(settled[at])]] = settled[at + 1];
    }
    return Arrays.stream(entries).mapToLong(entry -> ofEntry[entry]).toArray();
  }

  /** Sends the bucket and place of each row that is no exact copy to where the bucket meets. */
  void sendBuckets(int slice, long[] originals, Mail mail) {
    for (int row = 0; row < entries.length; row++) {
      for (int band = 0; originals[row] == Place.of(slice, row) && band < Signature.BANDS; band++) {
        long bucket = buckets[entries[row] * Signature.BANDS + band];
        int meeting = mail.meeting(bucket);
        mail.send(meeting, bucket);
        mail.send(meeting, originals[row]);
      }
    }
  }
}
