package till;

public class BrokenTest {
  @org.junit.Test
  public void size() { new Broken().size(); }
}
