package whetstone.internal.jobs.spark.dedupe;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import whetstone.internal.core.Problem;
import whetstone.internal.curation.text.DuplicateSignature;
import whetstone.internal.storage.dataset.ShardSlice;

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
record SliceHashes(int[] entries, long[] keys, long[] buckets) implements Serializable {
  private static final int WIDTH = 5;
  private static final int ANSWER = 2;
  private static final int PLACE = 3;
  private static final int COPIES = 4;

  static SliceHashes of(int number, ShardSlice slice) {
    int[] entries = new int[slice.size()];
    long[] keys = new long[slice.size() * WIDTH];
    long[] buckets = new long[slice.size() * DuplicateSignature.BANDS];
    HashPairIndex groups = new HashPairIndex(slice.size());
    int row = 0;
    for (Iterator<Problem> problems = slice.outlines(); problems.hasNext(); row++) {
      DuplicateSignature signature = DuplicateSignature.of(problems.next());
      long[] key = {
        signature.promptKey(0), signature.promptKey(1), signature.answerKey(), RowId.of(number, row)
      };
      int entry = groups.add(key[0], key[1] ^ key[ANSWER]);
      entries[row] = entry;
      if (keys[entry * WIDTH + COPIES]++ == 0) {
        System.arraycopy(key, 0, keys, entry * WIDTH, key.length);
        System.arraycopy(
            signature.buckets(),
            0,
            buckets,
            entry * DuplicateSignature.BANDS,
            DuplicateSignature.BANDS);
      }
    }
    return new SliceHashes(
        entries,
        Arrays.copyOf(keys, groups.size() * WIDTH),
        Arrays.copyOf(buckets, groups.size() * DuplicateSignature.BANDS));
  }

  /** Sends each entry to where those with its prompt meet. */
  void sendKeys(ShuffleBatch mail) {
    for (int at = 0; at < keys.length; at++) {
      mail.send(mail.meeting(keys[at - at % WIDTH]), keys[at]);
    }
  }

  /**
   * Settles the entries that met: of those with one prompt, the earliest with the commonest answer
   * survives. Sends each of the others its place and the survivor's, complemented if their answers
   * differ.
   */
  static void settle(long[] met, ShuffleBatch mail) {
    int count = met.length / WIDTH;
    HashPairIndex prompts = new HashPairIndex(count);
    HashPairIndex variants = new HashPairIndex(count);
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
        mail.send(RowId.slice(place), place);
        mail.send(RowId.slice(place), variantOf[entry] == variantOf[survivor] ? kept : ~kept);
      }
    }
  }

  /** For each row, what {@link #settle} sent for its entry; else its entry's first row's place. */
  long[] originals(long[] settled) {
    long[] ofEntry = new long[keys.length / WIDTH];
    Arrays.setAll(ofEntry, entry -> keys[entry * WIDTH + PLACE]);
    for (int at = 0; at < settled.length; at += 2) {
      ofEntry[entries[RowId.row(settled[at])]] = settled[at + 1];
    }
    return Arrays.stream(entries).mapToLong(entry -> ofEntry[entry]).toArray();
  }

  /** Sends the bucket and place of each row that is no exact copy to where the bucket meets. */
  void sendBuckets(int slice, long[] originals, ShuffleBatch mail) {
    for (int row = 0; row < entries.length; row++) {
      for (int band = 0;
          originals[row] == RowId.of(slice, row) && band < DuplicateSignature.BANDS;
          band++) {
        long bucket = buckets[entries[row] * DuplicateSignature.BANDS + band];
        int meeting = mail.meeting(bucket);
        mail.send(meeting, bucket);
        mail.send(meeting, originals[row]);
      }
    }
  }
}
