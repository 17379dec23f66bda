import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.reader.SimpleStreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;

/** Reads lines as bytes, which spares the decoding and encoding of strings. */
final class Lines extends SimpleStreamFormat<byte[]> {
  @Override
  public TypeInformation<byte[]> getProducedType() {
    return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  }

  @Override
  public Reader<byte[]> createReader(Configuration settings, FSDataInputStream file) {
    Job.began.set(System.nanoTime());
    return new Reader<>() {
      private final byte[] buffer = new byte[1 << 20];
      private int start, end;

      @Override
      public byte[] read() throws IOException {
        while (true) {
          for (int i = start; i < end; i++) {
            if (buffer[i] == '\n') {
              byte[] line = Arrays.copyOfRange(buffer, start, i);
              start = i + 1;
              return line;
            }
          }
          System.arraycopy(buffer, start, buffer, 0, end -= start);
          start = 0;
          int count = file.read(buffer, end, buffer.length - end);
          if (count <= 0) {
            return null;
          }
          end += count;
        }
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }
}
