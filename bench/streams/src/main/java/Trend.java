import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.annotation.JSONField;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * Passes a payment if its customer's mean over 7 days is more than 15% above that over 31 days.
 *
 * <p>A customer's state is one value, read and written once for each payment: the payments of 31
 * days, newest first, each as varints of the milliseconds before the one ahead and of its cents.
 * It uses what its author would know of the input: whole cents, in time order for each customer.
 */
final class Trend implements Processor<byte[], byte[], byte[], byte[]> {
  static final String STORE = "recent";
  private static final long WEEK = Duration.ofDays(7).toMillis(), MONTH = Duration.ofDays(31).toMillis();
  private static final BigDecimal THRESHOLD = new BigDecimal("0.15");
  private static final int PLACES = 18, MAX_ENTRY_BYTES = 20;
  private static final byte[] NONE = {};

  /** The fields that are read. The parser skips the others. */
  public static final class Payment {
    @JSONField(name = "Value") public BigDecimal value;
    @JSONField(name = "Time") public Instant time;
  }

  private ProcessorContext<byte[], byte[]> context;
  private KeyValueStore<byte[], byte[]> store;
  private ByteBuffer next = ByteBuffer.allocate(1 << 12);

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    this.context = context;
    store = context.getStateStore(STORE);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    Payment payment = JSON.parseObject(record.value(), Payment.class);
    long now = payment.time.toEpochMilli(), cents = payment.value.movePointRight(2).longValueExact();
    byte[] stored = store.get(record.key());
    ByteBuffer old = ByteBuffer.wrap(stored == null ? NONE : stored);
    if (next.capacity() < old.limit() + MAX_ENTRY_BYTES) {
      next = ByteBuffer.allocate(2 * old.limit() + MAX_ENTRY_BYTES);
    }
    next.clear();
    write(now);
    write(cents);

    long sum7 = cents, count7 = 1, sum31 = cents, count31 = 1;
    if (old.hasRemaining()) {
      long age = now - read(old);
      if (age < 0) {
        throw new IllegalStateException("a customer's payments are out of order at " + payment.time);
      }
      long gap = age;
      int from = old.position(), to = from;
      while (age < MONTH) {
        long amount = read(old);
        to = old.position();
        sum31 = Math.addExact(sum31, amount);
        count31++;
        if (age < WEEK) {
          sum7 = Math.addExact(sum7, amount);
          count7++;
        }
        age = old.hasRemaining() ? age + read(old) : MONTH;
      }
      if (to > from) {
        write(gap);
        next.put(stored, from, to - from);
      }
    }
    store.put(record.key(), Arrays.copyOf(next.array(), next.position()));

    // Exact division is slow: spare it the rows far below the threshold.
    if (sum31 == 0 || sum31 > 0 && (double) sum7 / count7 < 1.149 * sum31 / count31) {
      return;
    }
    BigDecimal mean7 = mean(sum7, count7), mean31 = mean(sum31, count31);
    BigDecimal trend = mean7.subtract(mean31).divide(mean31, PLACES, RoundingMode.HALF_UP);
    if (trend.compareTo(THRESHOLD) > 0) {
      String added = ",\"Mean7\":" + mean7.toPlainString() + ",\"Mean31\":" + mean31.toPlainString()
          + ",\"Trend\":" + trend.toPlainString() + "}";
      context.forward(record.withValue(extend(record.value(), added.getBytes(StandardCharsets.ISO_8859_1))));
    }
  }

  private static BigDecimal mean(long cents, long count) {
    return BigDecimal.valueOf(cents, 2).divide(BigDecimal.valueOf(count), PLACES, RoundingMode.HALF_UP);
  }

  /** Returns the object with those bytes in place of its closing brace. */
  private static byte[] extend(byte[] object, byte[] added) {
    byte[] result = Arrays.copyOf(object, object.length - 1 + added.length);
    System.arraycopy(added, 0, result, object.length - 1, added.length);
    return result;
  }

  private void write(long n) {
    for (; (n & ~0x7fL) != 0; n >>>= 7) {
      next.put((byte) (n | 0x80));
    }
    next.put((byte) n);
  }

  private static long read(ByteBuffer from) {
    long n = 0;
    for (int shift = 0; ; shift += 7) {
      byte b = from.get();
      n |= (b & 0x7fL) << shift;
      if (b >= 0) {
        return n;
      }
    }
  }
}
