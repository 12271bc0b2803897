package vault;
public final class Nothing implements java.io.Serializable {
    public static final Nothing ONE = new Nothing();
    private Nothing() { }
    private Object readResolve() { return ONE; }
}
