import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONObject;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.common.client.util.EventUnderlyingType;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import com.espertech.esper.runtime.client.EPStatement;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Runs statements in Esper, on one thread, with events that are decoded and in memory: java Job EPL INPUT OUTPUT WRITE.
 *
 * <p>It prints the nanoseconds of a pass that counts the last statement's rows, after one that warms the JVM.
 * If WRITE is true, a further pass writes them.
 */
public final class Job {
  private static final String[] FIELDS = {"ID", "CustomerID", "Value", "Time", "Country", "Merchant"};
  private static final Object[] TYPES = {String.class, String.class, double.class, long.class, String.class, String.class};
  private static final int CUSTOMER = 1, TIME = 3, WARM_SHARE = 2;
  private static final long YEAR = Duration.ofDays(365).toMillis();

  /** A subscriber, which is Esper's quickest way to deliver. */
  public static final class Results {
    long count;
    PrintWriter to;
    String[] names;

    public void update(Object[] row) {
      count++;
      if (to != null) {
        var object = new JSONObject();
        for (int i = 0; i < row.length; i++) {
          object.put(names[i], names[i].equals("Time") ? Instant.ofEpochMilli((Long) row[i]).toString() : row[i]);
        }
        to.println(object);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    List<Object[]> events;
    try (var lines = Files.lines(Path.of(args[1]))) {
      events = lines.map(JSON::parseObject).map(p -> new Object[] {
          p.getString("ID"), p.getString("CustomerID"), p.getDouble("Value"), p.getInstant("Time").toEpochMilli(),
          p.getString("Country"), p.getString("Merchant")}).toList();
    }

    // Each deployment has classes of its own, so the warm-up uses this one: a year earlier, with other customers.
    var counted = new Results();
    var runtime = start("timed", args[0], counted);
    var sender = runtime.getEventService().getEventSender("Payment");
    for (Object[] event : events.subList(0, events.size() / WARM_SHARE)) {
      sender.sendEvent(earlier(event, YEAR));
    }
    sender.sendEvent(earlier(events.getFirst(), YEAR / 2)); // Empties the time windows.
    System.gc();
    counted.count = 0;
    long began = System.nanoTime();
    events.forEach(sender::sendEvent);
    System.out.println(System.nanoTime() - began);
    runtime.destroy();

    if (Boolean.parseBoolean(args[3])) {
      var written = new Results();
      try (var file = new PrintWriter(args[2])) {
        written.to = file;
        events.forEach(start("written", args[0], written).getEventService().getEventSender("Payment")::sendEvent);
      }
      if (written.count != counted.count) {
        throw new IllegalStateException("the timed pass gave " + counted.count + " results, and the second " + written.count);
      }
    }
  }

  private static Object[] earlier(Object[] event, long by) {
    Object[] copy = event.clone();
    copy[CUSTOMER] = "W" + event[CUSTOMER];
    copy[TIME] = (Long) event[TIME] - by;
    return copy;
  }

  private static EPRuntime start(String name, String statements, Results results) throws Exception {
    var settings = new Configuration();
    settings.getCommon().addEventType("Payment", FIELDS, TYPES);
    settings.getCommon().getEventMeta().setDefaultEventRepresentation(EventUnderlyingType.OBJECTARRAY);
    settings.getCompiler().getByteCode().setAllowSubscriber(true);
    // There is one thread, and time comes from the events.
    settings.getRuntime().getExecution().setDisableLocking(true);
    settings.getRuntime().getThreading().setInternalTimerEnabled(false);
    settings.getRuntime().getThreading().setListenerDispatchPreserveOrder(false);
    settings.getRuntime().getThreading().setInsertIntoDispatchPreserveOrder(false);
    var compiled = EPCompilerProvider.getCompiler().compile(statements, new CompilerArguments(settings));
    var runtime = EPRuntimeProvider.getRuntime(name, settings);
    EPStatement last = List.of(runtime.getDeploymentService().deploy(compiled).getStatements()).getLast();
    results.names = last.getEventType().getPropertyNames();
    last.setSubscriber(results);
    return runtime;
  }
}
