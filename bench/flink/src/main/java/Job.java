import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Trend in Flink's DataStream API, without checkpoints: java Job INPUT OUTPUT.
 *
 * <p>One task reads, which keeps each customer's payments in order. Lines cross to the others as bytes, and
 * are parsed there. It prints the nanoseconds from the opening of the input to the end of the last output.
 */
public final class Job {
  static final AtomicLong began = new AtomicLong(), ended = new AtomicLong(Long.MIN_VALUE);
  private static final byte[] KEY = "\"CustomerID\":\"".getBytes(StandardCharsets.ISO_8859_1);

  public static void main(String[] args) throws Exception {
    var settings = new Configuration();
    settings.setString("pipeline.object-reuse", "true");
    settings.setString("state.backend.type", "hashmap");
    settings.setString("execution.buffer-timeout.enabled", "false");
    settings.setString("taskmanager.memory.segment-size", "256kb");
    var flink = StreamExecutionEnvironment.createLocalEnvironment(Runtime.getRuntime().availableProcessors(), settings);
    flink.fromSource(FileSource.forRecordStreamFormat(new Lines(), new Path(args[0])).build(), WatermarkStrategy.noWatermarks(), "payments")
        .setParallelism(1)
        .keyBy(Job::customer, Types.STRING)
        .process(new Trend())
        .sinkTo(new Files(args[1]));
    flink.execute();
    System.out.println(ended.get() - began.get());
  }

  /** Finds the key without parsing the line, as an author who knows the input can. */
  private static String customer(byte[] line) {
    int start = 0;
    for (int matched = 0; matched < KEY.length; start++) {
      matched = line[start] == KEY[matched] ? matched + 1 : line[start] == KEY[0] ? 1 : 0;
    }
    int end = start;
    while (line[end] != '"') {
      end++;
    }
    return new String(line, start, end - start, StandardCharsets.ISO_8859_1);
  }

  /** Gives each task a file, with none of the renaming that checkpoints would need. */
  private record Files(String prefix) implements Sink<byte[]> {
    @Override
    public SinkWriter<byte[]> createWriter(WriterInitContext task) throws IOException {
      var file = new BufferedOutputStream(new FileOutputStream(prefix + task.getTaskInfo().getIndexOfThisSubtask()), 1 << 18);
      return new SinkWriter<>() {
        @Override
        public void write(byte[] line, Context context) throws IOException {
          file.write(line);
        }

        @Override
        public void flush(boolean endOfInput) throws IOException {
          file.flush();
          ended.accumulateAndGet(System.nanoTime(), Math::max);
        }

        @Override
        public void close() throws IOException {
          file.close();
        }
      };
    }
  }
}
