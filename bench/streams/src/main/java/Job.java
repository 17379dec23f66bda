import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.Stores;

/**
 * Trend in Kafka Streams, exactly once: java Job BROKER NAME INPUT OUTPUT STATE_FOLDER.
 *
 * <p>The input is keyed by customer, so nothing is repartitioned. To try another setting, give it
 * as -Dstreams.NAME=VALUE, which JAVA_TOOL_OPTIONS can carry.
 */
public final class Job {
  /** For each partition: far more than there are, so that none is evicted. */
  private static final int MAX_CUSTOMERS = 1_000_000;

  public static void main(String[] args) {
    var settings = new Properties();
    settings.put("bootstrap.servers", args[0]);
    settings.put("application.id", args[1]);
    settings.put("state.dir", args[4]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    // So that a thread which joins second gets its task at once, during the warm-up.
    settings.put("acceptable.recovery.lag", Long.MAX_VALUE);
    settings.put("consumer.heartbeat.interval.ms", 200);
    // Fewer and larger transactions. The default is 100 ms.
    settings.put("commit.interval.ms", 1000);
    // Keys seldom repeat within a commit, so the cache costs more than it saves.
    settings.put("statestore.cache.max.bytes", "0");
    // Never pause a partition, which wastes what has been fetched for it.
    settings.put("buffered.records.per.partition", 100_000);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.max.partition.fetch.bytes", 4 << 20);
    settings.put("consumer.receive.buffer.bytes", 1 << 20);
    settings.put("producer.batch.size", 512 << 10);
    settings.put("producer.linger.ms", 100);
    settings.put("producer.buffer.memory", 128 << 20);
    settings.put("producer.compression.type", "lz4");
    settings.put("producer.send.buffer.bytes", 1 << 20);
    settings.put("producer.transaction.timeout.ms", 60_000);
    for (String name : System.getProperties().stringPropertyNames()) {
      if (name.startsWith("streams.")) {
        settings.put(name.substring("streams.".length()), System.getProperty(name));
      }
    }

    var bytes = Serdes.ByteArray();
    // Of the two in-memory stores, this one is a hash map, and the other a tree. Both have a changelog.
    var store = Stores.keyValueStoreBuilder(Stores.lruMap(Trend.STORE, MAX_CUSTOMERS), bytes, bytes);
    if (!settings.get("statestore.cache.max.bytes").equals("0")) {
      store = store.withCachingEnabled();
    }
    var topology = new Topology()
        .addSource("payments", bytes.deserializer(), bytes.deserializer(), args[2])
        .addProcessor("trend", Trend::new, "payments")
        .addStateStore(store, "trend")
        .addSink("results", args[3], bytes.serializer(), bytes.serializer(), "trend");
    var streams = new KafkaStreams(topology, settings);
    streams.setUncaughtExceptionHandler(failure -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
      return null;
    });
    streams.start();
  }
}
