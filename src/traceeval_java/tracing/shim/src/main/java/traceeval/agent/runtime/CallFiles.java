package traceeval.agent.runtime;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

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

  private static String prefix;
  private static ByteBuffer last;
  private static int length;

  /** How many calls belong to a test for certain. */
  private static int kept;

  private CallFiles() {}

  /** The paths of the files start with this. */
  static void open(String start) throws IOException {
    prefix = start;
    try (RandomAccessFile file = new RandomAccessFile(prefix.concat(".last"), "rw")) {
      last = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, HEAD_BYTES + FULL.length);
    }
    // What these need could not be initialized later, if the stack were nearly full.
    last.order(ByteOrder.nativeOrder()).putInt(0, 0).position(HEAD_BYTES).get(FULL);
  }

  /**
   * Returns the call's position. The files number nodes from 0. The length is written last, since
   * the stack may overflow.
   */
  static synchronized int append(int node, int parent) {
    int position = length;
    int row = position % CALLS_IN_A_FILE;
    if (row == 0 && position > 0) {
      save(position / CALLS_IN_A_FILE - 1);
    }
    last.putInt(HEAD_BYTES + row * CALL_BYTES, node - 1);
    last.putInt(HEAD_BYTES + row * CALL_BYTES + Integer.BYTES, parent);
    last.putInt(0, position + 1);
    length = position + 1;
    if (length > Report.MOST_CALLS) {
      Runtime.getRuntime().halt(1);
    }
    return position;
  }

  /** The calls so far are a test's. */
  static synchronized void keep() {
    kept = length;
  }

  /** The calls since the last {@link #keep} are no test's, and later ones take their places. */
  static synchronized void discard() {
    int first = kept / CALLS_IN_A_FILE;
    try {
      if (saved(first).exists()) {
        last.position(HEAD_BYTES).put(Files.readAllBytes(saved(first).toPath()));
      }
      for (int number = first; saved(number).exists(); number++) {
        Files.delete(saved(number).toPath());
      }
    } catch (IOException error) {
      throw Report.fail(error);
    }
    length = kept;
    last.putInt(0, length);
  }

  private static File saved(int number) {
    return new File(prefix.concat(".").concat(Integer.toString(number)));
  }

  private static void save(int number) {
    File file = saved(number);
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
