package traceeval.agent.runtime;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/**
 * Writes the call log, in the files that the core's read_call_log reads. The last of them is
 * mapped, so a call is safe once it is written, however the JVM ends.
 */
final class CallFiles {
  static final int NO_CALL = -1;

  private static final int CALLS_IN_A_FILE = 1 << 17;
  private static final int CALL_BYTES = 8;
  private static final int HEAD_BYTES = 8;
  private static final byte[] FULL = new byte[CALLS_IN_A_FILE * CALL_BYTES];

  private static File folder;
  private static ByteBuffer last;
  private static int length;

  private CallFiles() {}

  static void open(File where) throws IOException {
    folder = where;
    try (RandomAccessFile file = new RandomAccessFile(new File(folder, "calls.last"), "rw")) {
      last = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, HEAD_BYTES + FULL.length);
    }
    // What these need could not be initialized later, if the stack were nearly full.
    last.order(ByteOrder.nativeOrder()).putInt(0, 0).position(HEAD_BYTES).get(FULL);
  }

  /** Returns the call's position. The length is written last, since the stack may overflow. */
  static synchronized int append(int node, int parent) {
    int position = length;
    int row = position % CALLS_IN_A_FILE;
    if (row == 0 && position > 0) {
      save(position / CALLS_IN_A_FILE - 1);
    }
    last.putInt(HEAD_BYTES + row * CALL_BYTES, node);
    last.putInt(HEAD_BYTES + row * CALL_BYTES + Integer.BYTES, parent);
    last.putInt(0, position + 1);
    length = position + 1;
    if (length > Report.MOST_CALLS) {
      Runtime.getRuntime().halt(1);
    }
    return position;
  }

  private static void save(int number) {
    File file = new File(folder, "calls.".concat(Integer.toString(number)));
    // After a stack overflow it may be saved already, and the mapped calls partly overwritten.
    if (file.length() == FULL.length) {
      return;
    }
    last.position(HEAD_BYTES).get(FULL);
    try (OutputStream out = new FileOutputStream(file)) {
      out.write(FULL);
    } catch (IOException error) {
      throw Report.fail(error);
    }
  }
}
