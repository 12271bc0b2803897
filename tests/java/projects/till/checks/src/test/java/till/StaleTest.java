package till;

import org.junit.Test;

public class StaleTest {
  @Test
  public void usesWhatIsGone() {
    new Price(1).halved();
    new Price(1).rounded();
  }
}
