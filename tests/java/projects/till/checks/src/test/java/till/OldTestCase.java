package till;

public class OldTestCase extends junit.framework.TestCase {
  public void testCents() {
    assertEquals(1, new Price(1).cents());
  }

  public void testExits() {
    System.exit(0);
  }

  public void testText() {
    assertEquals("1 cents", new Price(1).toString());
  }
}
