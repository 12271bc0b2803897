package vault;
import java.io.*;
public class Wire implements Externalizable {
    private int n;
    public Wire() { }
    public Wire(int n) { this.n = n; }
    public int value() { return n; }
    public void writeExternal(ObjectOutput out) throws IOException { out.writeInt(n); }
    public void readExternal(ObjectInput in) throws IOException { n = in.readInt(); }
}
