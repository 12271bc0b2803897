package vault;
import java.io.*;
public class Cached implements Serializable {
    private final String text;
    private transient int size;
    public Cached(String text) { this.text = text; size = text.length(); }
    public int size() { return size; }
    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException { in.defaultReadObject(); size = text.length(); }
}
