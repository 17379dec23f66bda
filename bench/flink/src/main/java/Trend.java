import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.annotation.JSONField;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * Passes a payment if its customer's mean over 7 days is more than 15% above that over 31 days.
 *
 * <p>A customer's state is one array on the heap, changed in place: running totals, and then the time and
 * the cents of each payment. Means are floats.
 */
final class Trend extends KeyedProcessFunction<String, byte[], byte[]> {
  private static final long WEEK = Duration.ofDays(7).toMillis(), MONTH = Duration.ofDays(31).toMillis();
  /** The slots of a state. Each window has the slot of its oldest payment, and then its total. */
  private static final int END = 0, WEEKLY = 1, MONTHLY = 3, PAYMENTS = 5;

  /** The fields that are read. The parser skips the others. */
  public static final class Payment {
    @JSONField(name = "Value") public double value;
    @JSONField(name = "Time") public Instant time;
  }

  private transient ValueState<long[]> recent;

  @Override
  public void open(OpenContext context) {
    recent = getRuntimeContext().getState(new ValueStateDescriptor<>("recent", PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO));
  }

  @Override
  public void processElement(byte[] line, Context context, Collector<byte[]> results) throws Exception {
    Payment payment = JSON.parseObject(line, Payment.class);
    long now = payment.time.toEpochMilli(), cents = Math.round(100 * payment.value);
    long[] state = recent.value();
    if (state == null || state[END] == state.length) {
      recent.update(state = withRoom(state == null ? new long[] {PAYMENTS, PAYMENTS, 0, PAYMENTS, 0} : state));
    }
    state[(int) state[END]++] = now;
    state[(int) state[END]++] = cents;
    double mean7 = mean(state, WEEKLY, cents, now - WEEK), mean31 = mean(state, MONTHLY, cents, now - MONTH);
    double trend = (mean7 - mean31) / mean31;
    if (trend > 0.15) {
      byte[] added = (",\"Mean7\":" + mean7 + ",\"Mean31\":" + mean31 + ",\"Trend\":" + trend + "}\n").getBytes(StandardCharsets.ISO_8859_1);
      byte[] result = Arrays.copyOf(line, line.length - 1 + added.length);
      System.arraycopy(added, 0, result, line.length - 1, added.length);
      results.collect(result);
    }
  }

  /** Adds the cents to a window, takes out what is no newer than the limit, and returns the mean. */
  private static double mean(long[] state, int window, long cents, long limit) {
    int oldest = (int) state[window];
    long total = state[window + 1] + cents;
    for (; state[oldest] <= limit; oldest += 2) {
      total -= state[oldest + 1];
    }
    state[window] = oldest;
    state[window + 1] = total;
    return total / (50.0 * (state[END] - oldest));
  }

  /** Returns the state without what has expired, and with room for as much again. */
  private static long[] withRoom(long[] state) {
    int expired = (int) state[MONTHLY] - PAYMENTS, kept = (int) (state[END] - state[MONTHLY]);
    long[] next = Arrays.copyOf(state, PAYMENTS + Math.max(2 * kept, 16));
    System.arraycopy(state, PAYMENTS + expired, next, PAYMENTS, kept);
    next[END] -= expired;
    next[WEEKLY] -= expired;
    next[MONTHLY] -= expired;
    return next;
  }
}
